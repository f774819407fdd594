"""The regularised, constrained least squares behind every fit."""

from typing import Any

import numpy as np

from dmp.arrays import Array, positive
from dmp.core.curves import Curves
from dmp.core.motion import BLOCK

SMOOTHING = 1e-3


def ridge(smoothing: float, n_weights: int) -> float:
    """Return the cost of roughness. At ``smoothing=1``, the kernels' finest wave is halved."""
    return positive("smoothing", smoothing) / (np.pi * n_weights) ** 4


def normal_equations(curves: Curves, s: Array, y: Array, origin: Array) -> tuple[Array, Array]:
    """Return the means of ``b b^T``, (K, K), and of ``b (y - origin)^T``, (K, N D).

    ``b`` holds the K curves at one sample. Measuring from ``origin``, (..., D), keeps a dimension
    that never moves exactly still, and keeps large offsets out of the rounding.
    """
    gram: Any = 0.0
    moments: Any = 0.0
    for first in range(0, len(s), BLOCK):
        block = slice(first, first + BLOCK)
        b = curves(s[block], orders=1)[:, 0]
        offsets = np.subtract(y[..., block, :].mT, origin[..., None], order="C")
        gram += b.T @ b
        moments += b.T @ offsets.reshape(-1, len(b)).T
    return gram / len(s), moments / len(s)


def minimise(hessian: Array, gradient: Array, rows: Array, values: Array) -> Array:
    """Minimise ``c^T hessian c / 2 - gradient^T c`` with ``rows c = values``, for each column."""
    size = len(hessian)
    system = np.zeros((size + len(rows),) * 2)
    system[:size, :size], system[size:, :size], system[:size, size:] = hessian, rows, rows.T
    solution: Array = np.linalg.solve(system, np.concatenate([gradient, values]))
    return solution[:size]
