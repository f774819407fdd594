"""Checking a primitive's fields, and broadcasting them to one batch shape."""

from dataclasses import fields
from typing import Any

import numpy as np

from dmp.arrays import finite, first_tensor, positive, spread
from dmp.core.kernels import check_count
from dmp.errors import DMPError


def checked_fields(primitive: Any, span_name: str) -> dict[str, Any]:
    """Return the fields of ``primitive`` as floats of one kind, precision and batch shape.

    ``span_name`` names its duration or period. The points and velocities are (..., D).
    """
    points = {
        each.name: value
        for each in fields(primitive)
        if each.name not in ("weights", "times", "kernel_peaks", span_name)
        and ((value := getattr(primitive, each.name)) is not None or each.default is not None)
    }
    span = getattr(primitive, span_name)
    like = first_tensor(primitive.weights, span, *points.values())

    weights = finite("weights", primitive.weights, like)
    if weights.ndim < 2 or 0 in weights.shape:
        raise DMPError(f"weights must have shape (..., D, n_weights), not {tuple(weights.shape)}")
    check_count(weights.shape[-1])
    points = {name: finite(name, value, like) for name, value in points.items()}
    shape = tuple(weights.shape[:-1])
    for name, value in points.items():
        if value.shape == shape:
            continue
        if value.ndim and value.shape[-1] != shape[-1]:
            raise DMPError(
                f"{name} needs {shape[-1]} values, one per dimension, not {value.shape[-1]}"
            )
        shape = _joint_shape(name, value.shape[:-1], shape)

    if first_tensor(span) is None and not isinstance(span, list | tuple) and np.ndim(span) == 0:
        span = positive(span_name, span)
    else:
        span = finite(span_name, span, like)
        shape = _joint_shape(span_name, span.shape, shape)
        positive(span_name, span.min().item())
        span = spread(span_name, span, shape[:-1], like) if span.ndim else span

    owned = {name: _own(value, shape) for name, value in points.items()}
    return owned | {"weights": _own(weights, (*shape, weights.shape[-1])), span_name: span}


def per_dimension(span: Any) -> Any:
    """Make a duration, or a batch of them, broadcast against (..., D)."""
    return span if isinstance(span, float) else span[..., None]


def _joint_shape(name: str, batch: tuple[int, ...], shape: tuple[int, ...]) -> tuple[int, ...]:
    try:
        if 0 not in batch:
            return (*np.broadcast_shapes(batch, shape[:-1]), shape[-1])
    except ValueError:
        pass
    raise DMPError(f"{name} is a batch of shape {tuple(batch)}, but the rest has {shape[:-1]}")


def _own(value: Any, shape: tuple[int, ...]) -> Any:
    """Copy an array, so that a caller who reuses it does not move the primitive."""
    if not isinstance(value, np.ndarray):
        return value.expand(shape)
    return value.copy() if value.shape == shape else np.broadcast_to(value.copy(), shape)
