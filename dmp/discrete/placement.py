"""Moving the kernels to where a demonstration has its detail."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from dmp.arrays import Array
from dmp.core.demonstration import find_jumps
from dmp.discrete.basis import MIN_GAP
from dmp.discrete.primitive import Primitive

ROUNDS = 8
STEP = 0.2  # A gap with twice its share of the error narrows by 2**STEP in a round.
MAX_CROWDING = 4.0  # How many times narrower or wider than even a gap may become.
MAX_JOLT = 1.5  # The acceleration of a dimension that jumps, over that with even kernels.
SAMPLES_PER_KERNEL = 4  # With fewer, the residuals say little about where detail is missing.


def fit_with_placed_kernels(
    fit_at: Callable[[Array | None], Primitive], demonstrations: list[tuple[Array, Array]]
) -> Primitive:
    """Narrow the gaps between kernels where the fit is poor, and return the best fit seen.

    Fits are ranked by the product of the dimensions' errors, which does not depend on their units.
    A dimension that jumps has no say, since kernels that crowd at a jump would play it as a jolt.
    """
    primitive = fit_at(None)
    count = primitive.weights.shape[-1]
    phases = np.concatenate([t / t[-1] for t, _ in demonstrations])
    shapes = [y - y[..., :1, :] for _, y in demonstrations]
    spans = np.ptp(np.concatenate(shapes, -2), axis=-2, keepdims=True)
    jumping = np.any([_jumping(*each) for each in demonstrations], axis=0)
    counted = (spans[..., 0, :] > 0) & ~jumping
    if count < 4 or len(phases) < SAMPLES_PER_KERNEL * count or not counted.any():
        return primitive

    peaks, fits = np.linspace(0, 1, count), []
    for remaining in reversed(range(ROUNDS + 1)):
        errors = np.concatenate([_residuals(primitive, *each) for each in demonstrations], -2)
        squares = np.moveaxis(errors**2 + (1e-6 * spans) ** 2, -2, 0)[:, counted]
        fits.append((np.log(squares.mean(0)).sum(), primitive))
        if remaining:
            peaks = _respaced(peaks, phases, (squares / squares.mean(0)).mean(1))
            primitive = fit_at(peaks)
    if jumping.any():
        allowed = MAX_JOLT * _peak_accelerations(fits[0][1])[jumping]
        fits = [each for each in fits if (_peak_accelerations(each[1])[jumping] <= allowed).all()]
    return min(fits, key=lambda pair: pair[0])[1]


def _jumping(t: Array, y: Array) -> NDArray[np.bool_]:
    columns = y.mT.reshape(-1, len(t))
    return np.reshape([find_jumps(t, each).size > 0 for each in columns], y[..., 0, :].shape)


def _peak_accelerations(primitive: Primitive) -> Array:
    peaks: Array = np.abs(primitive.rollout(dt=primitive.duration / 4000).ydd).max(-2)
    return peaks


def _residuals(primitive: Primitive, t: Array, y: Array) -> Array:
    played = primitive.rollout(t / t[-1], start=y[..., 0, :], goal=y[..., -1, :], duration=1.0)
    return played.y - y


def _respaced(peaks: Array, phases: Array, squares: Array) -> Array:
    """Take one damped step towards gaps that each hold the same share of the squared error."""
    count = len(peaks) - 1
    order = np.argsort(phases, kind="stable")
    shares = np.diff(np.interp(peaks, phases[order], squares[order].cumsum() / squares.sum()))
    excess = np.log(_blurred(shares, 0.25) * count + 0.01)
    gaps = np.exp(_blurred(np.log(np.diff(peaks)) - STEP * excess, 0.15))
    gaps = (gaps / gaps.mean()).clip(1 / MAX_CROWDING, MAX_CROWDING)
    gaps = MIN_GAP + (1 - count * MIN_GAP) * gaps / gaps.sum()
    edges = np.concatenate([[0], gaps.cumsum()])
    return edges / edges[-1]


def _blurred(values: Array, leak: float) -> Array:
    """Kernels of very different widths make poor neighbours."""
    return np.convolve(np.pad(values, 1, "edge"), [leak, 1 - 2 * leak, leak], "valid")
