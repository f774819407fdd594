"""A raster on the support plane. Rows run along +y and columns along +x."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from adapt.errors import SimadaptError


@dataclass(frozen=True)
class Grid:
    """Square cells of side `cell_m`; `origin` is the (x, y) of the first cell's outer corner."""

    origin: tuple[float, float]
    cell_m: float
    shape: tuple[int, int]

    @classmethod
    def covering(cls, x: Sequence[float], y: Sequence[float], cell_m: float) -> Grid:
        """The smallest grid over the ranges `x` and `y`, each (low, high)."""
        rows, columns = (max(1, math.ceil((high - low) / cell_m - 1e-6)) for low, high in (y, x))
        return cls((float(x[0]), float(y[0])), cell_m, (rows, columns))

    @property
    def bounds(self) -> np.ndarray:
        """The lowest and the highest corner, (2, 2)."""
        return np.array(self.origin) + np.outer([0, self.cell_m], self.shape[::-1])

    def centers(self) -> np.ndarray:
        """The (x, y) of every cell, (rows, columns, 2)."""
        rows, columns = np.indices(self.shape)
        return np.array(self.origin) + (np.stack([columns, rows], axis=-1) + 0.5) * self.cell_m

    def cells(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The row and column under each of (..., 2 or 3) points, and whether it is on the grid."""
        scaled = (np.asarray(points)[..., :2] - self.origin) / self.cell_m
        inside = ((scaled >= 0) & (scaled < self.shape[::-1])).all(axis=-1)
        index = np.where(inside[..., None], scaled, 0).astype(np.intp)
        return index[..., 1], index[..., 0], inside

    def height_map(self, points: np.ndarray) -> np.ndarray:
        """The greatest z among (N, 3) points in each cell; 0 where there is none above 0."""
        x, y = ((points[:, axis] - start) / self.cell_m for axis, start in enumerate(self.origin))
        kept = (x >= 0) & (x < self.shape[1]) & (y >= 0) & (y < self.shape[0]) & (points[:, 2] > 0)
        flat = y[kept].astype(np.intp) * self.shape[1] + x[kept].astype(np.intp)
        heights = np.zeros(self.shape, np.float32)
        np.maximum.at(heights.reshape(-1), flat, points[:, 2][kept].astype(np.float32))
        return heights

    def disc(self, center: np.ndarray, radius_m: float) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns of the cells whose centres are within `radius_m` of (x, y)."""
        x, y = (
            start + (np.arange(size) + 0.5) * self.cell_m - middle
            for start, size, middle in zip(self.origin, self.shape[::-1], center[:2], strict=True)
        )
        columns, rows = np.flatnonzero(np.abs(x) < radius_m), np.flatnonzero(np.abs(y) < radius_m)
        down, across = np.nonzero(np.hypot(x[columns], y[rows, None]) < radius_m)
        return rows[down], columns[across]

    def resample(self, heights: np.ndarray, source: Grid) -> np.ndarray:
        """A height map of `source` on this grid. Pooling by the maximum loses no thin obstacle."""
        pooled = self.height_map(np.dstack([source.centers(), heights]).reshape(-1, 3))
        rows, columns, inside = source.cells(self.centers())
        return np.maximum(pooled, heights[rows, columns] * inside)


def check_span(key: str, span: Sequence[float]) -> None:
    """Refuse the setting `key` unless it is [low, high], within a kilometre of zero."""
    if len(span) != 2 or not -1e3 <= span[0] < span[1] <= 1e3:
        raise SimadaptError(f"{key} must be [low,high] in metres, not {span}")
