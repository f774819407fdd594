"""Draw classes and captions on camera images, and save them."""

import io
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from adapt.storage import write_atomically

Colour = tuple[int, int, int]

OBSTACLE, AGENT, TARGET = (40, 90, 255), (255, 40, 40), (20, 200, 60)
WHITE, GREY = (255, 255, 255), (150, 150, 150)
_OTHERS = [(255, 160, 0), (190, 70, 230), (0, 205, 215), (240, 110, 170), (200, 200, 30)]
CLASS_COLOURS = np.array(
    [(0, 0, 0), OBSTACLE, AGENT, TARGET, *(_OTHERS * 51)[:251], GREY], dtype=np.uint8
)
"""A colour for each class id, ``(256, 3)``."""

_FONT, _LINE_PX = cv2.FONT_HERSHEY_SIMPLEX, 24


def tint(rgb: np.ndarray, mask: np.ndarray, colours: np.ndarray = CLASS_COLOURS) -> np.ndarray:
    """The image with each class but the background washed, and outlined, in its colour."""
    painted = cv2.LUT(cv2.merge([mask] * 3), colours[:, None])
    washed = cv2.addWeighted(rgb, 0.6, painted, 0.4, 0)
    edges = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return cv2.copyTo(cv2.copyTo(painted, edges, washed), mask, rgb.copy())


def captioned(image: np.ndarray, *lines: Sequence[tuple[str, Colour]]) -> np.ndarray:
    """The image over lines of coloured phrases, which wrap at its width."""
    placed, y = [], 0
    for phrases in lines:
        x, y = 8, y + _LINE_PX
        for text, colour in phrases:
            text = "".join(c if c.isprintable() else " " for c in text[:120])
            width = cv2.getTextSize(text, _FONT, 0.5, 1)[0][0]
            if x > 8 and x + width > image.shape[1]:
                x, y = 8, y + _LINE_PX
            placed.append((text, (x, y - 6), colour))
            x += width + 16
    strip = np.full((y + 4, image.shape[1], 3), 24, np.uint8)
    for text, corner, colour in placed:
        cv2.putText(strip, text, corner, _FONT, 0.5, tuple(map(int, colour)), 1, cv2.LINE_AA)
    return np.vstack([image, strip])


def label(image: np.ndarray, text: str, corner: tuple[int, int]) -> None:
    """Write on the image, over a dark box that is moved in from the top and the right edge."""
    (width, height), _ = cv2.getTextSize(text, _FONT, 0.5, 1)
    x, y = min(corner[0], image.shape[1] - width - 2), max(corner[1], height + 1)
    cv2.rectangle(image, (x - 2, y - height - 1), (x + width + 2, y + 3), (24, 24, 24), -1)
    cv2.putText(image, text, (x, y), _FONT, 0.5, WHITE, 1, cv2.LINE_AA)


def side_by_side(images: Sequence[np.ndarray]) -> np.ndarray:
    """Images in a row, padded below to one height."""
    rows = max(len(image) for image in images)
    padding = [((0, rows - len(image)), (0, 4), (0, 0)) for image in images]
    return np.hstack(
        [np.pad(i, p, constant_values=24) for i, p in zip(images, padding, strict=True)]
    )


def save_png(path: Path, image: np.ndarray) -> None:
    """Save RGB, or class ids as grey levels."""
    content = io.BytesIO()
    Image.fromarray(image).save(content, "PNG", compress_level=2)
    write_atomically(path, content.getvalue())
