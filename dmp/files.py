"""Primitives as versioned JSON."""

import json
import os
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from dmp.arrays import finite
from dmp.discrete.primitive import Primitive
from dmp.errors import DMPError
from dmp.orientation.pose import PosePrimitive
from dmp.orientation.primitive import OrientationPrimitive
from dmp.rhythmic.primitive import Rhythmic

FORMAT = "dmp"
VERSION = 1  # Weights mean something only with the gains and kernels of their version.
MAX_BYTES = 256_000_000

type AnyPrimitive = Primitive | Rhythmic | OrientationPrimitive | PosePrimitive
_KINDS: dict[str, Any] = {
    "discrete": Primitive,
    "rhythmic": Rhythmic,
    "orientation": OrientationPrimitive,
    "pose": PosePrimitive,
}


def save(
    primitive: AnyPrimitive, path: str | Path, *, metadata: Any = None, overwrite: bool = False
) -> None:
    """Write ``primitive``, and any ``metadata`` that JSON can hold, in one atomic step."""
    path = Path(path)
    if path.exists() and not overwrite:
        raise DMPError(f"{path} exists: choose another name, or pass overwrite=True")
    document = {"format": FORMAT, "version": VERSION, "metadata": metadata, "primitive": primitive}
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_text(json.dumps(document, default=_encode) + "\n", encoding="utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load(path: str | Path) -> Any:
    """Read the primitive, of whichever kind, that :func:`save` wrote."""
    return load_with_metadata(path)[0]


def load_with_metadata(path: str | Path) -> tuple[Any, Any]:
    """Read the primitive and the metadata that :func:`save` wrote."""
    with Path(path).open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise DMPError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise DMPError(f"{path} is not a saved primitive: it is not JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise DMPError(f'{path} is not a saved primitive: it lacks "format": "{FORMAT}"')
    if (version := document.get("version")) != VERSION:
        raise DMPError(f"{path} has format version {version!r}, and this package reads {VERSION}")
    try:
        return _decode(document["primitive"]), document.get("metadata")
    except KeyError as error:
        raise DMPError(f"{path} is damaged: {error} is missing or unknown") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise DMPError(f"{path} is damaged: {error}") from None


def _encode(value: Any) -> Any:
    for kind, cls in _KINDS.items():
        if isinstance(value, cls):
            return {"kind": kind} | {each.name: getattr(value, each.name) for each in fields(cls)}
    if isinstance(value, Rotation):
        return value.as_quat()
    if not hasattr(value, "tolist"):
        raise DMPError(f"cannot save a {type(value).__name__}")
    return value.tolist()


def _decode(stored: dict[str, Any]) -> Any:
    cls = _KINDS[stored["kind"]]
    values = {each.name: stored[each.name] for each in fields(cls)}
    for name, value in values.items():
        if isinstance(value, dict):
            values[name] = _decode(value)
        elif name == "reference":
            values[name] = Rotation.from_quat(finite(name, value))
        elif name == "times" and value is not None:
            times = values[name] = finite(name, value)
            if times.ndim != 1 or not times.any() or np.diff(times, prepend=0).min() < 0:
                raise DMPError("times must rise from zero")
    return cls(**values)
