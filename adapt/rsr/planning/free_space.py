"""Where the agent's ball can be, in many layouts at once."""

import math

import cv2
import numpy as np

from adapt.rsr.scene import Grid, Scene
from adapt.rsr.task import Task


class FreeSpace:
    """The configuration space of a ball among height maps.

    One raster for each layout, from `Task.clearance_map`, answers every query.

    Args:
        heights: the top of what is blocked in each cell of `grid`, in metres; (rows, columns), or
            (layouts, rows, columns).
        radius_m: the ball's radius, with any margin.
        coarse_m: routes are first sought on cells of this size, which is quicker on a fine grid.
    """

    def __init__(
        self, task: Task, grid: Grid, heights: np.ndarray, radius_m: float, coarse_m: float = 0
    ) -> None:
        self.task, self.grid, self.radius_m = task, grid, radius_m
        self.coarse_m = max(coarse_m, grid.cell_m)
        self.heights = np.asarray(heights, np.float32).reshape(-1, *grid.shape)
        maps = [task.clearance_map(layout, grid.cell_m, radius_m) for layout in self.heights]
        self._fields = np.stack(maps)
        self.low, self.high = task.workspace(grid, radius_m)

    def clearance(self, points: np.ndarray, layouts: np.ndarray | int = 0) -> np.ndarray:
        """Metres to spare at (..., dims) points, negative in collision; in space, vertically.

        `layouts` broadcasts against the result.
        """
        _, rows, columns = self._fields.shape
        # The fields have a border of one cell, so a cell's centre is at its index plus a half.
        x, y = (
            np.clip((points[..., axis] - start) / self.grid.cell_m + 0.5, 0, size - 1.001)
            for axis, start, size in zip((0, 1), self.grid.origin, (columns, rows), strict=True)
        )
        column, row = np.floor(x), np.floor(y)
        first = (layouts * rows + row.astype(np.intp)) * columns + column.astype(np.intp)
        a, b, c, d = (self._fields.take(first + k) for k in (0, 1, columns, columns + 1))
        x, y = x - column, y - row
        lower, upper = a + (b - a) * x, c + (d - c) * x
        return lower + (upper - lower) * y + self.task.elevation(points)

    def clearance_along(
        self, starts: np.ndarray, ends: np.ndarray, layouts: np.ndarray | int = 0
    ) -> np.ndarray:
        """The least clearance on each straight move, leaving out its start.

        `starts` and `ends` are (..., dims) in metres, and the result is (...,).
        """
        moves = ends - starts
        longest = np.linalg.norm(moves, axis=-1).max(initial=0)
        count = max(1, math.ceil(longest / self.grid.cell_m))
        fractions = np.arange(1, count + 1).reshape(-1, *[1] * moves.ndim) / count
        return self.clearance(starts + fractions * moves, layouts).min(axis=0)

    def allows(
        self, starts: np.ndarray, ends: np.ndarray, layouts: np.ndarray | int = 0
    ) -> np.ndarray:
        """Whether each move is free, or at least leads out of a collision that it starts in."""
        along = self.clearance_along(starts, ends, layouts)
        return (along >= 0) | (along > self.clearance(starts, layouts))

    def joins(self, start: np.ndarray, end: np.ndarray, spare_m: float = 0) -> bool:
        """Whether some route in the first layout keeps `spare_m` from near one place to the other.

        Nothing overhangs in a height map, so it is enough to look at the top of the workspace.
        """
        free = self._fields[0, 1:-1, 1:-1] >= spare_m - self.task.elevation(self.high)
        _, parts = cv2.connectedComponents(free.view(np.uint8))
        reach_m = self.radius_m / 3 + spare_m + self.grid.cell_m
        here, there = (parts[self.grid.disc(place, reach_m)] for place in (start, end))
        return bool(np.intersect1d(here, there).any())

    def clip(self, points: np.ndarray) -> np.ndarray:
        """The nearest points in the workspace."""
        return np.clip(points, self.low, self.high)


def ball_radius(scene: Scene, task: Task) -> float:
    """The agent's radius: as seen, but never under what the task states."""
    return max(task.agent_radius_m, scene.agent.radius_m if scene.agent else 0)
