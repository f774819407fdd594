"""JSON, YAML and OpenCV's storage files, as plain dictionaries."""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from adapt.errors import SimadaptError
from adapt.table_rows import read_text

MAX_DOCUMENT_BYTES = 1_000_000


def read_document(path: Path, max_bytes: int = MAX_DOCUMENT_BYTES) -> dict[str, Any]:
    """The top-level keys of a file; of the first message, if `rostopic echo` wrote several."""
    if path.is_file() and path.stat().st_size > max_bytes:
        raise SimadaptError(f"{path} is larger than the limit of {max_bytes / 1e6:g} MB")
    text = read_text(path).lstrip("\r\n")
    try:
        if path.suffix.lower() == ".json" and text:
            content = json.loads(text)
        elif text.lstrip().startswith(("<", "%YAML:")) or "!!opencv-matrix" in text:
            content = _read_opencv(text.lstrip())
        else:
            content = next(yaml.safe_load_all(text), None)
    except (ValueError, yaml.YAMLError, cv2.error, SystemError, RecursionError) as error:
        reason = " ".join(str(error.__cause__ or error).split())[-200:]
        raise SimadaptError(f"{path} is not valid JSON, YAML or OpenCV XML: {reason}") from error
    if not isinstance(content, dict):
        raise SimadaptError(f"{path} holds no keys and values")
    return {str(key): value for key, value in content.items()}


def numbers(value: Any, what: str, *sizes: int) -> np.ndarray:
    """A number, a list or a matrix of a document, flattened, with one of ``sizes`` entries."""
    if isinstance(value, dict):
        value = value.get("data")
    try:
        flat = np.array(_flatten(value, depth=2), dtype=float)
    except TypeError, ValueError, OverflowError:
        flat = np.array([np.nan])
    if flat.size not in sizes or not np.isfinite(flat).all():
        count = " or ".join(map(str, sizes))
        expected = "a finite number" if sizes == (1,) else f"{count} finite numbers"
        raise SimadaptError(f"{what} must be {expected}")
    return flat


def _flatten(value: Any, depth: int) -> list[float]:
    if isinstance(value, list | tuple | np.ndarray) and depth and len(value) <= 16:
        return [x for item in value for x in _flatten(item, depth - 1)]
    return [float(value)]


def _read_opencv(text: str) -> Any:
    header = "" if text.startswith(("<", "%")) else "%YAML:1.0\n"
    storage = cv2.FileStorage(header + text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    return _plain(storage.root())


def _plain(node: cv2.FileNode) -> Any:
    if node.isMap():
        return {key: _plain(node.getNode(key)) for key in node.keys()}  # noqa: SIM118
    if node.isSeq():
        return [_plain(node.at(index)) for index in range(node.size())]
    return node.real() if node.isReal() or node.isInt() else node.string()
