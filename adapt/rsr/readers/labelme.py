"""LabelMe's annotation files."""

import base64
import math
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from adapt.cameras.images import check_size, open_image, read_rgb
from adapt.documents import numbers, read_document
from adapt.errors import SimadaptError
from adapt.rsr.segmenters import UNLABELLED

IGNORED = "__ignore__"
_BACKGROUND = "_background_"
_MAX_BYTES = 50_000_000
_LINE_PX = 10  # as LabelMe's own export draws lines and points


class LabelMe:
    """One image's shapes. Later shapes cover earlier ones, and the rest is background."""

    def __init__(self, path: Path) -> None:
        self.path, self._content = path, read_document(path, _MAX_BYTES)
        try:
            self._shapes = list(self._content["shapes"])
            self.names = [shape["label"].strip() for shape in self._shapes]
        except (KeyError, TypeError, AttributeError) as error:
            raise SimadaptError(
                f"{path} is no LabelMe file: it needs labelled shapes; export COCO and other "
                "formats as PNG masks"
            ) from error

    def rgb(self) -> np.ndarray:
        """The embedded image, or else the one that the file points to."""
        if embedded := self._content.get("imageData"):
            try:
                content = base64.b64decode(embedded)
            except (ValueError, TypeError) as error:
                raise SimadaptError(f"the imageData of {self.path} is damaged") from error
            return read_rgb(f"the image in {self.path}", content)
        relative = PureWindowsPath(str(self._content.get("imagePath"))).as_posix()
        return read_rgb(self.path.parent / relative)

    def labels(self, classes: Sequence[str]) -> np.ndarray:
        """``(H, W)`` uint8 class ids."""
        stated = [self._content.get(key) for key in ("imageWidth", "imageHeight")]
        size = self.rgb().shape[1::-1] if None in stated else stated
        width, height = map(int, numbers(size, f"the image size in {self.path}", 2))
        check_size(self.path, width, height)
        ids = {IGNORED: UNLABELLED, _BACKGROUND: 0} | {name: i for i, name in enumerate(classes)}
        image = Image.new("L", (width, height))
        for number, (name, shape) in enumerate(zip(self.names, self._shapes, strict=True), 1):
            if name not in ids:
                raise SimadaptError(
                    f"{self.path} has the label {name!r}, but the classes are {', '.join(classes)}"
                )
            if name == classes[0] and name.strip("_").lower() != "background":
                raise SimadaptError(
                    f"{self.path} outlines {name!r}, but the first class is what no shape covers: "
                    "put `background` on the first line of the classes"
                )
            try:
                _draw(image, shape, ids[name])
            except (KeyError, TypeError, ValueError) as error:
                raise SimadaptError(
                    f"cannot draw shape {number} ({name}) of {self.path}: {error}"
                ) from error
        return np.array(image)


def labelme_classes(paths: Iterable[Path]) -> tuple[str, ...]:
    """The background, then every label of these files in alphabetical order."""
    names = {name for path in paths for name in LabelMe(path).names}
    classes = ("background", *sorted(names - {IGNORED, _BACKGROUND, "background"}))
    if len(classes) > UNLABELLED:
        raise SimadaptError(f"the LabelMe files name more than {UNLABELLED} classes")
    return classes


def _draw(image: Image.Image, shape: dict[str, Any], value: int) -> None:
    draw, kind = ImageDraw.Draw(image), shape.get("shape_type") or "polygon"
    points = [(float(x), float(y)) for x, y in shape["points"]]
    if not points or not (np.abs(points) < 1e5).all():
        raise ValueError("its points are missing, or far outside the image")
    if kind in ("polygon", "oriented_rectangle"):
        draw.polygon(points, fill=value, outline=value)
    elif kind == "rectangle":
        draw.rectangle([*np.min(points, axis=0), *np.max(points, axis=0)], fill=value)
    elif kind in ("circle", "point"):
        (x, y), r = points[0], math.dist(*points) if kind == "circle" else _LINE_PX / 2
        draw.ellipse([x - r, y - r, x + r, y + r], fill=value)
    elif kind in ("line", "linestrip"):
        draw.line(points, fill=value, width=_LINE_PX)
    elif kind == "mask":
        with open_image("its mask", base64.b64decode(shape["mask"])) as patch:
            covered = Image.fromarray(np.array(patch.convert("L")) > 0)
        image.paste(value, (int(points[0][0]), int(points[0][1])), covered)
    else:
        raise ValueError(f"the shape type {kind!r} is unknown")
