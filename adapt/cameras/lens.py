"""OpenCV's lens models, between pixels and ideal coordinates ``(x / z, y / z)``."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

_UNTIL_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-7)
_CHECK_EVERY_PX = 4
_BATCH = 20_000


@dataclass(frozen=True)
class Lens:
    """The nine entries of the camera matrix, and the distortion coefficients if there are any."""

    entries: tuple[float, ...]
    coefficients: tuple[float, ...]
    fisheye: bool

    @property
    def matrix(self) -> np.ndarray:
        """The camera matrix, ``(3, 3)``."""
        return np.array(self.entries, float).reshape(3, 3)

    def distort(self, ideal: np.ndarray) -> np.ndarray:
        """The pixels of ``(..., 2)`` ideal coordinates."""
        if not self.coefficients or not ideal.size:
            return ideal @ self.matrix[:2, :2].T + self.matrix[:2, 2]
        points = np.insert(ideal.astype(float), 2, 1, axis=-1).reshape(-1, 1, 3)
        project = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
        # OpenCV ignores a matrix's skew, and returns thirty derivatives with every point.
        origin, coefficients = np.zeros(3), np.array(self.coefficients)
        batches = np.array_split(points, 1 + len(points) // _BATCH)
        bent = [project(batch, origin, origin, np.eye(3), coefficients)[0] for batch in batches]
        return (
            np.concatenate(bent).reshape(ideal.shape) @ self.matrix[:2, :2].T + self.matrix[:2, 2]
        )

    def undistort(self, pixels: np.ndarray) -> np.ndarray:
        """The inverse of `distort`, for ``(H, W, 2)`` pixels. It may be wrong in the corners."""
        bent = cv2.transform(pixels, np.linalg.inv(self.matrix)[:2])
        if not self.coefficients:
            return bent
        undistort = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        points, coefficients = bent.reshape(-1, 1, 2), np.array(self.coefficients)
        ideal = undistort(points, np.eye(3), coefficients, criteria=_UNTIL_CONVERGED)
        return ideal.reshape(pixels.shape)


@lru_cache(maxsize=4)
def undistorted(lens: Lens, width: int, height: int) -> np.ndarray:
    """Every pixel's ideal coordinates, ``(H, W, 2)``. They are slow to find, and so are kept.

    A calibration often has no inverse in the corners, where OpenCV gives a wrong answer and no
    sign of it. Those pixels are NaN.
    """
    pixels = np.dstack(np.meshgrid(*(np.arange(n, dtype=np.float32) for n in (width, height))))
    ideal = lens.undistort(pixels)
    if not lens.coefficients:
        return ideal
    sample = np.s_[::_CHECK_EVERY_PX, ::_CHECK_EVERY_PX]
    wrong = ~(np.abs(lens.distort(ideal[sample]) - pixels[sample]).max(axis=-1) < 0.5)
    near_wrong = cv2.dilate(wrong.view(np.uint8), np.ones((3, 3), np.uint8))
    ideal[cv2.resize(near_wrong, (width, height), interpolation=cv2.INTER_NEAREST) > 0] = np.nan
    return ideal
