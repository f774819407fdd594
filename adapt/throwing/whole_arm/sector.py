"""The targets of a whole arm: a box, or a sector of a ring about its base."""

from dataclasses import dataclass

import numpy as np

from adapt.learning.boxes import Box


@dataclass(frozen=True)
class Targets:
    """Methods see them as a box of *goals*, which are in metres along every axis.

    A box's goals are its points (x, y, z). A sector's are the distance from `pivot`, the arc from
    +x at the sector's middle distance, and z.
    """

    low: tuple[float, float, float]
    high: tuple[float, float, float]
    """The corners of the goals."""
    pivot: tuple[float, float] | None = None
    """The centre of a sector; None for a box."""

    @classmethod
    def sector(
        cls, pivot: np.ndarray, distance: np.ndarray, bearing: np.ndarray, z: np.ndarray
    ) -> Targets:
        """From the ranges [low, high] of each, with the bearing in radians."""
        low, high = np.array([distance, bearing * np.mean(distance), z]).T.tolist()
        return cls(tuple(low), tuple(high), tuple(pivot[:2].tolist()))

    def __str__(self) -> str:
        if self.pivot is None:
            return str(self.goals)
        left, right = (
            np.degrees(np.array([self.low[1], self.high[1]]) / self._radius).round(2) + 0.0
        )
        distance, _, z = str(self.goals).split(", ")
        return f"distance{distance[1:]}, bearing from {left:g} to {right:g} degrees, {z}"

    @property
    def goals(self) -> Box:
        return Box(np.array(self.low), np.array(self.high))

    @property
    def size(self) -> np.ndarray:
        """(3,) of the goals."""
        return self.goals.size

    def even(self, count: int) -> np.ndarray:
        """(count, 3) points on an even grid, edges included."""
        return self.points(self.goals.even(count))

    def points(self, goals: np.ndarray) -> np.ndarray:
        """The (x, y, z) of `goals` (N, 3)."""
        if self.pivot is None:
            return goals
        distance, bearing = goals[:, 0], goals[:, 1] / self._radius
        x, y = distance * np.cos(bearing), distance * np.sin(bearing)
        return np.column_stack([x + self.pivot[0], y + self.pivot[1], goals[:, 2]])

    def goals_of(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `points`."""
        if self.pivot is None:
            return points
        distance, bearing = polar(points, np.array(self.pivot), self.goals.centre[1] / self._radius)
        return np.column_stack([distance, bearing * self._radius, points[:, 2]])

    @property
    def _radius(self) -> float:
        return (self.low[0] + self.high[0]) / 2


def polar(points: np.ndarray, pivot: np.ndarray, middle: float) -> tuple[np.ndarray, np.ndarray]:
    """The distances of `points` (N, 3) from `pivot`, and bearings within pi of `middle`."""
    x, y = (points[:, :2] - pivot[:2]).T
    return np.hypot(x, y), middle + (np.arctan2(y, x) - middle + np.pi) % (2 * np.pi) - np.pi
