"""The rhythmic primitive's equation, solved once for each number of weights.

With ``s = t / period`` and primes for derivatives in ``s``::

    phi    = 2 pi s                                            canonical system
    f(phi) = sum_i w_i psi_i(phi) / sum_i psi_i(phi)           forcing term
    y''    = OMEGA**2 (center + f - y) - 2 OMEGA y'            transformation system

A motion is a weighted sum of ``n_weights + 3`` curves: the spring's limit cycle under each
kernel, a constant, and the fading responses to an offset and a slope at ``s = 0``.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dmp.arrays import Array, namespace
from dmp.core.curves import Curves
from dmp.core.kernels import WIDTH, count_pieces
from dmp.core.spring import forced_response, free_response


@dataclass(frozen=True, eq=False)
class RhythmicBasis:
    """The curves whose weighted sums are the motions."""

    cycle: Curves
    """One period of each kernel's limit cycle, then the constant."""
    roughness: Array
    """The mean of ``y''**2`` over a period, as a quadratic form."""

    def __call__(self, s: Array) -> Array:
        """Return values and two derivatives at any ``s >= 0``: (..., 3, n_weights + 3)."""
        values: Array = namespace(s).concatenate([self.cycle(s % 1), free_response(s)], -1)
        return values

    def at(self, s: float) -> Array:
        """The same at one time, quickly."""
        return np.concatenate([self.cycle.at(s % 1), free_response(np.array(s))], -1)


def kernels(s: Array, n_weights: int) -> Array:
    """Return each weight's share of the forcing term, from evenly spaced von Mises kernels."""
    angles = 2 * np.pi * (s[..., None] - np.arange(n_weights) / n_weights)
    psi = np.exp((np.cos(angles) - 1) / (WIDTH * 2 * np.pi / n_weights) ** 2)
    shares: Array = psi / psi.sum(-1, keepdims=True)
    return shares


@lru_cache(maxsize=8)
def rhythmic_basis(n_weights: int) -> RhythmicBasis:
    """Find the spring's limit cycle under each of ``n_weights`` kernels."""
    pieces = count_pieces(1 / n_weights)
    from_rest = forced_response(lambda s: kernels(s, n_weights), pieces)
    free = free_response(np.linspace(0, 1, pieces + 1))
    # The limit cycle starts from the one state that a period brings back to itself.
    first = np.linalg.solve(np.eye(2) - free[-1, :2], from_rest[-1, :2])
    constant = np.broadcast_to(np.eye(3, 1), (pieces + 1, 3, 1))
    states = np.concatenate([from_rest + free @ first, constant], -1)
    return RhythmicBasis(Curves.through(states), states[1:, 2].T @ states[1:, 2] / pieces)
