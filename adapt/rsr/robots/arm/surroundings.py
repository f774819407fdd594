"""What the whole arm must clear: the map, and what the camera sees beyond its edge."""

import numpy as np

from adapt.arms.reaching.columns import Columns
from adapt.rsr.camera import Camera
from adapt.rsr.planning import FreeSpace
from adapt.rsr.robots.arm.registration import optical_points
from adapt.rsr.scene import Grid

_CELL_M = 0.03
_LOWEST_M = 0.05
_REACH_M = 1.5
_OWN_M = 0.07  # what is this near the arm may be a cable of its own


def within(spheres: np.ndarray, points: np.ndarray, pad_m: float) -> np.ndarray:
    """(N,) which of (N, 3) `points` are within `pad_m` of any of (S, 4) `spheres`."""
    centers, radii = spheres[:, :3], spheres[:, 3] + pad_m
    weights = np.column_stack([-2 * centers, (centers**2).sum(1) - radii**2]).astype(np.float32)
    lifted = np.ones((4, len(points)), np.float32)
    lifted[:3] = points.T
    return (weights @ lifted).min(0) + np.einsum("ij,ij->j", lifted[:3], lifted[:3]) < 0


class Surroundings:
    """The map covers where the tool goes, but an elbow swings wider, and an arm may start anywhere.

    Args:
        mapped: the map's grid, on which nothing is remembered here.
    """

    def __init__(self, mapped: Grid) -> None:
        self._mapped, self._tops = mapped, np.empty((0, 3))

    def observe(self, depth: np.ndarray, camera: Camera, spheres: np.ndarray) -> None:
        """Remember what stands off the map, other than the arm's `spheres`, until seen through."""
        points = optical_points(depth, camera, 60) @ camera.camera_to_robot[:3, :3].T
        points += camera.position
        points = points[(points[:, 2] > _LOWEST_M) & (np.abs(points).max(1) < _REACH_M)]
        points = points[~self._mapped.cells(points)[2] & ~within(spheres, points, _OWN_M)]
        pixels, _ = camera.pixel_indices(self._tops)
        gone = depth.take(pixels) > camera.depths(self._tops) + _CELL_M
        points = np.vstack([self._tops[~gone], points])
        points = points[np.argsort(-points[:, 2])]
        self._tops = points[np.unique(points[:, :2] // _CELL_M @ [1, 1e4], return_index=True)[1]]

    def columns(self, space: FreeSpace) -> Columns:
        """All that is blocked in `space`, and all that is remembered beyond it."""
        grid, heights = space.grid, space.heights[0]
        rows, columns = np.nonzero(heights)
        xy = grid.origin + (np.column_stack([columns, rows]) + 0.5) * grid.cell_m
        tops = np.column_stack([xy, heights[rows, columns]])
        beyond = Columns(self._tops, np.full(len(self._tops), _CELL_M / 2))
        return Columns(tops, np.full(len(tops), grid.cell_m / 2)) + beyond
