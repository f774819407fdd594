"""The discrete primitive's equation, solved once for each number of weights.

With ``s = t / duration`` and primes for derivatives in ``s``::

    x    = exp(-ALPHA_X s)                                    canonical system
    f(x) = x sum_i w_i psi_i(x) / sum_i psi_i(x)              forcing term
    y''  = r'' + OMEGA**2 (r + f - y) + 2 OMEGA (r' - y')     transformation system

The attractor ``r`` moves from the start to the goal along a quintic. The equation is linear,
so a motion is a weighted sum of ``n_weights + 4`` fixed curves: the spring's response to each
kernel, and the four terms of ``r``. From ``s = 1`` on, ``f`` is zero and ``r`` rests at the goal.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from dmp.arrays import Array, cast, namespace, spread
from dmp.core.curves import DERIVATIVES, HERMITE, Curves
from dmp.core.kernels import WIDTH, count_pieces
from dmp.core.spring import forced_response, free_response
from dmp.errors import DMPError

ALPHA_X = 2.0
MIN_GAP = 1e-3  # Between kernels, in durations. It bounds the size of a basis.
END = 1 + 1e-9  # t / duration may round to just above one.

# The attractor's terms follow the weights. Their coefficients are the start, goal - start, and
# the attractor's first and last slope.
START, TRAVEL, START_SLOPE, GOAL_SLOPE = -4, -3, -2, -1
ATTRACTOR = np.column_stack([np.eye(6)[0], HERMITE[:, 3], HERMITE[:, 1], HERMITE[:, 4]])


@dataclass(frozen=True, eq=False)
class Basis:
    """The K = ``n_weights + 4`` curves whose weighted sums are the motions."""

    curves: Curves
    end: Array
    """(2, K): values and slopes at ``s = 1``."""
    rest: Array
    """(3, K): values and derivatives once the spring has settled at the goal."""
    roughness: Array
    """(K, K): the mean of ``y''**2`` over the motion, as a quadratic form."""

    def __call__(self, s: Array) -> Array:
        """Return values and two derivatives at any ``s >= 0``: (..., 3, K)."""
        late = s > END
        if not late.any():
            return self.curves(s)
        during = self.curves(s.clip(max=END))
        values: Array = namespace(s).where(late[..., None, None], self._settling(s), during)
        return values

    def at(self, s: float) -> Array:
        """The same at one time, quickly."""
        return self._settling(np.array(s)) if s > END else self.curves.at(s)

    def _settling(self, s: Array) -> Array:
        gap, rest = cast(self.end - self.rest[:2], s), cast(self.rest, s)
        values: Array = free_response(s - 1) @ gap + rest
        return values


def check_peaks(peaks: Any, n_weights: int) -> Array:
    """Refuse kernel times that no basis has."""
    times: Array = spread("kernel_peaks", peaks, (n_weights,)).copy()
    if times[0] != 0 or times[-1] != 1 or np.diff(times).min() < 0.99 * MIN_GAP:
        raise DMPError(f"kernel_peaks must rise from 0 to 1 in steps of at least {MIN_GAP}")
    return times


def kernels(s: Array, peaks: Array) -> Array:
    """Return each weight's share of the forcing term, for kernels that peak at ``s = peaks``."""
    x = np.exp(-ALPHA_X * s)[..., None]
    centres = np.exp(-ALPHA_X * peaks)
    widths = WIDTH * ALPHA_X * centres * np.gradient(peaks)
    psi: Array = np.square(x - centres)
    psi *= -0.5 / widths**2
    np.exp(psi.clip(-200, out=psi), out=psi)  # Numbers that underflow are many times slower.
    psi *= x / (psi @ np.ones((len(peaks), 1)))
    return psi


def discrete_basis(n_weights: int, peaks: Array | None = None) -> Basis:
    """Return the basis of ``n_weights`` kernels, by default evenly spaced in time."""
    return _integrate(n_weights, None if peaks is None else tuple(peaks))


@lru_cache(maxsize=8)
def _integrate(n_weights: int, placed: tuple[float, ...] | None) -> Basis:
    peaks = np.linspace(0, 1, n_weights) if placed is None else np.array(placed)
    pieces = count_pieces(np.diff(peaks).min())
    responses = forced_response(lambda s: kernels(s, peaks), pieces)
    powers = np.vander(np.linspace(0, 1, pieces + 1), 6, increasing=True)
    attractor = np.tensordot(powers, DERIVATIVES @ ATTRACTOR, 1)
    states = np.concatenate([responses, attractor], axis=-1)
    rest = np.zeros_like(states[0])
    rest[0, [START, TRAVEL]] = 1
    roughness = states[:, 2].T @ states[:, 2] / len(states)
    return Basis(Curves.through(states), states[-1, :2].copy(), rest, roughness)
