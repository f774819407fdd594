"""Exact contact of a ball with a scene, for the score. It shares nothing with the planner."""

import math

import numpy as np

from adapt.rsr.scene import Scene


class Solids:
    """Each blocked cell as a box on the plane. For a ball on the plane, the edge is a wall too."""

    def __init__(self, scene: Scene, radius_m: float) -> None:
        self._grid, self._tops, self._radius_m = scene.grid, scene.blocked, radius_m

    def touched_by(self, center: np.ndarray) -> bool:
        """Whether the ball at ``center``, of two or three coordinates, overlaps any of them."""
        grid, radius_m = self._grid, self._radius_m
        low, high = grid.bounds
        if len(center) == 2 and min(*(center - low), *(high - center)) < radius_m:
            return True
        cells, gaps = [], []
        for place, size in zip((center[:2] - low)[::-1] / grid.cell_m, grid.shape, strict=True):
            reach = radius_m / grid.cell_m
            index = np.arange(
                max(0, math.floor(place - reach)), min(size, math.ceil(place + reach))
            )
            cells.append(index)
            gaps.append(np.maximum(np.abs(index + 0.5 - place) - 0.5, 0) * grid.cell_m)
        tops = self._tops[np.ix_(*cells)]
        above = np.maximum(center[2] - tops, 0) if len(center) == 3 else 0
        return bool(
            ((gaps[0][:, None] ** 2 + gaps[1] ** 2 + above**2 < radius_m**2) & (tops > 0)).any()
        )
