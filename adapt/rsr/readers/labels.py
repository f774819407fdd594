"""Class names, and label images: index, palette or colour PNGs, and LabelMe files."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from adapt.cameras.images import open_image
from adapt.documents import read_text
from adapt.errors import SimadaptError
from adapt.rsr.readers.labelme import IGNORED, LabelMe
from adapt.rsr.segmenters import UNLABELLED

_COLOUR_FILES = ("labelmap.txt", "label_colors.txt")
_CLASS_FILES = ("classes.txt", "label_names.txt", "class_names.txt", "labels.txt", *_COLOUR_FILES)
_COLOUR_LINES = (
    re.compile(r"(?P<name>[^:]+):(?P<colour> *\d{1,3}(, *\d{1,3}){2}) *(:.*)?"),  # Pascal VOC
    re.compile(r"(?P<colour>(\d{1,3}\s+){3})(?P<name>\S.*)"),  # CamVid
)
_VOC_VOID = (224, 224, 192)


class Classes(tuple[str, ...]):
    """Class names from id 0, the background.

    Attributes:
        colours: each class's (red, green, blue) in the order of the file, if that gives them.
    """

    colours: dict[str, tuple[int, ...]]


def find_classes(*folders: Path) -> Path | None:
    """The first file of class names in these folders, under our name, LabelMe's or CVAT's."""
    return _first_file(folders, _CLASS_FILES)


def read_classes(path: str | Path) -> Classes:
    """A name a line, with the background first; or CVAT's names and colours, in any order."""
    lines = [line.strip() for line in read_text(Path(path)).splitlines()]
    colours = _colours([line for line in lines if line and not line.startswith("#")], path)
    if colours:
        backgrounds = [name for name in colours if name.strip("_").lower() == "background"]
        black = [name for name, colour in colours.items() if not any(colour)]
        background = (backgrounds or black or ["background"])[0]
        lines = [background, *(name for name in colours if name != background)]
    classes = Classes(checked_classes(lines, path))
    classes.colours = colours
    return classes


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
    """``(H, W)`` uint8 ids of ``classes``, and 255 where a pixel is to be ignored.

    The colours of a mask are those of ``classes``, or of a labelmap.txt beside or above it.
    """
    path = Path(path)
    if path.suffix.lower() == ".json":
        return LabelMe(path).labels(classes)
    if path.suffix.lower() == ".xml" or path.parent.name == "SegmentationObject":
        raise SimadaptError(
            f"{path} is no mask of classes; from CVAT, export a Segmentation mask and take the "
            "PNG in SegmentationClass"
        )
    colours = classes.colours if isinstance(classes, Classes) else {}
    if not colours and (legend := _first_file(path.absolute().parents[:2], _COLOUR_FILES)):
        colours = read_classes(legend).colours
    with open_image(path) as image:
        if image.format == "JPEG":
            raise SimadaptError(f"{path} is a JPEG, whose compression alters ids; save it as PNG")
        in_colour = len(image.getbands()) > 1 or (image.mode == "P" and bool(colours))
        ids = np.array(image.convert("RGB") if in_colour else image)
    if ids.ndim == 3:
        if colours:
            return _by_colour(ids, colours, classes, path)
        if (ids != ids[..., :1]).any():
            raise SimadaptError(
                f"{path} holds colours; put CVAT's labelmap.txt beside it, or save class ids as a "
                "grey or palette PNG"
            )
        ids = ids[..., 0]
    strays = ids[((ids >= len(classes)) | (ids < 0)) & (ids != UNLABELLED)]
    if strays.size:
        raise SimadaptError(
            f"{path} holds the id {strays.max()}, but the {len(classes)} classes are "
            f"{', '.join(classes)}"
        )
    if isinstance(classes, Classes) and list(classes.colours) not in ([], list(classes)):
        raise SimadaptError(
            f"{path} holds ids, but the background is not the first of its classes; export the "
            "mask in colour"
        )
    return ids.astype(np.uint8)


def _first_file(folders: Iterable[Path], names: Sequence[str]) -> Path | None:
    paths = (folder / name for folder in folders for name in names)
    return next((path for path in paths if path.is_file()), None)


def _colours(lines: list[str], source: object) -> dict[str, tuple[int, ...]]:
    """Each name's colour, or nothing if these lines are only names."""
    matches = [_COLOUR_LINES[0].fullmatch(x) or _COLOUR_LINES[1].fullmatch(x) for x in lines]
    if not any(matches) and not any(line.rstrip('"').endswith("::") for line in lines):
        return {}
    colours: dict[str, tuple[int, ...]] = {}
    for line, match in zip(lines[: UNLABELLED + 1], matches, strict=False):
        colour = tuple(map(int, re.findall(r"\d+", match["colour"]))) if match else ()
        if not match or max(colour) > 255:
            raise SimadaptError(f"{line!r} in {source} is not `name:red,green,blue::`")
        if (name := match["name"].strip()) in colours or colour in colours.values():
            raise SimadaptError(f"the name or the colour of {name!r} is in {source} twice")
        colours[name] = colour
    return colours


def _by_colour(
    rgb: np.ndarray, colours: dict[str, tuple[int, ...]], classes: Sequence[str], path: Path
) -> np.ndarray:
    names = {colour: name for name, colour in colours.items()}
    ids = {name: number for number, name in enumerate(classes)}
    packed = rgb @ np.array([1 << 16, 1 << 8, 1], np.uint32)
    labels = np.zeros(packed.shape, np.uint8)
    for code in np.unique(packed).tolist():
        colour = tuple(code.to_bytes(3))
        if colour not in names and colour not in (_VOC_VOID, (0, 0, 0)):
            raise SimadaptError(f"{path} holds the colour {colour}, which no class has")
        name = names.get(colour)
        if name is not None and name not in ids and name != "background":
            raise SimadaptError(f"{path} marks {name!r}, but the classes are {', '.join(classes)}")
        is_void = name is None and colour == _VOC_VOID
        labels[packed == code] = UNLABELLED if is_void else ids.get(str(name), 0)
    return labels
