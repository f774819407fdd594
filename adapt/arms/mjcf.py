"""Measure an MJCF file with all that it refers to, before MuJoCo reads any of it into memory."""

import math
import re
from html.parser import HTMLParser
from pathlib import Path

MAX_XML_BYTES = 20_000_000
MAX_ASSET_BYTES = 300_000_000
_MAX_ELEMENTS = 100_000
_MAX_FILES = 200


def checked_size(path: Path, most: int) -> int:
    """The bytes in `path`. Raises `ValueError` if it has more than `most`, or is a device."""
    if not path.is_file():
        raise ValueError(f"{path} is not a file")
    if (size := path.stat().st_size) > most:
        raise ValueError(f"with {path.name} it is over the limit of {_LIMITS}")
    return size


_LIMITS = f"{MAX_XML_BYTES // 10**6} MB of XML and {MAX_ASSET_BYTES // 10**6} MB of assets"


def check_size(path: Path) -> None:
    """Raise `ValueError` if the model, its includes or its assets are too large to be an arm's."""
    _Scan(path.parent).read(path)


class _Scan:
    def __init__(self, root: Path) -> None:
        self.root, self.folders = root, {""}
        self.xml_bytes, self.asset_bytes, self.files = MAX_XML_BYTES, MAX_ASSET_BYTES, 0

    def read(self, path: Path) -> float:
        """How many elements the file makes, with what it includes, replicates and attaches."""
        self.xml_bytes -= checked_size(path, self.xml_bytes)
        self.files += 1
        if self.files > _MAX_FILES:
            raise ValueError(f"it includes over {_MAX_FILES} files, or includes itself")
        tags = _Tags()
        tags.feed(path.read_text(errors="replace"))
        for _, attributes, _ in tags.found:
            self.folders |= {value for key, value in attributes.items() if key.endswith("dir")}
        elements = attachable = 0.0
        for tag, attributes, copies in tags.found:
            made: float = _product(attributes, "count") if tag in ("composite", "flexcomp") else 1
            for file in self._files(attributes, path):
                if tag == "include":
                    made += self.read(file)
                elif tag == "model":
                    attachable = max(attachable, self.read(file))
                else:
                    self.asset_bytes -= checked_size(file, self.asset_bytes)
            if tag in ("texture", "hfield"):
                self.asset_bytes -= 4 * _product(attributes, "width", "height", "nrow", "ncol")
                if self.asset_bytes < 0:
                    raise ValueError(f"with its {tag} it is over the limit of {_LIMITS}")
            elements += copies * made
        elements += attachable * sum(copies for tag, _, copies in tags.found if tag == "attach")
        _check_count(elements)
        return elements

    def _files(self, attributes: dict[str, str], parent: Path) -> set[Path]:
        """What an element may refer to, in any of the folders where MuJoCo looks."""
        places = (
            base / folder / name
            for key, name in attributes.items()
            if key.startswith("file") and name
            for base in (self.root, parent.parent)
            for folder in self.folders
        )
        return {place.resolve() for place in places if place.exists()}


class _Tags(HTMLParser):
    """A parser as lenient as MuJoCo's, which takes files that are not well-formed XML."""

    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[str, dict[str, str], int]] = []
        self._copies = [1]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {key: value or "" for key, value in attrs}
        if tag == "replicate":
            self._copies.append(self._copies[-1] * _product(attributes, "count"))
        self.found.append((tag, attributes, self._copies[-1]))
        _check_count(max(len(self.found), self._copies[-1]))

    def handle_endtag(self, tag: str) -> None:
        if tag == "replicate" and len(self._copies) > 1:
            self._copies.pop()


def _product(attributes: dict[str, str], *keys: str) -> int:
    numbers = re.findall(r"\d{1,18}", " ".join(attributes.get(key, "") for key in keys))
    return math.prod(map(int, numbers[:4]))


def _check_count(elements: float) -> None:
    if elements > _MAX_ELEMENTS:
        raise ValueError(f"it has over {_MAX_ELEMENTS:,} elements")
