"""One picture of the workspace for every method: the same pixel is the same spot of the plane."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from adapt.rsr.camera import Camera, Frame, fill_small_holes
from adapt.rsr.planning import FreeSpace
from adapt.rsr.simulation import Situation
from adapt.rsr.simulation.synthetic import synthetic_images
from adapt.rsr.task import Task

_HEIGHT_SCALES = np.array([1 / 25, 1 / 5, 1], np.float32)


@dataclass(frozen=True, eq=False)
class Canvas:
    """Makes (resolution, resolution, 3) uint8 images with +y up.

    A border surrounds the workspace, since tall things lean out of it in a camera's view.
    """

    task: Task
    resolution: int

    @property
    def bounds(self) -> np.ndarray:
        """The lowest and the highest corner, (2, 2)."""
        low, high = self.task.grid.bounds
        border = (high - low) * self._border / (self.resolution - 2 * self._border)
        return np.array([low - border, high + border])

    def image(self, sense: str, frame: Frame, camera: Camera) -> np.ndarray:
        """What a method sees of a frame. A synthetic world's frames are images already."""
        if sense == "synthetic":
            return frame.rgb
        if sense == "rgb":
            return self._rectified(frame.rgb, camera)
        # Heights at three scales keep both a marker's millimetres and an obstacle's decimetres.
        heights = np.nan_to_num(camera.heights(fill_small_holes(frame.depth)))
        scales = _HEIGHT_SCALES * self.task.obstacle_height_m[1]
        levels = np.tanh(self._rectified(heights, camera)[..., None] / scales)
        return (128 + 127 * levels).astype(np.uint8)

    def synthetic(self, space: FreeSpace, position: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """The synthetic image of an agent at `position` and its `goal`, each (dims,) in metres."""
        border, inner = self._border, self.resolution - 2 * self._border
        # Drawn at twice the size, a disc's shades place it to a fraction of a pixel.
        situation = Situation.single(space, [position], goal)
        large = cv2.merge(list(synthetic_images(situation, 2 * inner, 2 * inner)[0, 0]))
        image = cv2.resize(large, (inner, inner), interpolation=cv2.INTER_AREA)
        return cv2.copyMakeBorder(image, border, border, border, border, cv2.BORDER_CONSTANT)

    @property
    def _border(self) -> int:
        return self.resolution // 12

    def _rectified(self, image: np.ndarray, camera: Camera) -> np.ndarray:
        large = cv2.remap(image, *_sources(self, camera), cv2.INTER_LINEAR)
        return cv2.resize(large, (self.resolution,) * 2, interpolation=cv2.INTER_AREA)


@functools.lru_cache(maxsize=2)
def _sources(canvas: Canvas, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """The camera's column and row for each pixel of a canvas of twice the resolution."""
    (left, bottom), (right, top) = canvas.bounds
    along = (np.arange(2 * canvas.resolution) + 0.5) / (2 * canvas.resolution)
    x, y = np.meshgrid(left + along * (right - left), top - along * (top - bottom))
    u, v = cv2.split(camera.project(np.dstack([x, y, 0 * x])).astype(np.float32))
    return u, v
