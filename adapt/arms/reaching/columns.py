"""Obstacles as upright columns, which is all that a height map says of them."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Columns:
    """Square columns that stand on z = 0.

    Attributes:
        tops: (M, 3) the middle of each one's top, in metres.
        half_widths: (M,) in metres.
    """

    tops: np.ndarray
    half_widths: np.ndarray

    def __add__(self, other: Columns) -> Columns:
        return Columns(
            np.vstack([self.tops, other.tops]), np.append(self.half_widths, other.half_widths)
        )

    def near(self, spheres: np.ndarray, within_m: float) -> tuple[np.ndarray, ...]:
        """Each pair of one of (S, 4) `spheres` and a column that are less than `within_m` apart.

        Returns:
            The sphere's index (P,); the gap (P,) in metres, negative where they overlap; and the
            unit direction (P, 3) in which the gap grows.
        """
        centers, reach = spheres[:, :3], spheres[:, 3] + within_m
        low = np.flatnonzero(centers[:, 2] - reach < self.tops[:, 2].max(initial=-np.inf))
        wide = reach[low, None] + self.half_widths.max(initial=0)
        x, y, z = self.tops.T
        sphere, column = np.nonzero(
            (np.abs(centers[low, :1] - x) < wide)
            & (np.abs(centers[low, 1:2] - y) < wide)
            & (centers[low, 2:] - reach[low, None] < z)
        )
        sphere, half = low[sphere], self.half_widths[column, None]
        away = centers[sphere] - self.tops[column]
        away[:, :2] -= away[:, :2].clip(-half, half)
        sunk = away[:, 2].clip(max=0)
        away[:, 2] -= sunk
        distance = np.linalg.norm(away, axis=1)
        inside = distance < 1e-9
        away[inside, 2] = 1  # the one sure way out of a height map is up
        gaps = np.where(inside, sunk, distance) - spheres[sphere, 3]
        close = gaps < within_m
        return sphere[close], gaps[close], (away / np.where(inside, 1, distance)[:, None])[close]

    def gaps(self, spheres: np.ndarray, within_m: float) -> np.ndarray:
        """(S,) from each of (S, 4) `spheres` to the nearest column, but `within_m` at most."""
        least = np.full(len(spheres), within_m)
        np.minimum.at(least, *self.near(spheres, within_m)[:2])
        return least


NO_COLUMNS = Columns(np.empty((0, 3)), np.empty(0))
