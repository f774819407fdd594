"""The keys of a calibration file, in whichever language it is written."""

from pathlib import Path
from typing import Any

import cv2

from adapt.documents import read_bytes, read_document
from adapt.errors import SimadaptError


def read_keys(path: Path) -> dict[str, Any]:
    """The top-level keys of a JSON, YAML or OpenCV storage file."""
    text = read_bytes(path).decode("utf-8-sig", "replace").lstrip()
    if not (text.startswith(("<", "%YAML:")) or "!!opencv-matrix" in text):
        return read_document(path)
    try:
        return dict(_read_opencv(text))
    except (cv2.error, SystemError, RecursionError, TypeError, ValueError) as error:
        raise SimadaptError(f"{path} is not valid OpenCV YAML or XML") from error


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
