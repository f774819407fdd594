"""Round things that move before a still camera. Nothing is trained, and no colour is assumed.

A thing moves where an image differs from two others, taken a little before and after it. That is
found in small copies. Its centre is then measured at full size, as the centroid of how much of each
pixel it covers, which neither blur nor what lies behind it shifts.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from adapt.cameras.footage import Footage, Images
from adapt.cameras.images import check_same_size
from adapt.throwing.measuring.sightings import Pixels

_APART_S = 0.12  # even at the top of a vertical toss, a ball falls 70 mm in that time
_SMALL_SIDE = 300
_FAINTEST = 10  # grey levels
_MOST_BLOBS = 8
_EDGE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
_WIDEST, _MOST_OBLONG = 0.25, 9  # of the image's shorter side; blur draws a ball out


@dataclass(frozen=True, eq=False)
class _Image:
    number: int
    time_s: float
    full: np.ndarray
    small: np.ndarray


def moving_things(footage: Footage) -> Pixels:
    """All that may be a ball."""
    found, shown = [], np.zeros((1, 1, 3), np.uint8)
    for image, first, second in _with_neighbours(_reduced(footage.images)):
        blobs = [_measured(image, first, second, *blob) for blob in _blobs(image, first, second)]
        found += [[image.time_s, image.number, *blob] for blob in blobs if blob]
        shown = image.full
    table, camera = np.reshape(found, (-1, 9)), footage.camera
    ideal = camera.ideal(table[:, 2:4]) * camera.matrix[0, 0]
    seen = Pixels(
        times=table[:, 0],
        values=ideal,
        pixels=table[:, 2:4],
        frames=table[:, 1].astype(int),
        radii=table[:, 4],
        contrasts=table[:, 5],
        colours=table[:, 6:],
        camera=camera,
        scene=shown[..., ::-1] if footage.from_video else shown,
        counted=footage.from_video,
    )
    return seen[np.isfinite(ideal[:, 0])]


def _reduced(images: Images) -> Iterator[_Image]:
    """Each with a small copy. One that repeats the last, as for a dropped frame, is left out."""
    last = None
    for number, (time_s, full) in enumerate(images):
        small = full
        while min(small.shape[:2]) > _SMALL_SIDE:
            height, width = (side // 2 for side in small.shape[:2])
            small = cv2.resize(
                small[: 2 * height, : 2 * width], (width, height), None, 0, 0, cv2.INTER_AREA
            )
        if last:
            check_same_size(f"frame {number}", full, "the one before", last.full)
            same = cv2.norm(small, last.small, cv2.NORM_INF) < _FAINTEST
            if time_s <= last.time_s or (same and time_s - last.time_s < _APART_S):
                continue
        yield (last := _Image(number, time_s, full, small))


def _with_neighbours(images: Iterator[_Image]) -> Iterator[tuple[_Image, _Image, _Image]]:
    """Each image, with one from before it and one from after; at either end, both from one side."""
    held, waiting = deque[_Image](), deque[_Image]()

    def three(image: _Image) -> Iterator[tuple[_Image, _Image, _Image]]:
        chosen = [image]
        for other in sorted(held, key=lambda other: abs(other.time_s - image.time_s)):
            if all(abs(other.time_s - one.time_s) >= _APART_S for one in chosen):
                chosen.append(other)
        # In a clip too short for that, its ends will have to do.
        chosen += [one for one in (held[0], held[-1], held[len(held) // 2]) if one not in chosen]
        if len(chosen) >= 3:
            yield chosen[0], chosen[1], chosen[2]

    for image in images:
        held.append(image)
        waiting.append(image)
        while waiting and image.time_s >= max(
            waiting[0].time_s + _APART_S, held[0].time_s + 3.3 * _APART_S
        ):
            yield from three(waiting.popleft())
        while len(held) > 3 and held[1].time_s < image.time_s - 3.4 * _APART_S:
            held.popleft()
    for image in waiting:
        yield from three(image)


def _blobs(image: _Image, first: _Image, second: _Image) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each, its corner (2,) and its size (2,) in the small image."""
    change = cv2.min(*(_difference(image.small, other.small) for other in (first, second)))
    # Noise, or light that flickers, changes the whole image.
    level = max(_FAINTEST, 4 * cv2.mean(cv2.min(change, 12))[0] + 4)
    mask = cv2.compare(change, level, cv2.CMP_GT)
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    boxes = []
    for outline in sorted(outlines, key=len)[-8 * _MOST_BLOBS :]:
        x, y, width, height = cv2.boundingRect(outline)
        inside = x > 0 < y and x + width < mask.shape[1] and y + height < mask.shape[0]
        if inside and max(width, height) < _WIDEST * min(mask.shape):
            boxes.append((int(change[y : y + height, x : x + width].max()), x, y, width, height))
    for peak, x, y, width, height in sorted(boxes, reverse=True)[:_MOST_BLOBS]:
        if peak > 1.4 * level:
            yield np.array([x, y]), np.array([width, height])


def _difference(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(H, W) the largest among the channels."""
    a, b, c = cv2.split(cv2.absdiff(first, second))
    return cv2.max(cv2.max(a, b), c)


def _measured(
    image: _Image, first: _Image, second: _Image, corner: np.ndarray, size: np.ndarray
) -> list[float] | None:
    """A blob's pixel (2), radius, contrast and colour (3), if it has a ball's shape."""
    factor = image.full.shape[0] // image.small.shape[0]
    margin = factor + 2 + min(size) * factor // 4
    (left, top), (right, bottom) = (
        (corner * factor - margin).clip(0),
        (corner + size) * factor + margin,
    )
    now, a, b = (
        one.full[top:bottom, left:right].astype(np.float32) for one in (image, first, second)
    )
    # Where the two differ, something else moved there, and the nearer one shows the background.
    to_a, to_b, between = (_lengths(cv2.blur(x, (3, 3))) for x in (now - a, now - b, a - b))
    change = np.minimum(to_a, to_b)
    _, peak, _, (x, y) = cv2.minMaxLoc(change)
    behind = np.where(
        (between < peak / 4)[..., None], (a + b) / 2, np.where((to_a < to_b)[..., None], a, b)
    )
    if peak < _FAINTEST:
        return None
    faintest = max(0.12 * peak, 0.9 * _FAINTEST)
    labels = cv2.connectedComponents((change > faintest).view(np.uint8))[1]
    own = labels == labels[y, x]
    core = own & (change > 0.6 * peak)
    # An edge lies where half of the contrast just inside it is reached, be that lit or shaded.
    contrast = _lengths(now - behind)
    inside = cv2.dilate(cv2.GaussianBlur(contrast, (3, 3), 0.6) * own, _EDGE)
    cover = contrast / np.maximum(inside, 2 * faintest) * cv2.dilate(own.view(np.uint8), None)
    shape = cv2.moments((cover - 0.25).clip(0, 0.5))
    colour = now[core].mean(0)
    if shape["m00"] < 1:
        return None
    spread = np.array([[shape["mu20"], shape["mu11"]], [shape["mu11"], shape["mu02"]]])
    radius, length = 2 * np.sqrt(np.linalg.eigvalsh(spread / shape["m00"]).clip(0.1))
    if length > _MOST_OBLONG * radius:
        return None
    u, v = left + shape["m10"] / shape["m00"], top + shape["m01"] / shape["m00"]
    return [u, v, radius, float(change[core].mean()), *colour]


def _lengths(colours: np.ndarray) -> np.ndarray:
    return np.sqrt(cv2.transform(colours * colours, np.ones((1, 3), np.float32)))
