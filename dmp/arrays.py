"""Checked conversion of arguments, and the little that differs between NumPy and torch."""

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dmp.errors import DMPError

type Array = NDArray[np.float64]
"""A NumPy array. In a rollout, a torch tensor may stand in its place."""


def first_tensor(*values: Any) -> Any:
    """Return the first torch tensor among ``values``, or None. This never imports torch."""
    if torch := sys.modules.get("torch"):
        for value in values:
            if isinstance(value, torch.Tensor):
                return value
    return None


def namespace(array: Any) -> Any:
    """Return the module, ``numpy`` or ``torch``, whose functions work on ``array``."""
    return np if isinstance(array, np.ndarray | np.generic | float) else sys.modules["torch"]


def stack(arrays: list[Any]) -> Any:
    """Stack along a new first axis. For small arrays, ``np.stack`` is several times slower."""
    xp = namespace(arrays[0])
    return np.array(arrays) if xp is np else xp.stack(arrays)


def cast(value: Any, like: Any) -> Any:
    """Give ``value`` the precision and device of ``like`` if that is a tensor."""
    if like is None or (xp := namespace(like)) is np:
        return value
    dtype = like.dtype if like.is_floating_point() else xp.get_default_dtype()
    if isinstance(value, xp.Tensor):
        return value.to(dtype=dtype, device=like.device)
    return xp.tensor(np.ascontiguousarray(value), dtype=dtype, device=like.device).reshape(
        np.shape(value)
    )


def finite(name: str, value: Any, like: Any = None) -> Any:
    """Return ``value`` as finite floats: a tensor if ``like`` is one, or else a NumPy array."""
    if like is None or first_tensor(value) is None:
        try:
            value = np.asarray(value, dtype=np.float64)
        except (TypeError, ValueError, RuntimeError) as error:
            raise DMPError(f"{name} must be a rectangular array of numbers ({error})") from None
    xp = np if like is None else namespace(value)
    good = xp.isfinite(value)
    if xp.count_nonzero(good) < math.prod(good.shape):  # For a few values, all() is slower.
        where = xp.argwhere(~good)[0].tolist() if value.ndim else ""
        raise DMPError(f"{name}{where} is {value[~good][0].item()}; it must be finite")
    return value if like is None else cast(value, like)


def positive(name: str, value: Any) -> float:
    """Return ``value`` as one finite number above zero."""
    try:
        number = float(value)
    except TypeError, ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise DMPError(f"{name} must be a positive number, not {value}")
    return number


def spread(name: str, value: Any, shape: tuple[int, ...], like: Any = None) -> Any:
    """Return ``value`` as finite floats, broadcast to ``shape``."""
    value = finite(name, value, like)
    if value.shape == shape:
        return value
    try:
        return namespace(value).broadcast_to(value, shape)
    except ValueError, RuntimeError:
        raise DMPError(f"{name} has shape {tuple(value.shape)}; expected {shape}") from None
