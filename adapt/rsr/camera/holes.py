"""Holes in a depth image."""

import cv2
import numpy as np

from adapt.cameras.camera import measured


def fill_small_holes(depth: np.ndarray) -> np.ndarray:
    """A pixel without depth takes the nearest of its neighbours, which errs towards blocking."""
    far = np.nan_to_num(measured(depth), nan=1e9, copy=False)
    filled = np.where(far < 1e9, far, cv2.erode(far, np.ones((3, 3), np.uint8)))
    return np.where(filled < 1e9, filled, np.float32(0))
