"""Bending a motion through given points."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from dmp.arrays import Array, finite, spread
from dmp.core.least_squares import minimise
from dmp.discrete.basis import START
from dmp.errors import DMPError

if TYPE_CHECKING:
    from dmp.discrete.primitive import Primitive


def via_weights(primitive: Primitive, t: ArrayLike, y: ArrayLike, yd: ArrayLike | None) -> Array:
    """Return the weights that meet the points with the least mean square change of acceleration."""
    duration = primitive.duration
    if not isinstance(duration, float) or not isinstance(primitive.weights, np.ndarray):
        raise DMPError("via points need a primitive of NumPy arrays with a single duration")
    times = finite("t", t).reshape(-1)
    if not times.size or times.min() <= 0 or times.max() >= duration:
        raise DMPError(f"via times must lie between 0 and {duration:g} s, not at {times.tolist()}")

    basis, now = primitive.basis, primitive.rollout(times)
    curves = basis(times / duration)
    single = np.ndim(t) == 0
    shape = now.y[..., 0, :].shape if single else now.y.shape

    def missing(name: str, wanted: ArrayLike, present: Array) -> Array:
        gap = spread(name, wanted, shape).reshape(present.shape) - present
        return np.moveaxis(gap, -2, 0).reshape(len(times), -1)

    rows = [basis.end, curves[:, 0]]
    values = [np.zeros((2, primitive.start.size)), missing("y", y, now.y)]
    if yd is not None:
        rows.append(curves[:, 1])
        values.append(missing("yd", yd, now.yd) * duration)
    constraints = np.concatenate(rows)[:, :START]
    if np.linalg.matrix_rank(constraints, rtol=1e-6) < len(constraints):
        raise DMPError(
            f"{constraints.shape[1]} weights cannot meet these via points: spread their times out, "
            "or fit with more weights"
        )
    free = np.zeros((constraints.shape[1], primitive.start.size))
    change = minimise(basis.roughness[:START, :START], free, constraints, np.concatenate(values))
    return primitive.weights + change.T.reshape(primitive.weights.shape)
