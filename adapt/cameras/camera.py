"""A calibrated camera and its frames, and the map between pixels and points.

The camera's frame is OpenCV's optical one: x right, y down, z forward. Pixel ``(u, v)`` is
(column, row), with the centre of the first pixel at ``(0, 0)``. Depth is z, not range.
"""

from copy import replace
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from adapt.cameras.lens import Lens, undistorted


@dataclass(frozen=True, eq=False)
class Frame:
    """A colour image and the depth image that is registered to it.

    Attributes:
        rgb: ``(H, W, 3)`` uint8.
        depth: ``(H, W)`` float32 in metres; 0 or NaN where the sensor measured nothing.
        time_s: when the frame was taken, on the robot's clock.
    """

    rgb: np.ndarray
    depth: np.ndarray
    time_s: float = 0.0

    def resized(self, width: int, height: int) -> Frame:
        """Resample the frame. Depth is never averaged, which would invent points in mid-air."""
        rgb = cv2.resize(self.rgb, (width, height), interpolation=cv2.INTER_AREA)
        return Frame(rgb, resize_nearest(self.depth, width, height), self.time_s)


def resize_nearest(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resample a mask or a depth image, taking the pixel nearest to each new centre."""
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)


@dataclass(frozen=True, eq=False)
class Camera:
    """Intrinsics, lens distortion and pose.

    Attributes:
        matrix: ``(3, 3)`` intrinsics, for images of ``width`` by ``height`` pixels.
        camera_to_robot: ``(4, 4)`` pose of the optical frame in the robot's frame.
        distortion: OpenCV's coefficients ``(k1, k2, p1, p2[, k3, ...])``, or None.
        fisheye: whether ``distortion`` is instead the equidistant model's ``(k1, ..., k4)``.
    """

    matrix: np.ndarray
    width: int
    height: int
    camera_to_robot: np.ndarray = field(default_factory=lambda: np.eye(4))
    distortion: np.ndarray | None = None
    fisheye: bool = False

    @property
    def position(self) -> np.ndarray:
        """The optical centre in the robot's frame, ``(3,)``."""
        return self.camera_to_robot[:3, 3]

    @cached_property
    def rays(self) -> np.ndarray:
        """``R M^-1 (u, v, 1)`` for every pixel, ``(H, W, 3)``: its point per metre of depth."""
        ideal = undistorted(self._lens, self.width, self.height)
        return cv2.transform(ideal, self.camera_to_robot[:3, :3])

    @property
    def _lens(self) -> Lens:
        coefficients = () if self.distortion is None else tuple(self.distortion.flat)
        return Lens(tuple(self.matrix.flat), coefficients, self.fisheye)

    def back_project(self, depth: np.ndarray) -> np.ndarray:
        """Equation 5, ``p = R z M^-1 (u, v, 1) + T``: ``(H, W, 3)`` points, NaN without depth."""
        z = measured(depth)
        points = cv2.multiply(self.rays, cv2.merge([z, z, z]))
        return cv2.transform(points, np.column_stack([np.eye(3), self.position]))

    def heights(self, depth: np.ndarray) -> np.ndarray:
        """The z of :meth:`back_project` alone, ``(H, W)``."""
        return self.rays[..., 2] * measured(depth) + np.float32(self.position[2])

    def depths(self, points: np.ndarray) -> np.ndarray:
        """The depth at which the camera would see each of ``(..., 3)`` points."""
        return (np.asarray(points) - self.position) @ self.camera_to_robot[:3, 2]

    def project(self, points: np.ndarray) -> np.ndarray:
        """Pixels ``(..., 2)`` of points ``(..., 3)``; NaN for those that the lens cannot see."""
        local = (np.asarray(points, dtype=float) - self.position) @ self.camera_to_robot[:3, :3]
        ideal = local[..., :2] / np.where(local[..., 2:] > 0, local[..., 2:], np.nan)
        if self.distortion is not None:
            # A lens polynomial folds back outside the field of view, into the image.
            in_view = undistorted(self._lens, self.width, self.height)[::4, ::4]
            widest = np.nanmax(np.linalg.norm(in_view, axis=-1), initial=0)
            ideal[np.linalg.norm(ideal, axis=-1) > 1.05 * widest] = np.nan
        return self._lens.distort(ideal)

    def ideal(self, pixels: np.ndarray) -> np.ndarray:
        """``(x / z, y / z)`` of a few pixels ``(N, 2)``; NaN where the lens has no inverse."""
        if not len(pixels):
            return np.empty((0, 2))
        ideal = self._lens.undistort(np.asarray(pixels, float)[None])[0]
        right = np.abs(self._lens.distort(ideal) - pixels).max(axis=1, keepdims=True) < 0.5
        return np.where(right, ideal, np.nan)

    def pixels(self, ideal: np.ndarray) -> np.ndarray:
        """The inverse of :meth:`ideal`, for directions that are known to be in view."""
        return self._lens.distort(ideal)

    def pixel_indices(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's pixel in a flattened image, and whether it is in view; if not, pixel 0."""
        u, v = np.moveaxis(np.round(self.project(points)), -1, 0)
        visible = (u >= 0) & (u < self.width) & (v >= 0) & (v < self.height)
        return np.where(visible, v * self.width + u, 0).astype(np.intp), visible

    def resized(self, width: int, height: int) -> Camera:
        """The camera of :meth:`Frame.resized`."""
        x, y = width / self.width, height / self.height
        scaling = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
        return replace(self, matrix=scaling @ self.matrix, width=width, height=height)

    def placed(self, camera_to_robot: np.ndarray) -> Camera:
        """The same optics at another pose."""
        return replace(self, camera_to_robot=camera_to_robot)


def measured(depth: np.ndarray) -> np.ndarray:
    """Depth ``(H, W)`` as float32, with NaN for every way of saying that nothing was measured."""
    return np.where((depth > 0) & (depth < np.inf), depth, np.nan).astype(np.float32, copy=False)
