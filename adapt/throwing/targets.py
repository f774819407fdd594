"""Boxes of targets, and smooth quantities tabulated over them."""

from dataclasses import dataclass

import numpy as np

from adapt.errors import SimadaptError, check_range


@dataclass
class TargetsConfig:
    """[low, high] in metres in the base frame. What is left out comes from the arm's reach."""

    x: list[float] | None = None
    y: list[float] | None = None
    """Only with `robot.yaw_joint`."""
    z: list[float] | None = None

    def __post_init__(self) -> None:
        for axis, ends in vars(self).items():
            for end in ends or ():
                check_range(f"targets.{axis} (metres)", end, -30, 30)
            if ends is not None and (len(ends) != 2 or ends[0] > ends[1]):
                raise SimadaptError(f"targets.{axis} must be [low,high], not {list(ends)}")


@dataclass(frozen=True)
class Box:
    """An axis-aligned box of (x, z) or (x, y, z) points. It may be flat along any axis."""

    low: np.ndarray
    high: np.ndarray

    def __str__(self) -> str:
        axes = "xyz" if len(self.low) == 3 else "xz"
        ends = zip(axes, self.low.round(4) + 0.0, self.high.round(4) + 0.0, strict=True)
        return ", ".join(
            f"{a} = {low:g} m" if low == high else f"{a} from {low:g} to {high:g} m"
            for a, low, high in ends
        )

    @property
    def size(self) -> np.ndarray:
        return self.high - self.low

    def at(self, fractions: np.ndarray) -> np.ndarray:
        return self.low + fractions * self.size

    def normalise(self, points: np.ndarray) -> np.ndarray:
        """Onto [-1, 1]; a flat axis goes to 0."""
        return (2 * points - self.low - self.high) / np.where(self.size > 0, self.size, np.inf)

    def restore(self, normalised: np.ndarray) -> np.ndarray:
        return self.at((normalised + 1) / 2)

    def clip(self, points: np.ndarray) -> np.ndarray:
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

    @classmethod
    def around(cls, points: np.ndarray) -> Box:
        return cls(points.min(0), points.max(0))


@dataclass(frozen=True)
class Field:
    """Values at `box.grid(*values.shape)`, interpolated linearly and constant outside the box."""

    box: Box
    values: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        from scipy.ndimage import map_coordinates

        index = (self.box.normalise(points) + 1) / 2 * (np.array(self.values.shape) - 1)
        return map_coordinates(self.values, index.T, order=1, mode="nearest")
