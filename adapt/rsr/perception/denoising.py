"""Clean a depth image of what belongs to no surface, and of noise."""

import cv2
import numpy as np

_LOG_UNITS = 1000
_STEP = 0.03
_SPECKLE_FRACTION = 5e-5
_FARTHEST_MEDIANS = 5


def despeckle(depth: np.ndarray) -> np.ndarray:
    """Depth with NaN for far outliers, and for small islands that a jump sets apart.

    Islands are found in log depth, so a jump is 3% at any distance. Unlike a median filter,
    this keeps a cable or a chair leg that is one pixel wide.

    `depth` and the result are (H, W) float32, in metres.
    """
    valid = depth > 0
    if not valid.any():
        return np.full_like(depth, np.nan)
    valid &= depth < _FARTHEST_MEDIANS * np.median(depth[valid][::7])
    gone = np.iinfo(np.int16).min
    levels = np.where(valid, np.log(np.maximum(depth, 1e-3)) * _LOG_UNITS, gone).astype(np.int16)
    size = max(2, round(_SPECKLE_FRACTION * depth.size))
    kept, _ = cv2.filterSpeckles(levels, gone, size, _STEP * _LOG_UNITS)
    return np.where(kept != gone, depth, np.float32(np.nan))


def smooth(depth: np.ndarray) -> np.ndarray:
    """A 5 x 5 median, except across a jump. An obstacle's top is a maximum, which noise lifts."""
    median = cv2.medianBlur(np.nan_to_num(depth), 5)
    return np.where(np.abs(median - depth) < _STEP * depth, median, depth)
