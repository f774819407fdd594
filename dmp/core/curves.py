"""Piecewise quintic curves on [0, 1]: how an integrated motion is stored and read at any time."""

from dataclasses import dataclass
from math import perm

import numpy as np

from dmp.arrays import Array, cast, namespace

# DERIVATIVES[p, d, k] is the coefficient of u**p in the d-th derivative of u**k.
DERIVATIVES = np.array(
    [[[perm(k, d) * (k - d == p) for k in range(6)] for d in range(3)] for p in range(6)], float
)
# From the value and two derivatives at u = 0 and at u = 1 to a quintic's coefficients.
HERMITE = np.linalg.inv(np.vstack([DERIVATIVES[0], DERIVATIVES.sum(0)])).round(9)


@dataclass(frozen=True, eq=False)
class Curves:
    """K curves on evenly spaced pieces, continuous up to their second derivative."""

    coefficients: Array
    """(pieces, 6, K), in rising powers of the fraction of the piece."""
    derivatives: Array
    """(6, 3, 6): ``DERIVATIVES``, with respect to the whole interval."""

    @classmethod
    def through(cls, states: Array) -> Curves:
        """Interpolate values and two derivatives, (pieces + 1, 3, K), at even knots."""
        scale = (len(states) - 1.0) ** np.arange(3)[:, None]
        local = states / scale
        ends = np.concatenate([local[:-1], local[1:]], axis=1)
        return cls(HERMITE @ ends, DERIVATIVES * scale)

    def __call__(self, s: Array, orders: int = 3) -> Array:
        """Return the values and their first ``orders - 1`` derivatives: (..., orders, K)."""
        xp = namespace(s)
        pieces = len(self.coefficients)
        position = s * pieces
        index = position.astype(np.intp) if xp is np else position.long()
        index = index.clip(max=pieces - 1)
        u = position - index
        square = u * u
        fourth = square * square
        powers = xp.stack([xp.ones_like(u), u, square, square * u, fourth, fourth * u], -1)
        terms = powers @ cast(self.derivatives[:, :orders].reshape(6, -1), s)
        values: Array = terms.reshape(*s.shape, orders, 6) @ cast(self.coefficients, s)[index]
        return values

    def at(self, s: float) -> Array:
        """The same at one time, (3, K). A control step cannot afford the general form."""
        pieces = len(self.coefficients)
        index = min(int(s * pieces), pieces - 1)
        u = s * pieces - index
        terms = np.dot((1, u, u**2, u**3, u**4, u**5), self.derivatives.reshape(6, -1))
        values: Array = terms.reshape(3, 6).dot(self.coefficients[index])
        return values
