"""An RGB-D frame, from colour, depth and a calibration."""

import math

import cv2
import numpy as np

from adapt.cameras.camera import Camera, Frame, measured
from adapt.cameras.depth import SensorConfig, to_metres
from adapt.cameras.images import check_same_size
from adapt.cameras.intrinsics import Intrinsics
from adapt.errors import SimadaptError

_MOST_UPSAMPLING = 16
_EMPTY = 1e9
_EDGE = 0.025  # neighbours whose depths differ by this share may be of two surfaces


def assemble_frame(
    colour: np.ndarray,
    raw_depth: np.ndarray,
    intrinsics: Intrinsics,
    sensor: SensorConfig,
    sources: tuple[object, object],
    time_s: float = 0.0,
    depth_camera: Camera | None = None,
) -> tuple[Frame, Camera]:
    """A frame in metres and its camera, if the images and the calibration belong together.

    Args:
        colour: ``(H, W, 3)`` uint8.
        raw_depth: ``(h, w)`` as it was stored.
        intrinsics: the colour camera's.
        sensor: the user's word on the depth's unit.
        sources: name the two images in messages.
        time_s: when the frame was taken.
        depth_camera: for depth that is not registered yet, its camera, posed in the colour's frame.
    """
    if depth_camera is None:
        check_same_size(sources[1], raw_depth, sources[0], colour)
    camera = intrinsics.camera(colour.shape[1], colour.shape[0])
    depth = to_metres(raw_depth, sensor.scale(raw_depth, intrinsics.depth_scale, sources[1]))
    if depth_camera is not None:
        depth = register_depth(depth, depth_camera, camera)
        if np.isnan(depth).all():
            raise SimadaptError(
                f"nothing that {sources[1]} measures is in the view of {sources[0]}"
            )
    return Frame(colour, depth, time_s), camera


def register_depth(depth: np.ndarray, source: Camera, target: Camera) -> np.ndarray:
    """The depth that ``target`` would have measured, ``(H, W)``, from that of ``source``.

    Both cameras are posed in one frame. What only ``target`` can see is NaN, and so is every
    hole of the source. Planes stay planes, and nothing is interpolated across an edge.
    """
    z = _nearest_surface(depth, source, target)
    # Slide each of the target's pixels along its ray, onto the surface that the source measured.
    seen = target.placed(np.linalg.inv(source.camera_to_robot) @ target.camera_to_robot)
    upright, surface = source.placed(np.eye(4)), _Surface(depth)
    for _ in range(3):
        there = surface.depth(upright.project(seen.back_project(z)))
        before, z = z, measured((there - seen.position[2]) / seen.rays[..., 2])
    # In the source's shadows, a pixel jumps between the thing in front and the one behind.
    return np.where(np.abs(z - before) < 0.02 * z, z, np.float32(np.nan))


class _Surface:
    """A depth image between its pixels. It works on inverse depth, which is linear on a plane."""

    def __init__(self, depth: np.ndarray) -> None:
        self._inverse = inverse = 1 / measured(depth)
        filled, square = np.nan_to_num(inverse), np.ones((2, 2), np.uint8)
        spread = cv2.morphologyEx(filled, cv2.MORPH_GRADIENT, square, anchor=(0, 0))
        self._joined = np.float32(1) * (spread < _EDGE * filled)
        # Beside an edge, the gentler of a pixel's two slopes is that of its own surface.
        slopes = []
        for axis in (1, 0):
            left = np.diff(inverse, axis=axis, prepend=np.float32(np.nan))
            right = np.diff(inverse, axis=axis, append=np.float32(np.nan))
            gentler = np.where(np.isnan(right) | (np.abs(left) < np.abs(right)), left, right)
            slopes.append(np.where(np.abs(gentler) < 2 * _EDGE * inverse, gentler, np.float32(0)))
        self._slopes = np.dstack(slopes)

    def depth(self, pixels: np.ndarray) -> np.ndarray:
        """The depth at ``(H, W, 2)`` pixels: interpolated, or at an edge extended from one side."""
        pixels = np.nan_to_num(pixels, nan=-9).astype(np.float32)
        nearest = np.round(pixels)
        rise = _sample(self._slopes, nearest) * (pixels - nearest)
        extended = _sample(self._inverse, nearest) + rise[..., 0] + rise[..., 1]
        between = _sample(self._inverse, pixels, cv2.INTER_LINEAR)
        joined = (_sample(self._joined, np.floor(pixels)) == 1) & np.isfinite(between)
        return 1 / np.where(joined, between, extended)


def _sample(image: np.ndarray, pixels: np.ndarray, method: int = cv2.INTER_NEAREST) -> np.ndarray:
    outside = (math.nan,) * 4
    return cv2.remap(image, pixels, None, method, borderValue=outside)


def _nearest_surface(depth: np.ndarray, source: Camera, target: Camera) -> np.ndarray:
    """A z-buffer of the source's points, with the gaps between them filled from their nearest."""
    points = source.back_project(depth)
    index, visible = target.pixel_indices(points)
    nearest = np.full((target.height, target.width), _EMPTY, np.float32)
    np.minimum.at(nearest.reshape(-1), index[visible], target.depths(points[visible]))
    gap = math.ceil(min(target.matrix[0, 0] / source.matrix[0, 0], _MOST_UPSAMPLING))
    kernel = np.ones((max(gap | 1, 3),) * 2, np.uint8)
    filled = cv2.erode(nearest, kernel)
    # At the image's border, the nearest point may have fallen outside.
    filled = np.where(filled < _EMPTY, filled, cv2.erode(filled, kernel))
    return np.where(filled < _EMPTY, filled, np.float32(np.nan))
