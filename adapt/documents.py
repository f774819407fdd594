"""A user's YAML or JSON file, read in bounded time and memory."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from adapt import tables
from adapt.errors import SimadaptError

MAX_DOCUMENT_BYTES = 1_000_000
_MOST_LEVELS = 50
_MOST_REPEATED = 200_000  # characters that aliases may add


class _Loader(yaml.CSafeLoader):
    """Refuses a key that is given two values, of which PyYAML would keep the last."""

    def construct_document(self, node: yaml.Node) -> Any:
        _content(node)
        return super().construct_document(node)


def load_yaml(content: str | bytes, source: object) -> Any:
    """The first document of a YAML text, as plain lists, dictionaries and scalars.

    Args:
        content: the text, or its bytes in UTF-8 or UTF-16.
        source: names the text in messages.

    Raises:
        SimadaptError: if it is no YAML, gives a key two values, or :func:`check_yaml` refuses it.
    """
    check_yaml(content, source)
    try:
        return next(yaml.load_all(content, _Loader), None)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise _invalid(source, "YAML", error) from error


def check_yaml(content: str | bytes, source: object) -> None:
    """Refuse YAML whose first document is too deep, or too large once its aliases are written out.

    Nothing is built, so call this before handing a user's YAML to another library.
    """
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    written = repeated = 0
    try:
        for event in yaml.parse(content, yaml.CSafeLoader):
            if isinstance(event, yaml.ScalarEvent):
                sizes[event.anchor] = len(event.value) + 1
                written += sizes[event.anchor]
            elif isinstance(event, yaml.AliasEvent):
                repeated += sizes.get(event.anchor, 0)
            elif isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor, written + repeated))
                sizes[event.anchor] = _MOST_REPEATED + 1  # an alias inside its anchor never ends
                written += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, before = opened.pop()
                sizes[anchor] = written + repeated - before
            elif isinstance(event, yaml.DocumentEndEvent):
                return
            if repeated > _MOST_REPEATED:
                raise SimadaptError(
                    f"the YAML aliases in {source} repeat more than the limit of "
                    f"{_MOST_REPEATED:,} characters"
                )
            if len(opened) > _MOST_LEVELS:
                raise SimadaptError(f"{source} is nested past the limit of {_MOST_LEVELS} levels")
    except yaml.YAMLError as error:
        raise _invalid(source, "YAML", error) from error


def read_text(path: Path, max_bytes: int = MAX_DOCUMENT_BYTES) -> str:
    """The text of a file, which is refused unread if it is larger than ``max_bytes``."""
    if path.is_file() and path.stat().st_size > max_bytes:
        raise SimadaptError(f"{path} is larger than the limit of {max_bytes / 1e6:g} MB")
    return tables.read_text(path)


def read_document(path: Path, max_bytes: int = MAX_DOCUMENT_BYTES) -> dict[str, Any]:
    """The top-level keys of a ``.json`` file, or of a YAML file's first document."""
    return parse_document(read_text(path, max_bytes), path)


def parse_document(text: str, path: Path) -> dict[str, Any]:
    """As :func:`read_document`, for a file whose text is already read."""
    if path.suffix.lower() == ".json" and text:
        try:
            document = json.loads(text, object_pairs_hook=_unique)
        except (ValueError, RecursionError) as error:
            raise _invalid(path, "JSON", error) from error
    else:
        document = load_yaml(text, path)
    if not isinstance(document, dict):
        raise SimadaptError(f"{path} holds no keys and values")
    return {str(key): value for key, value in document.items()}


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


def _content(node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        pairs = [(str(key.value), _content(value)) for key, value in node.value]
        return _unique([pair for pair in pairs if pair[0] != "<<"])
    return list(map(_content, node.value)) if isinstance(node, yaml.SequenceNode) else node.value


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    for key, value in pairs:
        if key in keys and keys[key] != value:
            raise ValueError(f"the key {key} is given twice, with different values")
        keys[key] = value
    return keys


def _invalid(source: object, language: str, error: Exception) -> SimadaptError:
    return SimadaptError(f"{source} is not valid {language}: {' '.join(str(error).split())[-200:]}")
