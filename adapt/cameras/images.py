"""Colour and depth images. Their size is checked before they are decoded."""

import contextlib
import io
import os
import warnings
from collections.abc import Iterator
from pathlib import Path

import cv2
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
    """``(H, W)`` depth as stored, in a file or in ``content``.

    It is 16-bit in a PNG, TIFF or PGM, floats in a TIFF, PFM or EXR, or either in a ``.npy`` file.
    """
    if content is None and (read := _OWN_READERS.get(Path(source).suffix.lower())):
        return read(source)
    with open_image(source, content) as image:
        if image.format not in ("PNG", "TIFF", "PPM") or not image.mode.startswith(("I", "F")):
            raise SimadaptError(
                f"{source} is a picture ({image.format}, mode {image.mode}), not a measurement: "
                "depth must be a one-channel 16-bit PNG or PGM, or floats in a TIFF, EXR or .npy "
                "file"
            )
        if image.format != "PPM" or image.mode == "F":
            return np.array(image)
        # Pillow would stretch the values, so that the header's maximum became 65535.
        with silenced():
            stored = (
                np.fromfile(source, np.uint8) if content is None else np.frombuffer(content, "B")
            )
            depth = cv2.imdecode(stored, cv2.IMREAD_UNCHANGED)
        if depth is None:
            raise SimadaptError(f"cannot read {source}: it is damaged")
        return depth


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """OpenCV and OpenEXR print their complaints, beside the one line that the user is to see."""
    stderr = os.dup(2)
    with Path(os.devnull).open("w") as null, contextlib.redirect_stdout(null):
        os.dup2(null.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)


def _read_exr(path: str | Path) -> np.ndarray:
    """The channel that is named for depth, or else the only one, or the same in R, G and B."""
    import OpenEXR

    try:
        with Path(path).open("rb") as file, silenced():
            planes = 0
            for part in OpenEXR.File(file, header_only=True).parts:
                low, high = (corner.astype(int) for corner in part.header["dataWindow"])
                check_size(path, *(high - low + 1))
                planes += len(part.header["channels"]) * (high - low + 1).prod()
            if planes > 8 * MAX_PIXELS:
                raise SimadaptError(f"{path} has too many channels; save the depth alone")
            file.seek(0)
            parts = OpenEXR.File(file, separate_channels=True).parts
            channels = {name: c.pixels for part in parts for name, c in part.channels.items()}
    except SimadaptError:
        raise
    except (OSError, RuntimeError, ValueError) as error:
        reason = getattr(error, "strerror", None) or "it is damaged, or no EXR image"
        raise SimadaptError(f"cannot read {path}: {reason}") from error
    if not channels:
        raise SimadaptError(f"cannot read {path}: it is damaged")
    names = [name for name in channels if name.rpartition(".")[2] != "A"] or list(channels)
    names = [name for name in names if name == "Z" or "depth" in name.lower()] or names
    depth = channels[names[0]]
    if not all(np.array_equal(depth, channels[name], equal_nan=True) for name in names[1:]):
        raise SimadaptError(
            f"the channels {', '.join(names)} of {path} differ; depth is one channel, or named Z"
        )
    if depth.dtype == np.float16:  # renderers give the sky the largest value that there is
        return np.where(depth < np.finfo(np.float16).max, depth, np.nan).astype(np.float32)
    return depth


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


_OWN_READERS = {".npy": _read_array, ".exr": _read_exr}
