"""Class names, and label images: index or palette PNGs, and LabelMe files."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from adapt.cameras.images import open_image
from adapt.errors import SimadaptError
from adapt.rsr.readers.labelme import IGNORED, LabelMe
from adapt.rsr.segmenters import UNLABELLED
from adapt.tables import read_text

_CLASS_FILES = ("classes.txt", "label_names.txt", "class_names.txt", "labels.txt")


def find_classes(*folders: Path) -> Path | None:
    """The first file of class names in these folders, under our name or one of LabelMe's."""
    paths = (folder / name for folder in folders for name in _CLASS_FILES)
    return next((path for path in paths if path.is_file()), None)


def read_classes(path: str | Path) -> tuple[str, ...]:
    """A name a line, from id 0, which is the background."""
    return checked_classes(read_text(Path(path)).splitlines(), path)


def checked_classes(given: Iterable[str], source: object) -> tuple[str, ...]:
    """The names without blanks, if they can be the classes of a mask."""
    names = tuple(name for name in map(str.strip, given) if name and name != IGNORED)
    if not 2 <= len(names) <= UNLABELLED:
        raise SimadaptError(
            f"{source} must name from 2 to {UNLABELLED} classes, with the background "
            f"first, and it names {len(names)}"
        )
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise SimadaptError(f"{source} names the class {name!r} {count} times")
    return names


def read_labels(path: str | Path, classes: Sequence[str]) -> np.ndarray:
    """``(H, W)`` uint8 ids of ``classes``, and 255 where a pixel is to be ignored."""
    if Path(path).suffix.lower() == ".json":
        return LabelMe(Path(path)).labels(classes)
    with open_image(path) as image:
        if image.format == "JPEG":
            raise SimadaptError(f"{path} is a JPEG, whose compression alters ids; save it as PNG")
        ids = np.array(image.convert("RGB") if len(image.getbands()) > 1 else image)
    if ids.ndim == 3:
        if (ids != ids[..., :1]).any():
            raise SimadaptError(f"{path} holds colours; save class ids as a grey or palette PNG")
        ids = ids[..., 0]
    strays = ids[((ids >= len(classes)) | (ids < 0)) & (ids != UNLABELLED)]
    if strays.size:
        raise SimadaptError(
            f"{path} holds the id {strays.max()}, but the {len(classes)} classes are "
            f"{', '.join(classes)}"
        )
    return ids.astype(np.uint8)
