import cv2
import numpy as np
import pytest

from adapt.rsr.camera import Camera, Frame
from adapt.rsr.perception import Perception
from adapt.rsr.task import Navigation


class Overhead:
    """A camera 4 m over a patterned floor, on which a pixel is 2.5 cm. Things are discs."""

    camera = Camera(
        np.array([[160, 0, 99.5], [0, 160, 79.5], [0, 0, 1]]),
        200,
        160,
        np.array([[1, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 4], [0, 0, 0, 1.0]]),
    )

    def __init__(self):
        self.rng, self.task = np.random.default_rng(0), Navigation(x=[-2, 2], y=[-1.6, 1.6])
        tiles = self.rng.integers(70, 150, (20, 25, 1), np.uint8).repeat(3, axis=2)
        self.floor = cv2.resize(tiles, (200, 160), interpolation=cv2.INTER_NEAREST)
        self.perception = Perception(self.camera, self.task, self.task.grid, 0.025)

    def frame(self, *things, noise_m=0.02):
        """Each thing is (x, y, radius, height) and perhaps a colour. NaN high, it has no depth."""
        rgb, heights = self.floor.copy(), np.zeros((160, 200), np.float32)
        for x, y, radius_m, height_m, *colour in things:
            top = self.camera.back_project(np.full((160, 200), 4 - np.nan_to_num(height_m)))
            disc = np.hypot(top[..., 0] - x, top[..., 1] - y) < radius_m
            heights[disc] = height_m
            rgb[disc] = colour[0] if colour else rgb[disc]
        depth = 4 - heights + noise_m * self.rng.standard_normal(heights.shape, np.float32)
        return Frame(rgb, depth * (self.rng.random(depth.shape) > 0.02))

    def view(self, frame, robot=(9, 9)):
        view = self.perception.view(frame, lambda frame, camera: camera)
        self.perception.backdrop.find_robot(
            view.frame.depth,
            lambda points: np.linalg.norm(points[:, :2] - robot, axis=-1) < 0.21,
            np.zeros(view.frame.depth.shape, bool),
        )
        return view

    def map(self, *things, frames=1, robot=(9, 9), **noise):
        for _ in range(frames):
            frame = self.frame(*things, (*robot, 0.18, 0.4), **noise)
            self.perception.update(self.view(frame, robot), np.empty(0, int))
        return self.perception.memory.blocked

    def at(self, raster, x, y):
        return raster[self.perception.grid.disc(np.array([x, y]), 0.05)].max()


@pytest.fixture
def overhead():
    return Overhead()
