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
_PARTS = {"position": Primitive, "tangent": Primitive, "orientation": OrientationPrimitive}


def save(
    primitive: AnyPrimitive, path: str | Path, *, metadata: Any = None, overwrite: bool = False
) -> None:
    """Write ``primitive``, and any ``metadata`` that JSON can hold, in one atomic step.

    An existing file at ``path`` is refused, unless ``overwrite`` is set.
    """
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
    if type(version := document.get("version")) is not int or version != VERSION:
        raise DMPError(f"{path} has format version {version!r}, and this package reads {VERSION}")
    for key in {"primitive", "metadata"} - set(document):
        raise DMPError(f"{path} is damaged: {key} is missing")
    return decode(document["primitive"], path, "primitive"), document["metadata"]


def _encode(value: Any) -> Any:
    for kind, cls in _KINDS.items():
        if isinstance(value, cls):
            return {"kind": kind} | {each.name: getattr(value, each.name) for each in fields(cls)}
    if isinstance(value, Rotation):
        return value.as_quat()
    if not hasattr(value, "tolist"):
        raise DMPError(f"cannot save a {type(value).__name__}")
    return value.tolist()


def decode(stored: Any, path: str | Path, key: str) -> Any:
    """Return the primitive that was read from JSON as ``stored``, at ``key`` of the file ``path``.

    :func:`save` also writes any primitives among the metadata, and this reads those back.
    """

    def damaged(name: str, cause: str) -> DMPError:
        return DMPError(f"{path} is damaged: {key}.{name} {cause}")

    kind = stored.get("kind") if isinstance(stored, dict) else None
    if not isinstance(kind, str) or kind not in _KINDS:
        raise damaged("kind", f"{kind!r} is missing or unknown")
    values: dict[str, Any] = {}
    for each in fields(_KINDS[kind]):
        name = each.name
        if name not in stored:
            raise damaged(name, "is missing")
        if name in _PARTS:
            values[name] = decode(stored[name], path, f"{key}.{name}")
            if not isinstance(values[name], _PARTS[name]):
                raise damaged(name, "is of the wrong kind")
        elif stored[name] is not None or each.default is not None:
            try:
                values[name] = _numbers(name, stored[name])
            except ValueError as error:
                raise damaged(name, f"is wrong ({error})") from None
    try:
        return _KINDS[kind](**values)
    except ValueError as error:
        raise DMPError(f"{path} is damaged: in {key}, {error}") from None


def _numbers(name: str, stored: Any) -> Any:
    value = np.array(stored)
    if value.dtype.kind not in "fi" or (value.ndim == 0 and name not in ("duration", "period")):
        raise DMPError(f"{stored!r:.40} is not the numbers that were saved")
    if name == "reference":
        return Rotation.from_quat(finite(name, value))
    if name == "times":
        value = finite(name, value)
        if value.ndim != 1 or not value.any() or np.diff(value, prepend=0).min() < 0:
            raise DMPError("times must rise from zero")
    return value
