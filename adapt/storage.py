"""Stored files: atomic writes, and versioned folders that hold no pickles."""

import csv
import io
import json
import os
import uuid
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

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


def load_stored(
    folder: Path, kind: str, version: int
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Read what `save_stored` wrote, of format `version` or older."""
    path = folder / f"{kind}.json"
    if not path.is_file():
        raise SimadaptError(f"{folder} holds no {kind}: {path.name} is missing")
    try:
        meta = json.loads(path.read_bytes())
        newer = meta["version"] > version
        arrays = {}
        if meta["arrays"] and not newer:
            with (
                (folder / f"{kind}.npz").open("rb") as file,
                np.load(file, allow_pickle=False) as stored,
            ):
                arrays = {name: stored[name] for name in meta["arrays"]}
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise SimadaptError(f"the {kind} in {folder} is damaged: {error}") from error
    if newer:
        raise SimadaptError(
            f"{path} has format version {meta['version']}, and this simadapt reads up to "
            f"{version}: upgrade simadapt"
        )
    return meta, arrays
