"""Learning a rhythmic primitive by least squares on positions."""

import numpy as np
from numpy.typing import ArrayLike

from dmp.arrays import positive
from dmp.core.demonstration import checked
from dmp.core.kernels import check_count
from dmp.core.least_squares import SMOOTHING, minimise, normal_equations, ridge
from dmp.errors import DMPError
from dmp.rhythmic.basis import rhythmic_basis
from dmp.rhythmic.period import find_period
from dmp.rhythmic.primitive import Rhythmic


def fit_rhythmic(
    t: ArrayLike,
    y: ArrayLike,
    n_weights: int = 20,
    *,
    period: float | None = None,
    smoothing: float = SMOOTHING,
) -> Rhythmic:
    """Fit a limit cycle to one or more periods of a demonstration.

    Args:
        t: Seconds, (T,).
        y: Positions, (T, D), or (N, T, D) for a batch that shares its period.
        n_weights: Kernels per dimension.
        period: Seconds. None estimates it, which takes at least one and a half cycles.
        smoothing: The ridge on acceleration, as in :func:`fit`.
    """
    times, positions = checked(t, y)
    basis = rhythmic_basis(check_count(n_weights))
    penalty = ridge(smoothing, n_weights) * basis.roughness
    origin = positions[..., 0, :]
    # The kernels' shares add up to one, so the weights must sum to zero to leave a single centre.
    balance = np.append(np.ones(n_weights), 0.0)[None]

    def fit_at(period: float) -> Rhythmic:
        cycles = times / period
        gram, moments = normal_equations(basis.cycle, cycles % 1, positions, origin)
        solution = minimise(gram + penalty, moments, balance, np.zeros((1, origin.size)))
        cycle = solution.T.reshape(*origin.shape, -1)
        return Rhythmic(cycle[..., :-1], origin + cycle[..., -1], period, times=cycles)

    def residual(period: float) -> float:
        return float(np.mean((fit_at(period).rollout().y - positions) ** 2))

    if period is None:
        return fit_at(find_period(times, positions, residual))
    if positive("period", period) > 2 * times[-1]:
        raise DMPError(
            f"a demonstration of {times[-1]:g} s is too short for a period of {period} s"
        )
    return fit_at(float(period))
