"""A fixed RGB-D camera with noise, holes, and a calibration that is slightly wrong."""

import os
from dataclasses import dataclass
from functools import cached_property

import cv2
import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from adapt.rendering import make_renderer
from adapt.rsr.camera import Camera, Frame
from adapt.rsr.worlds.config import CameraConfig
from adapt.rsr.worlds.props import numbers

_STILL = 2e-5  # metres or radians: far less than a pixel


@dataclass(frozen=True)
class Mount:
    """Where the camera truly is, what it looks at, and its vertical field of view."""

    position: tuple[float, float, float]
    looks_at: tuple[float, float, float]
    field_of_view_deg: float

    @property
    def camera_to_robot(self) -> np.ndarray:
        """The true pose of the optical frame, (4, 4)."""
        forward = _unit(np.subtract(self.looks_at, self.position))
        right = _unit(np.cross(forward, (0, 0, 1) if forward[:2].any() else (0, 1, 0)))
        pose = np.eye(4)
        pose[:3] = np.column_stack([right, np.cross(forward, right), forward, self.position])
        return pose

    def mjcf(self) -> str:
        """The camera as an MJCF element."""
        right, down = self.camera_to_robot[:3, :2].T
        return (
            f'<camera pos="{numbers(self.position)}" xyaxes="{numbers([*right, *-down])}" '
            f'fovy="{self.field_of_view_deg}"/>'
        )

    def camera(self, width: int, height: int) -> Camera:
        """The true calibration, for images of this many pixels."""
        focal = height / 2 / np.tan(np.radians(self.field_of_view_deg) / 2)
        matrix = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
        return Camera(matrix, width, height, self.camera_to_robot)


def displaced(
    pose: np.ndarray, distance_m: float, angle_rad: float, rng: np.random.Generator
) -> np.ndarray:
    """A (4, 4) pose, turned and shifted by exactly this much, in random directions."""
    pose = pose.copy()
    turn = Rotation.from_rotvec(angle_rad * _unit(rng.normal(size=3)))
    pose[:3, :3] = turn.as_matrix() @ pose[:3, :3]
    pose[:3, 3] += distance_m * _unit(rng.normal(size=3))
    return pose


class Sensor:
    """Draws any model that declares the same assets as `assets`, whose textures it keeps.

    Making a renderer takes as long as a whole episode, so one serves them all.
    """

    def __init__(
        self, assets: mujoco.MjModel, config: CameraConfig, rng: np.random.Generator
    ) -> None:
        self._assets, self._config, shape = assets, config, (config.height, config.width)
        # Each frame shifts these by a random amount, at a tenth of the cost of drawing anew.
        self._noise = (
            rng.standard_normal(shape, np.float32),
            rng.random(shape, np.float32),
            rng.integers(0, 9, (*shape, 3), np.uint8),
        )
        self._model: mujoco.MjModel | None = None
        self._poses, self._images = np.empty(0), (np.empty(0), np.empty(0))
        self._view, self._options = mujoco.MjvCamera(), mujoco.MjvOption()
        self._view.type, self._view.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0

    @cached_property
    def _renderer(self) -> mujoco.Renderer:
        # Mesa's worker threads cost more than they save on images this small.
        os.environ.setdefault("LP_NUM_THREADS", "0")
        renderer = make_renderer(self._assets, self._config.width, self._config.height)
        flags = renderer.scene.flags
        flags[mujoco.mjtRndFlag.mjRND_SHADOW] = self._config.shadows
        flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = flags[mujoco.mjtRndFlag.mjRND_SKYBOX] = False
        return renderer

    def frame(self, model: mujoco.MjModel, data: mujoco.MjData, rng: np.random.Generator) -> Frame:
        """What the camera sees now, with noise and holes; depth is rounded to millimetres."""
        config, (rgb, depth) = self._config, self._exact(model, data)
        gauss, uniform, grain = (np.roll(noise, rng.integers(noise.size)) for noise in self._noise)
        # Such sensors fail at random, and above all where depth jumps.
        jump = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        lost = (uniform < config.holes) | ((jump > 0.04 * depth) & (uniform < config.edge_holes))
        lost |= cv2.inRange(rgb, (0, 0, 0), (0, 0, 0)) > 0  # nothing comes back from black
        depth = depth + config.depth_noise_per_m * depth**2 * gauss
        return Frame(cv2.addWeighted(rgb, 1, grain, 1, -4), np.round(depth * ~lost, 3), data.time)

    def geoms(self, model: mujoco.MjModel, data: mujoco.MjData) -> np.ndarray:
        """The id of the geom at each pixel; -1 where there is none."""
        renderer = self._look(model, data)
        renderer.enable_segmentation_rendering()
        return renderer.render()[..., 0]

    def _exact(self, model: mujoco.MjModel, data: mujoco.MjData) -> tuple[np.ndarray, np.ndarray]:
        """Colour and depth without noise. They are drawn again only if something has moved."""
        poses = np.concatenate([data.geom_xpos, data.geom_xmat, data.cam_xmat], axis=None)
        if model is self._model and np.abs(poses - self._poses).max() < _STILL:
            return self._images
        renderer = self._look(model, data)
        renderer.disable_segmentation_rendering()
        rgb = renderer.render()
        # `Renderer` would draw everything a second time for the depth, which is in its buffer now.
        buffer, (height, width) = np.empty(rgb.shape[:2], np.float32), rgb.shape[:2]
        mujoco.mjr_readPixels(
            None, buffer, mujoco.MjrRect(0, 0, width, height), renderer._mjr_context
        )
        view = renderer.scene.camera[0]
        near, far = view.frustum_near, view.frustum_far  # the buffer has them as 1 and 0
        depth = near * far / (near + (far - near) * buffer[::-1])
        self._model, self._poses, self._images = model, poses, (rgb, depth)
        return rgb, depth

    def _look(self, model: mujoco.MjModel, data: mujoco.MjData) -> mujoco.Renderer:
        everything, scene = mujoco.mjtCatBit.mjCAT_ALL, self._renderer.scene
        mujoco.mjv_updateScene(model, data, self._options, None, self._view, everything, scene)
        return self._renderer


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)
