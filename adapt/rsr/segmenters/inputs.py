"""What a network sees of a frame, in training and in use alike."""

import cv2
import numpy as np

from adapt.rsr.camera import Camera, Frame, resize_nearest

_IMAGENET_MEAN, _IMAGENET_STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
_LEVELS = np.arange(256)[:, None, None] / 255
_STANDARDISED = ((_LEVELS - _IMAGENET_MEAN) / _IMAGENET_STD).astype(np.float32)
_FINEST_HEIGHT_M = 0.01


def working_images(
    frame: Frame, camera: Camera | None, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Colour, and height above the support plane, scaled to ``width`` pixels across.

    Heights are NaN where there is no depth, and everywhere if ``camera`` is None.
    """
    height = max(1, round(frame.rgb.shape[0] * width / frame.rgb.shape[1]))
    rgb = cv2.resize(frame.rgb, (width, height), interpolation=cv2.INTER_AREA)
    if camera is None:
        return rgb, np.full((height, width), np.nan, np.float32)
    return rgb, resize_nearest(camera.heights(frame.depth), width, height)


def network_input(rgb: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """``(H, W, 5)`` float32: standardised colour, height, and whether the height is known.

    The inverse hyperbolic sine is linear near the plane and logarithmic above it, so one
    network resolves both the millimetres of a tabletop and the metres of a room.
    """
    known = np.isfinite(heights)
    stretched = np.arcsinh(np.where(known, heights, 0) / _FINEST_HEIGHT_M) / 2
    return cv2.merge([cv2.LUT(rgb, _STANDARDISED), stretched, known.astype(np.float32)])
