"""Notice that a camera which should be fixed has moved."""

import cv2
import numpy as np

from adapt.rsr.camera import Frame, resize_nearest

_WIDTH = 160
_FEWEST_CORNERS, _MOST_CORNERS = 8, 48
_LEAST_CORNERNESS = 4e-4
_STILL_PX = 0.6
_STILL_SHARE = 0.25
_SAME_DEPTH = 0.1


class CameraWatch:
    """Follows the corners of the first frame into each later one, by Lucas and Kanade's method.

    A thing that is moved takes a few corners with it, and a camera that is moved takes them all.
    That shows a pan or a slide too, which leave the plane where it was.

    Args:
        moving: (H, W), the pixels of `first` that show the robot.
    """

    def __init__(self, first: Frame, moving: np.ndarray) -> None:
        self._size = _WIDTH, round(_WIDTH * moving.shape[0] / moving.shape[1])
        self._first = self._contrast(first)
        strength = cv2.cornerMinEigenVal(self._first, 5)
        usable = (strength > _LEAST_CORNERNESS) & ~self._near(moving)
        usable[:6] = usable[-6:] = usable[:, :6] = usable[:, -6:] = False
        corners = cv2.goodFeaturesToTrack(
            self._first, _MOST_CORNERS, 1e-3, 10, mask=usable.view(np.uint8), blockSize=5
        )
        self._corners = np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)
        self._pixels = tuple(self._corners.astype(int).T[::-1])
        self._depths = resize_nearest(first.depth, *self._size)[self._pixels]

    def has_moved(self, frame: Frame, moving: np.ndarray) -> bool:
        """Whether few of the corners that nothing now hides are where they were."""
        depths = resize_nearest(frame.depth, *self._size)[self._pixels]
        in_view = np.abs(depths - self._depths) < _SAME_DEPTH * self._depths
        corners = self._corners[in_view & ~self._near(moving)[self._pixels]]
        if len(corners) < _FEWEST_CORNERS:
            return False
        found, _, _ = cv2.calcOpticalFlowPyrLK(
            self._first, self._contrast(frame), corners, None, winSize=(9, 9), maxLevel=1
        )
        still = np.linalg.norm(found.reshape(-1, 2) - corners, axis=-1) < _STILL_PX
        return bool(still.mean() < _STILL_SHARE)

    def _contrast(self, frame: Frame) -> np.ndarray:
        """Each pixel's brightness over that of its surroundings, which the lights do not change."""
        grey = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)
        grey = cv2.GaussianBlur(cv2.resize(grey, self._size), (3, 3), 0)
        return cv2.divide(grey, np.maximum(cv2.blur(grey, (9, 9)), 32), scale=128)

    def _near(self, region: np.ndarray) -> np.ndarray:
        small = resize_nearest(region.view(np.uint8), *self._size)
        return cv2.dilate(small, np.ones((9, 9), np.uint8)).view(bool)
