"""Learning a discrete primitive by least squares on positions."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from dmp.arrays import Array, spread
from dmp.core.demonstration import bridged, checked
from dmp.core.kernels import check_count
from dmp.core.least_squares import SMOOTHING, minimise, normal_equations, ridge
from dmp.discrete.basis import GOAL_SLOPE, START, START_SLOPE, TRAVEL, discrete_basis
from dmp.discrete.placement import fit_with_placed_kernels
from dmp.discrete.primitive import Primitive
from dmp.errors import DMPError


def fit(
    t: ArrayLike,
    y: ArrayLike,
    n_weights: int = 20,
    *,
    start_velocity: ArrayLike | None = None,
    goal_velocity: ArrayLike | None = None,
    smoothing: float = SMOOTHING,
    place_kernels: bool = False,
) -> Primitive:
    """Fit a primitive to a demonstration, or a batch of primitives to a batch.

    Minimises ``mean |rollout - y|**2 + smoothing mean |y''|**2 / (pi n_weights)**4`` among the
    motions that join the first sample to the last. The weights are linear in ``y``.
    A long wait between two samples is crossed in a straight line.

    Args:
        t: Seconds, (T,). Any origin and spacing; stamps may repeat.
        y: Positions, (T, D) or (N, T, D).
        n_weights: Kernels per dimension.
        start_velocity: The first velocity, such as 0.0. None estimates it.
        goal_velocity: The last velocity, such as 0.0. None estimates it.
        smoothing: The ridge on acceleration. At 1, it halves the finest detail the kernels hold.
        place_kernels: Crowd the kernels where the detail is, which suits recordings with pauses.
            The weights then need their own ``kernel_peaks``.
    """
    demonstrations = [checked(t, y)]
    return _fit(demonstrations, n_weights, start_velocity, goal_velocity, smoothing, place_kernels)


def fit_many(
    t: Sequence[ArrayLike],
    y: Sequence[ArrayLike],
    n_weights: int = 20,
    *,
    start_velocity: ArrayLike | None = None,
    goal_velocity: ArrayLike | None = None,
    smoothing: float = SMOOTHING,
    place_kernels: bool = False,
) -> Primitive:
    """Fit one primitive to several demonstrations, ``t[i]`` (T_i,) and ``y[i]`` (T_i, D).

    Each is stretched to the mean duration, and counts equally whatever its number of samples.
    The start and the goal are the means of theirs. The options are those of :func:`fit`.
    """
    if len(t) != len(y) or len(t) == 0:
        raise DMPError(f"expected times for each demonstration, not {len(t)} for {len(y)}")
    demonstrations = []
    for index, pair in enumerate(zip(t, y, strict=True)):
        try:
            demonstrations.append(checked(*pair))
        except DMPError as error:
            raise DMPError(f"demonstration {index}: {error}") from None
    shapes = [positions[..., 0, :].shape for _, positions in demonstrations]
    if len(set(shapes)) > 1:
        raise DMPError(f"the demonstrations' samples differ in shape: {shapes}")
    return _fit(demonstrations, n_weights, start_velocity, goal_velocity, smoothing, place_kernels)


def _fit(
    demonstrations: list[tuple[Array, Array]],
    n_weights: int,
    start_velocity: ArrayLike | None,
    goal_velocity: ArrayLike | None,
    smoothing: float,
    place_kernels: bool,
) -> Primitive:
    times = max((t for t, _ in demonstrations), key=len)
    demonstrations = [bridged(t, y) for t, y in demonstrations]
    cost = ridge(smoothing, check_count(n_weights))
    fit_at = partial(_solve, demonstrations, times, n_weights, start_velocity, goal_velocity, cost)
    if place_kernels:
        pinned = (start_velocity is not None, goal_velocity is not None)
        return fit_with_placed_kernels(fit_at, demonstrations, n_weights, cost, pinned)
    return fit_at(None)


def _solve(
    demonstrations: list[tuple[Array, Array]],
    times: Array,
    n_weights: int,
    start_velocity: ArrayLike | None,
    goal_velocity: ArrayLike | None,
    cost: float,
    peaks: Array | None,
) -> Primitive:
    basis = discrete_basis(int(n_weights), peaks)
    penalty = cost * basis.roughness
    parts = []
    for t, y in demonstrations:
        first, last = y[..., 0, :], y[..., -1, :]
        gram, moments = normal_equations(basis.curves, t / t[-1], y, first)
        # Each demonstration's own attractor is known, so the unknowns explain only the rest.
        hessian = gram + penalty
        moments -= hessian[:, TRAVEL, None] * (last - first).reshape(-1)
        parts.append((hessian, moments, first, last, t[-1]))
    hessian, moments, start, goal, duration = (
        parts[0] if len(parts) == 1 else (np.mean(each, 0) for each in zip(*parts, strict=True))
    )

    unit = np.eye(len(hessian))
    rows = [unit[START], unit[TRAVEL], unit[GOAL_SLOPE], basis.end[0]]
    values = [np.zeros(start.size)] * len(rows)
    for name, velocity, row in (
        ("start_velocity", start_velocity, unit[START_SLOPE]),
        ("goal_velocity", goal_velocity, basis.end[1]),
    ):
        if velocity is not None:
            rows.append(row)
            values.append(spread(name, velocity, start.shape).reshape(-1) * duration)
    solution = minimise(hessian, moments, np.array(rows), np.array(values))
    coefficients = solution.T.reshape(*start.shape, -1)
    if start_velocity is None:
        start_velocity = coefficients[..., START_SLOPE] / duration
    return Primitive(
        weights=coefficients[..., :START],
        start=start,
        goal=goal,
        duration=float(duration),
        start_velocity=np.asarray(start_velocity),
        times=times * (duration / times[-1]),
        kernel_peaks=peaks,
    )
