"""Moving the kernels to where a demonstration has its detail."""

from collections.abc import Callable

import numpy as np

from dmp.arrays import Array
from dmp.core.demonstration import find_jumps
from dmp.core.spring import OMEGA
from dmp.discrete.basis import ATTRACTOR, MIN_GAP, START_SLOPE, TRAVEL, kernels
from dmp.discrete.primitive import Primitive

ROUNDS = 5
STEP = 0.25  # A gap with twice its share of the error narrows by 2**STEP in a round.
MAX_CROWDING = 4.0  # How many times narrower or wider than even a gap may become.
MAX_JOLT = 1.5  # The acceleration of a dimension that jumps, over that with even kernels.
FEWEST_SAMPLES, MOST_SAMPLES = (
    4,
    12,
)  # For each kernel. Fewer say little of where detail is missing.


def fit_with_placed_kernels(
    fit_at: Callable[[Array | None], Primitive],
    demonstrations: list[tuple[Array, Array]],
    n_weights: int,
    ridge: float,
    pinned: tuple[bool, bool],
) -> Primitive:
    """Narrow the gaps between kernels where a rough fit is poor, then fit exactly, once.

    A dimension that jumps has no say, since kernels that crowd at a jump would play it as a jolt.

    Args:
        fit_at: Fits with the kernels at the given fractions of the duration, or evenly for None.
        demonstrations: Times from zero, (T,), and positions, (..., T, D), for each.
        n_weights: How many kernels there are.
        ridge: The cost of roughness in `fit_at`.
        pinned: Whether it is given the first velocity, and the last. The rough fit rests there.
    """
    columns = [(t, y.mT.reshape(-1, len(t))) for t, y in demonstrations]
    jumping = np.any([[find_jumps(t, each).size for each in y] for t, y in columns], axis=0)
    phases, shapes = _thinned(columns, MOST_SAMPLES * n_weights)
    counted = shapes.any(0) & ~jumping
    if n_weights < 4 or len(phases) < FEWEST_SAMPLES * n_weights or not counted.any():
        return fit_at(None)
    placed = fit_at(_search(phases, shapes[:, counted], n_weights, ridge, pinned))
    if jumping.any():
        even = fit_at(None)
        if (_peak_accelerations(placed) > MAX_JOLT * _peak_accelerations(even))[jumping].any():
            return even
    return placed


def _thinned(demonstrations: list[tuple[Array, Array]], count: int) -> tuple[Array, Array]:
    """Return rising phases, (M,), and each demonstration there less its attractor, (M, D)."""
    phases, shapes = [], []
    for t, y in demonstrations:
        rows = np.append(np.arange(0, len(t) - 1, -(-len(t) // count)), -1)
        phases.append(t[rows] / t[-1])
        travel = np.vander(phases[-1], 6, increasing=True) @ ATTRACTOR[:, TRAVEL, None]
        shapes.append(y[:, rows].T - y[:, 0] - travel * (y[:, -1] - y[:, 0]))
    order = np.argsort(merged := np.concatenate(phases), kind="stable")
    return merged[order], np.concatenate(shapes)[order]


def _search(
    s: Array, shapes: Array, count: int, ridge: float, pinned: tuple[bool, bool]
) -> Array | None:
    """Return the peaks of the best rough fit, or None if even ones are best.

    The spring's response to a force f is ``OMEGA**2 integral (s - u) exp(OMEGA (u - s)) f(u) du``.
    The trapezoid rule on the samples themselves makes that two running sums. Fits are ranked by
    the product of the dimensions' errors, which does not depend on their units.
    """
    shares = (np.gradient(s) * np.exp(OMEGA * s))[:, None]
    shares[0] /= 2
    steps, fading = np.diff(s)[:, None], OMEGA**2 * np.exp(-OMEGA * s[:, None])
    curves = np.zeros((len(s), count + 1))
    if not pinned[0]:
        curves[:, -1] = np.vander(s, 6, increasing=True) @ ATTRACTOR[:, START_SLOPE]
    floor = (1e-6 * np.abs(shapes).max(0)) ** 2
    peaks = np.linspace(0, 1, count)
    fits: list[tuple[float, Array | None]] = []
    for remaining in reversed(range(ROUNDS + 1)):
        forces = kernels(s, peaks)
        impulses = (forces * shares).cumsum(0)
        curves[1:, :-1] = (impulses[:-1] * steps).cumsum(0) * fading[1:]
        y = curves[:, :-1]
        slopes = fading * (impulses - forces * shares / 2) - OMEGA * y
        bends = OMEGA**2 * (forces - y) - 2 * OMEGA * slopes
        ends = np.array([y[-1], slopes[-1] * pinned[1]])  # Held by a heavy cost.
        hessian = curves.T @ curves + 1e-12 * np.eye(count + 1)
        hessian[:-1, :-1] += ridge * (bends.T @ bends) + len(s) * (ends.T @ ends)
        squares = (curves @ np.linalg.solve(hessian, curves.T @ shapes) - shapes) ** 2 + floor
        totals = squares.sum(0)
        fits.append((np.log(totals).sum(), peaks if fits else None))
        if remaining:
            peaks = _respaced(peaks, s, squares @ (1 / totals))
    return min(fits, key=lambda pair: pair[0])[1]


def _respaced(peaks: Array, phases: Array, squares: Array) -> Array:
    """Take one damped step towards gaps that each hold the same share of the squared error."""
    count = len(peaks) - 1
    shares = np.diff(np.interp(peaks, phases, squares.cumsum() / squares.sum()))
    excess = np.log(_blurred(shares, 0.25) * count + 0.01)
    gaps = np.exp(_blurred(np.log(np.diff(peaks)) - STEP * excess, 0.15))
    gaps = (gaps * (count / gaps.sum())).clip(1 / MAX_CROWDING, MAX_CROWDING)
    gaps = MIN_GAP + (1 - count * MIN_GAP) * gaps / gaps.sum()
    edges = np.concatenate([[0], gaps.cumsum()])
    return edges / edges[-1]


def _blurred(values: Array, leak: float) -> Array:
    """Kernels of very different widths make poor neighbours."""
    padded = np.concatenate([values[:1], values, values[-1:]])
    return np.convolve(padded, [leak, 1 - 2 * leak, leak], "valid")


def _peak_accelerations(primitive: Primitive) -> Array:
    peaks: Array = np.abs(primitive.rollout(dt=primitive.duration / 4000).ydd).max(-2).ravel()
    return peaks
