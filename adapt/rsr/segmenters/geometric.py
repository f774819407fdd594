"""Segmentation without labels: what stands on the support plane is an obstacle."""

from dataclasses import dataclass

import cv2
import numpy as np

from adapt.rsr.camera import Camera, Frame, resize_nearest

_ON_PLANE = 0.01
"""Pixels this near the plane, per metre of depth, are used to measure its noise and warp."""
_LEAST_NOISE = 3e-4
_SURE_SIGMAS, _LIKELY_SIGMAS, _SUNKEN_SIGMAS = 6.0, 3.0, 3.0
_WARP_WIDTH, _WARP_BLUR_PX = 80, 5


@dataclass(frozen=True)
class StandingSegmenter:
    """A segmenter that needs no training. Things lower than ``min_height_m`` are background."""

    min_height_m: float = 0.01
    classes: tuple[str, ...] = ("background", "obstacle")

    def __call__(self, frame: Frame, camera: Camera) -> np.ndarray:
        """1 where a pixel is on something that rises from z = 0, else 0.

        The thresholds follow the noise that the plane itself shows. Whatever is surely above
        the plane is grown down its sides, as far as it is likely to be, as in Canny's detector.
        """
        heights = camera.heights(frame.depth)
        sigmas, smoothed = _significance(heights, frame.depth)
        sure = np.fmax(sigmas, smoothed) > _SURE_SIGMAS
        mask = _without_specks((sure & (heights > self.min_height_m)).view(np.uint8))
        return _with_inner_floors(mask | (with_rim(mask) & (sigmas > _LIKELY_SIGMAS)), sigmas)


def without_support(depth: np.ndarray, camera: Camera) -> np.ndarray:
    """The pixels, (H, W) bool, whose depth is missing or below z = 0, as on glass.

    Single pixels are left out, since a sensor drops some everywhere.
    """
    _, smoothed = _significance(camera.heights(depth), depth)
    doubtful = ~(smoothed > -_SUNKEN_SIGMAS)
    return with_rim(cv2.erode(doubtful.view(np.uint8), np.ones((3, 3), np.uint8)))


def with_rim(region: np.ndarray) -> np.ndarray:
    """An (H, W) region grown by the uncertainty of an outline, three pixels in 640."""
    size = 2 * max(1, round(region.shape[1] / 213)) + 1
    return cv2.dilate(region.view(np.uint8), np.ones((size, size), np.uint8)) > 0


def _significance(heights: np.ndarray, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Single pixels find what is thin, and their local median what is low under much noise."""
    relative = heights / np.where(depth > 0, depth, np.nan)
    median = np.where(np.isnan(relative), np.nan, cv2.medianBlur(np.nan_to_num(relative), 5))
    return _in_sigmas(relative), _in_sigmas(median)


def _in_sigmas(relative: np.ndarray) -> np.ndarray:
    """Height over depth, less the slow warp that sensors give a plane, in units of its noise."""
    rows, columns = relative.shape
    coarse = resize_nearest(relative, _WARP_WIDTH, max(1, _WARP_WIDTH * rows // columns))
    flat = np.abs(coarse) < _ON_PLANE
    if not flat.any():
        return relative / _LEAST_NOISE
    flat &= np.abs(coarse) < 3 * _spread(coarse[flat])
    total, weight = (
        cv2.GaussianBlur(image.astype(np.float32), (0, 0), _WARP_BLUR_PX)
        for image in (np.where(flat, coarse, 0), flat)
    )
    warp = total / (weight + 0.02)
    return (relative - cv2.resize(warp, (columns, rows))) / _spread((coarse - warp)[flat])


def _spread(values: np.ndarray) -> float:
    """The standard deviation, from the median absolute value."""
    return max(1.4826 * float(np.median(np.abs(values))), _LEAST_NOISE)


def _without_specks(mask: np.ndarray) -> np.ndarray:
    count, patches = cv2.connectedComponents(mask)
    large = np.bincount(patches.ravel(), minlength=count) > mask.size / 20_000
    return mask & large[patches.view(np.int32)]


def _with_inner_floors(mask: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
    """Fill the holes that are raised on average, as the bottom of a bowl is.

    Bare table that objects surround is not raised, and stays background.
    """
    count, holes = cv2.connectedComponents(1 - mask, connectivity=4)
    measured = np.isfinite(sigmas)
    pixels = np.bincount(holes[measured], minlength=count)
    raised = np.bincount(holes[measured], sigmas[measured], minlength=count) >= 1.5 * pixels
    raised[np.concatenate([holes[0], holes[-1], holes[:, 0], holes[:, -1]])] = False
    return mask | (raised[holes] & measured)
