"""The critically damped spring of every primitive, in time counted in durations.

With the usual gains ``alpha = 25`` and ``beta = alpha / 4``, a displacement ``e`` obeys
``e'' = OMEGA**2 (f - e) - 2 OMEGA e'``. The forcing ``f`` therefore has the units of ``e``.
"""

from collections.abc import Callable

import numpy as np

from dmp.arrays import Array, namespace, stack

OMEGA = 12.5
_NODES, _SHARES = np.polynomial.legendre.leggauss(4)


def free_response(elapsed: Array) -> Array:
    """Return the (..., 3, 2) maps from ``(e, e')`` to ``(e, e', e'')`` later on, with no force."""
    xp = namespace(elapsed)
    z = OMEGA * elapsed
    entries = [1 + z, elapsed, -OMEGA * z, 1 - z, OMEGA**2 * (z - 1), OMEGA * (z - 2)]
    maps: Array = xp.moveaxis(stack(entries) * xp.exp(-z), 0, -1)
    return maps.reshape(*elapsed.shape, 3, 2)


def forced_response(forcing: Callable[[Array], Array], pieces: int) -> Array:
    """Integrate the spring from rest over [0, 1], under each of K forcing terms.

    The spring is propagated exactly, and the force enters by Gauss-Legendre quadrature.

    Returns:
        ``(e, e', e'')`` at ``pieces + 1`` evenly spaced times: (pieces + 1, 3, K).
    """
    step = 1 / pieces
    knots = np.linspace(0, 1, pieces + 1)
    nodes = (_NODES + 1) * step / 2
    impulses = free_response(step - nodes)[:, :2, 1].T * _SHARES * OMEGA**2 * step / 2
    # Carried back to time zero, the pushes of all pieces simply add up.
    pushes = (free_response(-knots[1:])[:, :2] @ impulses) @ forcing(knots[:-1, None] + nodes)
    states = np.zeros((pieces + 1, 3, pushes.shape[-1]))
    states[1:, :2] = free_response(knots[1:])[:, :2] @ pushes.cumsum(0)
    states[:, 2] = OMEGA**2 * (forcing(knots) - states[:, 0]) - 2 * OMEGA * states[:, 1]
    return states
