"""Colour and depth images. Their size is checked before they are decoded."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from adapt.errors import SimadaptError

MAX_PIXELS = 4096 * 4096
_MOST_OBLONG = 10


def check_size(source: object, width: int, height: int) -> None:
    """Refuse an image that is empty or past the limit."""
    if min(width, height) < 1 or width * height > MAX_PIXELS:
        raise SimadaptError(
            f"{source} is {width} x {height} pixels; the limit is {MAX_PIXELS:,} (4096 x 4096)"
        )


def check_same_size(source: object, image: np.ndarray, other: object, model: np.ndarray) -> None:
    """Refuse two images that cannot be of one view."""
    if image.shape[:2] != model.shape[:2]:
        a, b = (f"{x.shape[1]} x {x.shape[0]}" for x in (image, model))
        raise SimadaptError(f"{source} is {a} but {other} is {b}; they must match pixel for pixel")


@contextlib.contextmanager
def open_image(source: str | Path, content: bytes | None = None) -> Iterator[Image.Image]:
    """The image in a file, or in ``content``, which ``source`` then only names."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of large images, and of odd metadata
            with Image.open(source if content is None else io.BytesIO(content)) as image:
                check_size(source, *image.size)
                yield image
    except Image.DecompressionBombError as error:
        raise SimadaptError(f"{source} is past the limit of {MAX_PIXELS:,} pixels") from error
    except SimadaptError:
        raise
    except (OSError, SyntaxError, ValueError) as error:
        reason = getattr(error, "strerror", None) or f"it is damaged, or no image ({error})"
        raise SimadaptError(f"cannot read {source}: {reason}") from error


def read_rgb(source: str | Path, content: bytes | None = None) -> np.ndarray:
    """``(H, W, 3)`` uint8, the way up that a viewer shows it."""
    with open_image(source, content) as image:
        if image.mode.startswith(("I", "F")):
            raise SimadaptError(f"{source} looks like depth, where a colour image is needed")
        if max(image.size) > _MOST_OBLONG * min(image.size):
            raise SimadaptError(
                f"{source} is {image.width} x {image.height}, too oblong for a camera's"
            )
        return np.array(ImageOps.exif_transpose(image).convert("RGB"))


def read_raw_depth(source: str | Path, content: bytes | None = None) -> np.ndarray:
    """``(H, W)`` depth as stored: in a 16-bit PNG, a 16-bit or float TIFF, or a .npy file."""
    if content is None and Path(source).suffix.lower() == ".npy":
        return _read_array(source)
    with open_image(source, content) as image:
        if image.format not in ("PNG", "TIFF") or not image.mode.startswith(("I", "F")):
            raise SimadaptError(
                f"{source} is a picture ({image.format}, mode {image.mode}), not a measurement: "
                "depth must be a one-channel 16-bit PNG, or floats in a TIFF or .npy file"
            )
        return np.array(image)


def _read_array(path: str | Path) -> np.ndarray:
    try:
        array = np.lib.format.open_memmap(path, mode="r").squeeze()
    except (ValueError, EOFError) as error:
        raise SimadaptError(f"{path} is damaged, or no .npy file of numbers: {error}") from error
    if array.ndim != 2 or array.dtype.kind not in "uif" or array.itemsize < 2:
        raise SimadaptError(
            f"{path} holds {array.dtype} of shape {array.shape}; depth is (height, width), "
            "of floats or 16-bit integers"
        )
    check_size(path, array.shape[1], array.shape[0])
    return np.array(array, order="C")
