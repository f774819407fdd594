"""Match the places where a base was seen with those that its odometry gives.

Points of the plane are complex numbers, x + iy. Odometry is not trusted over the whole path: the
sizes of its wheels and of its track are fitted too, so the frame is the odometry's at the start.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

_LEAST_SCATTER_M = 0.001
# Standard deviations of: the errors of distance and of turn, as shares; the turn for each metre
# that unequal wheels add; and where the middle of the top is from the middle of the axle.
_PRIOR = np.array([0.05, 0.05, 0.1, 0.1, 0.1])


@dataclass(frozen=True, eq=False)
class PathFit:
    """A base's path in the frame in which it was seen.

    Attributes:
        start, headings: its first place, and its heading at each of N stops, in radians.
        tops: (N,) where the middle of its top should have been seen.
        offset_m: how far that is from the middle of its axle.
        residual_m: the root mean square of the distances from where it was.
        covariance: (3, 3) of the first place and heading.
    """

    start: complex
    headings: np.ndarray
    tops: np.ndarray
    offset_m: float
    residual_m: float
    covariance: np.ndarray


def fit_path(odometry: np.ndarray, seen: np.ndarray) -> PathFit:
    """Fit (N, 3) `odometry` to (N,) `seen` places, which are NaN where the base was not seen.

    The first two stops must have been seen, and be a straight move apart.
    """
    turns = np.angle(np.exp(1j * np.diff(odometry[:, 2])))
    chords = np.diff(odometry[:, :2] @ [1, 1j]) * np.exp(-1j * (odometry[:-1, 2] + turns / 2))
    known = np.isfinite(seen)

    def path(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        turned = (1 + x[4]) * turns + x[5] * chords.real
        headings = x[2] + np.append(0.0, turned.cumsum())
        moves = (1 + x[3]) * chords * np.exp(1j * (headings[:-1] + turned / 2))
        axles = complex(*x[:2]) + np.append(0j, moves.cumsum())
        return axles + complex(*x[6:]) * np.exp(1j * headings), headings

    def misfit(x: np.ndarray, scatter_m: float) -> np.ndarray:
        return np.append((path(x)[0] - seen)[known].view(float) / scatter_m, x[3:] / _PRIOR)

    x = np.array([seen[0].real, seen[0].imag, np.angle((seen[1] - seen[0]) / chords[0]), *[0] * 5])
    scatter_m = 0.005
    for _ in range(2):
        found = least_squares(misfit, x, loss="soft_l1", f_scale=2, args=(scatter_m,))
        x, used_m = found.x, scatter_m
        errors = np.abs(path(x)[0] - seen)[known]
        scatter_m = max(_LEAST_SCATTER_M, np.sqrt((errors**2).sum() / max(2 * known.sum() - 8, 1)))
    covariance = np.linalg.inv(found.jac.T @ found.jac)[:3, :3] * max(1, scatter_m / used_m) ** 2
    tops, headings = path(x)
    residual_m = float(np.sqrt((errors**2).mean()))
    return PathFit(complex(*x[:2]), headings, tops, abs(complex(*x[6:])), residual_m, covariance)
