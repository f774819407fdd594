"""A height map that remembers: what becomes hidden stays, and what is seen through goes."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from adapt.rsr.camera import Camera
from adapt.rsr.scene import Grid


class HeightMemory:
    """Fuses the frames of one fixed camera.

    Args:
        blind_m: hidden space is blocked only where it could hold something taller than this.
        tallest_m, levels: lines of sight are followed at this many heights, up to this one.

    Attributes:
        heights: the top of the obstacle last seen in each cell of `grid`, in metres.
    """

    def __init__(
        self, grid: Grid, camera: Camera, blind_m: float, tallest_m: float, levels: int = 6
    ) -> None:
        self._grid, self._centers = grid, grid.centers() @ [1, 1j]
        steps = np.linspace(blind_m, max(tallest_m, 1.5 * blind_m), levels)
        self._levels = np.append(blind_m / 2, steps).astype(np.float32)
        self._pixels, self._depths = _sight_lines(grid, camera, tuple(self._levels[:-1]))
        self.heights = np.zeros(grid.shape, np.float32)
        self._free_above = np.full(grid.shape, self._levels[-1])

    @property
    def unseen(self) -> np.ndarray:
        """How tall something could be in each cell and never have been seen, if over `blind_m`."""
        hiding = (self._free_above > self._levels[1]) & (self.heights == 0)
        return self._free_above * hiding

    @property
    def blocked(self) -> np.ndarray:
        """The height below which each cell is not known to be free."""
        return np.maximum(self.heights, self.unseen)

    def update(self, depth: np.ndarray, obstacle_points: np.ndarray) -> None:
        """Take in a depth image, and the (N, 3) points in it that belong to obstacles."""
        seen_through = depth.take(self._pixels) > self._depths
        # Obstacles stand on the plane, so none reaches a height at which its cell is clear.
        lowest = np.where(seen_through, self._levels[:-1, None, None], np.inf).min(axis=0)
        np.minimum(self._free_above, lowest, out=self._free_above)
        self.heights[self.heights > lowest] = 0
        standing = obstacle_points[obstacle_points[:, 2] > self._levels[0] / 2]
        np.maximum(self.heights, self._grid.height_map(standing), out=self.heights)

    def vouch_for(self, center: np.ndarray, radius_m: float, elevation_m: ArrayLike = 0) -> None:
        """Trust that nothing hides in the ball over (x, y). Obstacles that were seen there stay."""
        near = np.abs(self._centers - complex(*center[:2])) < radius_m
        below = np.maximum(0.0, np.subtract(elevation_m, radius_m))
        self._free_above[near] = np.minimum(self._free_above[near], below)


@functools.lru_cache(maxsize=2)
def _sight_lines(grid: Grid, camera: Camera, levels: tuple) -> tuple[np.ndarray, np.ndarray]:
    """The flat pixel index and the depth of each cell at each level; inf if out of view."""
    points = np.stack([np.dstack([grid.centers(), np.full(grid.shape, z)]) for z in levels])
    pixels, visible = camera.pixel_indices(points)
    return pixels, np.where(visible, camera.depths(points), np.inf).astype(np.float32)
