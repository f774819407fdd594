"""A height map in which free means seen to be free. What becomes hidden is remembered."""

import functools
from copy import replace

import cv2
import numpy as np

from adapt.rsr.camera import Camera
from adapt.rsr.scene import Grid


class HeightMemory:
    """The map of one fixed camera.

    Args:
        blind_m: hidden space is `blocked` only where it could hold something taller than this.
        tallest_m, levels: lines of sight are followed at this many heights, up to this one.

    Attributes:
        heights: the top of the obstacle last seen in each cell of `grid`, in metres.
    """

    def __init__(
        self, grid: Grid, camera: Camera, blind_m: float, tallest_m: float, levels: int = 6
    ) -> None:
        self.grid = grid
        steps = np.linspace(blind_m, max(tallest_m, 1.5 * blind_m), levels)
        self._levels = np.append(blind_m / 2, steps).astype(np.float32)
        self._pixels, self._depths = _sight_lines(grid, camera, (0, *self._levels[:-1]))
        self.heights = np.zeros(grid.shape, np.float32)
        self._free_above = np.full(grid.shape, self._levels[-1])
        self._bare = self._dark = np.zeros(grid.shape, bool)
        self._vouched = np.full(grid.shape, np.inf, np.float32)

    @property
    def unseen(self) -> np.ndarray:
        """How tall something could be in each cell and not be seen, if over `blind_m`."""
        hiding = (self._free_above > self._levels[1]) & (self.heights == 0)
        return np.minimum(self._free_above * hiding, self._vouched)

    @property
    def blocked(self) -> np.ndarray:
        """The height of what is seen, is dark, or could hide something over `blind_m`."""
        return np.maximum(np.maximum(self.heights, self.unseen), self._free_above * self._dark)

    @property
    def occupied(self) -> np.ndarray:
        """The cells in which something has been seen, or the plane has gone dark."""
        return (self.heights > 0) | self._dark

    @property
    def shadowed(self) -> np.ndarray:
        """How tall something could be wherever the plane is not seen, however low that is."""
        return np.minimum(self._free_above * (~self._bare & (self.heights == 0)), self._vouched)

    def update(
        self,
        depth: np.ndarray,
        obstacle_points: np.ndarray,
        bare: np.ndarray | None = None,
        dark: np.ndarray | None = None,
    ) -> None:
        """Take in a depth image, and the (N, 3) points in it that belong to obstacles.

        Args:
            bare, dark: (H, W), the pixels that show the plane, and those that should and do not.
        """
        # A line of sight passes between four pixels, and is clear if any of them sees past it.
        depth = cv2.dilate(depth, np.ones((2, 2), np.uint8), anchor=(0, 0))
        # Obstacles stand on the plane, so none reaches a height at which its cell is clear.
        self._free_above = np.full(self.grid.shape, self._levels[-1])
        for level, pixels, depths in zip(
            self._levels[-2::-1], self._pixels[:0:-1], self._depths[:0:-1], strict=True
        ):
            self._free_above[depth.take(pixels) > depths] = level
        in_view = self._depths[0] < np.inf
        self._bare, self._dark = (
            in_view & (False if region is None else region.take(self._pixels[0]))
            for region in (bare, dark)
        )
        passed = (self.heights > self._free_above) & (self._free_above < self._levels[-1])
        self.heights[passed | self._bare] = 0
        np.maximum(self.heights, self.grid.height_map(obstacle_points), out=self.heights)

    def vouch_for(self, centers: list[np.ndarray], radius_m: float) -> None:
        """Trust that nothing hides in the balls at these (x, y, z), in place of earlier ones.

        Obstacles that were seen there stay, and so does what is dark.
        """
        self._vouched.fill(np.inf)
        for center in centers:
            near = self.grid.disc(center, radius_m)
            self._vouched[near] = np.minimum(self._vouched[near], max(0.0, center[2] - radius_m))


@functools.lru_cache(maxsize=2)
def _sight_lines(grid: Grid, camera: Camera, levels: tuple) -> tuple[np.ndarray, np.ndarray]:
    """The flat pixel index and the depth of each cell at each level; inf if out of view.

    The pixel is the nearest on the plane, and above it the first of the four around the line.
    """
    centers = grid.centers()
    points = np.stack([np.dstack([centers, np.full(grid.shape, z)]) for z in levels])
    shifted = replace(camera, matrix=camera.matrix - [[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]])
    pixels, visible = shifted.pixel_indices(points)
    pixels[0], visible[0] = camera.pixel_indices(points[0])
    return pixels, np.where(visible, camera.depths(points), np.inf).astype(np.float32)
