"""Stored files: atomic writes, and versioned folders that hold no pickles."""

import csv
import dataclasses
import io
import json
import os
import uuid
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from adapt.errors import SimadaptError


def write_atomically(path: Path, content: str | bytes) -> None:
    """After a crash or a full disk, `path` holds the old content or the new, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    # The rename is durable only once the folder is.
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    """Write a table. NaN becomes an empty cell, and text that looks like a formula is quoted."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    write_atomically(path, text.getvalue())


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return "'" + value if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
    return "" if value != value else value


def write_json(path: Path, content: Any) -> None:
    """Write JSON; arrays and NumPy scalars become lists and numbers."""
    write_atomically(path, json.dumps(content, indent=1, default=lambda a: a.tolist()) + "\n")


def save_stored(
    folder: Path,
    kind: str,
    version: int,
    meta: Mapping[str, Any],
    arrays: Mapping[str, Any] | None = None,
) -> None:
    """Store `KIND.npz` if there are arrays, then `KIND.json`, which marks the folder complete."""
    if arrays:
        packed = io.BytesIO()
        np.savez(packed, allow_pickle=False, **arrays)
        write_atomically(folder / f"{kind}.npz", packed.getvalue())
    header = {"format": f"simadapt {kind}", "version": version, "arrays": sorted(arrays or ())}
    write_json(folder / f"{kind}.json", header | dict(meta))


class Stored(dict[str, Any]):
    """What a stored file holds. A missing or mistyped key is refused by file and by name."""

    def __init__(self, content: Mapping[str, Any], path: Path) -> None:
        super().__init__(content)
        self.path = path

    def __missing__(self, key: str) -> NoReturn:
        raise self.damaged(key, "is missing")

    def damaged(self, key: str, cause: str) -> SimadaptError:
        """The error to raise when `key` holds something that simadapt cannot have written."""
        return SimadaptError(f"{self.path} is damaged: {key} {cause}")

    def read(self, key: str, kind: Any) -> Any:
        """The value of `key`, as a `kind` such as `list[float]` or a dataclass."""
        return self._validated(self[key], kind, (key,))

    def read_all[T](self, kind: type[T]) -> T:
        """The dataclass whose fields are keys of the file. Other keys are left aside."""
        return self._validated(self, kind, ())

    def _validated(self, content: Any, kind: Any, place: tuple[str, ...]) -> Any:
        from pydantic import TypeAdapter, ValidationError

        try:
            value = TypeAdapter(kind).validate_json(json.dumps(content), strict=True)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, (*place, *first["loc"]))) or "its content"
            cause = "is missing" if first["type"] == "missing" else f"is wrong ({first['msg']})"
            raise self.damaged(key, cause) from error
        # A default must not stand in for a lost key. A migration supplies the keys of new formats.
        for lost in _defaulted(value, content, place):
            raise self.damaged(".".join(map(str, lost)), "is missing")
        return value


def _defaulted(value: Any, content: Any, place: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    """The places of the dataclass fields in `value` that `content` does not have."""
    if dataclasses.is_dataclass(value):
        for name in (field.name for field in dataclasses.fields(value) if field.init):
            if name in content:
                yield from _defaulted(getattr(value, name), content[name], (*place, name))
            else:
                yield (*place, name)
    elif isinstance(value, list | tuple | dict):
        keys = content if isinstance(value, dict) else range(len(value))
        parts = value.values() if isinstance(value, dict) else value
        for key, part in zip(keys, parts, strict=True):
            yield from _defaulted(part, content[key], (*place, key))


def load_stored(folder: Path, kind: str, version: int) -> tuple[Stored, Stored]:
    """Read what `save_stored` wrote, of format `version` or older: its facts and its arrays."""
    path = folder / f"{kind}.json"
    if not path.is_file():
        raise SimadaptError(f"{folder} holds no {kind}: {path.name} is missing")
    try:
        meta = Stored(json.loads(path.read_bytes()), path)
    except (ValueError, TypeError, RecursionError) as error:
        raise SimadaptError(f"{path} is damaged: {error}") from error
    if meta.read("version", int) > version:
        raise SimadaptError(
            f"{path} has format version {meta['version']}, and this simadapt reads up to "
            f"{version}: upgrade simadapt"
        )
    arrays = Stored({}, folder / f"{kind}.npz")
    if names := meta.read("arrays", list[str]):
        try:
            with arrays.path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
                arrays.update({name: stored[name] for name in names})
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise SimadaptError(f"{arrays.path} is damaged: {error}") from error
    return meta, arrays
