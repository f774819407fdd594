"""Axis-aligned boxes, such as that of a skill's goals, and smooth tables over them."""

import itertools
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Box:
    """The points between two corners, each (D,). It may be flat along any axis."""

    low: np.ndarray
    high: np.ndarray

    def __str__(self) -> str:
        """The range along each axis, for a box that is measured in metres."""
        ends = zip(self.axes, self.low.round(4) + 0.0, self.high.round(4) + 0.0, strict=True)
        return ", ".join(
            f"{a} = {low:g} m" if low == high else f"{a} from {low:g} to {high:g} m"
            for a, low, high in ends
        )

    @property
    def axes(self) -> list[str]:
        """The name of each axis: x, y and z, or numbers where there are more than three."""
        count = len(self.low)
        return list("xyz"[:count]) if count <= 3 else [str(axis + 1) for axis in range(count)]

    @property
    def size(self) -> np.ndarray:
        """(D,) the length of each side."""
        return self.high - self.low

    @property
    def centre(self) -> np.ndarray:
        """(D,)"""
        return self.at(np.full(len(self.low), 0.5))

    def at(self, fractions: np.ndarray) -> np.ndarray:
        """The points (..., D) at `fractions` of the way from the lower corner to the upper."""
        return self.low + fractions * self.size

    def normalise(self, points: np.ndarray) -> np.ndarray:
        """Onto [-1, 1]; a flat axis goes to 0."""
        return (2 * points - self.low - self.high) / np.where(self.size > 0, self.size, np.inf)

    def restore(self, normalised: np.ndarray) -> np.ndarray:
        """The inverse of `normalise`."""
        return self.at((normalised + 1) / 2)

    def clip(self, points: np.ndarray) -> np.ndarray:
        """The nearest points of the box."""
        return np.clip(points, self.low, self.high)

    def grid(self, *counts: int) -> np.ndarray:
        """Evenly spaced points, edges included, in an array of shape (*counts, D)."""
        axes = [np.linspace(0, 1, count) if count > 1 else [0.5] for count in counts]
        return self.at(np.stack(np.meshgrid(*axes, indexing="ij"), -1))

    def even(self, count: int) -> np.ndarray:
        """`count` points on a grid with as nearly equal sides as `count` factors into."""
        counts, free = [1] * len(self.low), np.flatnonzero(self.size > 0).tolist() or [0]
        left = count
        for done, axis in enumerate(reversed(free)):
            most = int(left ** (1 / (len(free) - done)) + 1e-9)
            counts[axis] = max(n for n in range(1, most + 1) if left % n == 0)
            left //= counts[axis]
        return self.grid(*counts).reshape(count, -1)

    def rim(self, columns: int, rows: int) -> np.ndarray:
        """The outermost points of a plane grid, in order around it and back to the first."""
        grid = self.grid(columns, rows)
        return np.vstack([grid[:, 0], grid[-1, 1:], grid[-2::-1, -1], grid[0, -2::-1]])

    def scattered(self, count: int) -> np.ndarray:
        """A low-discrepancy sequence: its first n points cover the box evenly, for every n."""
        dimensions = len(self.low)
        ratio = max(np.roots([1, *[0] * (dimensions - 1), -1, -1]).real)
        steps = ratio ** -np.arange(1.0, dimensions + 1)
        return self.at((0.5 + np.arange(count)[:, None] * steps) % 1)

    def spanning(self, count: int) -> np.ndarray:
        """`count` points that reach the edges and spread evenly, in any number of dimensions."""
        if np.count_nonzero(self.size) <= 3:
            return self.even(count)
        return self.clip(self.restore(1.3 * self.normalise(self.scattered(count))))

    def extremes_first(self, count: int) -> np.ndarray:
        """A sequence that starts at the centre, and goes on as far from itself as it can."""
        points = np.vstack([self.centre, self.spanning(225)])
        places, order = self.normalise(points), [0]
        apart = np.full(len(points), np.inf)
        while len(order) < min(count, 25):
            apart = np.minimum(apart, np.linalg.norm(places - places[order[-1]], axis=1))
            order.append(int(apart.argmax()))
        return points[np.resize(order, count)]

    def monomials(self, degree: int) -> np.ndarray:
        """(T, D) the powers of each axis in every monomial of up to `degree`, the lowest first."""
        size = len(self.low)
        return np.array(
            [
                np.bincount(np.array(axes, int), minlength=size)
                for total in range(degree + 1)
                for axes in itertools.combinations_with_replacement(range(size), total)
            ]
        )

    @classmethod
    def around(cls, points: np.ndarray) -> Box:
        """The smallest box that holds `points` (N, D)."""
        return cls(points.min(0), points.max(0))


@dataclass(frozen=True)
class Field:
    """Values at `box.grid(*values.shape)`, interpolated linearly and constant outside the box."""

    box: Box
    values: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """(N,) the values at `points` (N, D)."""
        from scipy.ndimage import map_coordinates

        index = (self.box.normalise(points) + 1) / 2 * (np.array(self.values.shape) - 1)
        return map_coordinates(self.values, index.T, order=1, mode="nearest")
