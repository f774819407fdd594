"""The worlds that image methods train in. They share shapes and robots, and differ in looks."""

import copy
from copy import replace
from dataclasses import dataclass
from functools import cached_property

import mujoco
import numpy as np

from adapt.rsr.baselines.canvas import Canvas
from adapt.rsr.camera import Frame
from adapt.rsr.planning import FreeSpace
from adapt.rsr.worlds import textures
from adapt.rsr.worlds.episode import Episode
from adapt.rsr.worlds.sensor import Sensor
from adapt.rsr.worlds.world import World

_FLOOR, _WALL, _OBSTACLE = (0.62, 0.6, 0.56, 1), (0.85, 0.85, 0.82, 1), (0.72, 0.52, 0.3, 1)
_LIGHTS = np.array([[0.4, 0.3, -1], [-0.3, -0.4, -1]])
_HIDDEN_GROUP = 3


class TrainingWorld:
    """Gives the episodes of `world` another look.

    `real` leaves them as they are. `plain` is the look-alike: fixed colours and light, no
    clutter, exact depth, and the camera where its calibration says. `textured` puts one of fifty
    textures of its own on the plane, the walls and each obstacle. `synthetic` shows the synthetic
    image of the truth.
    """

    def __init__(self, world: World, look: str, canvas: Canvas) -> None:
        self.world, self.look, self.canvas = world, look, canvas

    def __reduce__(self) -> tuple:
        # A renderer cannot go to another process.
        return TrainingWorld, (self.world, self.look, self.canvas)

    def dressed(self, episode: Episode, rng: np.random.Generator) -> Episode:
        """The same episode in this look."""
        if self.look == "real":
            return episode
        if self.look == "synthetic":
            task = episode.task
            space = FreeSpace(task, task.grid, episode.heights, task.agent_radius_m + task.margin_m)
            return replace(episode, sensor=_Abstraction(self.canvas, space, episode.goal))
        return replace(episode, model=self._look_alike(episode.model, rng), sensor=self._sensor)

    def frame(self, episode: Episode, position: np.ndarray, rng: np.random.Generator) -> Frame:
        """The episode, dressed anew, with its agent at `position`."""
        posed = replace(episode, start=position, noise_seed=int(rng.integers(2**63)))
        return self.dressed(posed, rng).begin()[0].read().frame

    @cached_property
    def _sensor(self) -> Sensor:
        world, rng = self.world, self.world.rng(4)
        exact = replace(world.config.camera, depth_noise_per_m=0, holes=0, edge_holes=0)
        return Sensor(world.assets(rng), replace(exact, shadows=False), rng)

    def _look_alike(self, original: mujoco.MjModel, rng: np.random.Generator) -> mujoco.MjModel:
        model = copy.copy(original)
        for body in map(model.body, range(model.nbody)):
            label, geoms = body.name.partition("/")[0], model.geom_bodyid == body.id
            colour = {"world": _FLOOR, "background": _WALL, "obstacle": _OBSTACLE}.get(label)
            if colour is None or body.weldid[0]:  # robots and targets keep their own colours
                continue
            if not model.geom_conaffinity[geoms].any():
                model.geom_group[geoms] = _HIDDEN_GROUP
            elif self.look == "plain":
                model.geom_matid[geoms], model.geom_rgba[geoms] = -1, colour
            else:
                model.geom_matid[geoms], model.geom_rgba[geoms] = rng.integers(textures.COUNT), 1
        model.light_dir[:] = _LIGHTS / np.linalg.norm(_LIGHTS, axis=1, keepdims=True)
        model.light_diffuse[:], model.vis.headlight.ambient[:] = 0.3, 0.33
        pose = self.world.calibration.camera_to_robot
        model.cam_pos[0] = pose[:3, 3]
        # MuJoCo's camera looks along -z with y up, and the optical frame along +z with y down.
        mujoco.mju_mat2Quat(model.cam_quat[0], (pose[:3, :3] * (1, -1, -1)).ravel())
        return model


@dataclass(frozen=True, eq=False)
class _Abstraction(Sensor):
    """A sensor whose colour image is the synthetic one."""

    canvas: Canvas
    space: FreeSpace
    goal: np.ndarray

    def frame(self, model: mujoco.MjModel, data: mujoco.MjData, rng: np.random.Generator) -> Frame:
        position = data.site("agent").xpos[: len(self.goal)]
        image = self.canvas.synthetic(self.space, position, self.goal)
        return Frame(image, np.zeros(image.shape[:2], np.float32), data.time)


def target_number(world: World, episode: Episode) -> int:
    """The instruction, for a network: which of the world's possible targets is the chosen one."""
    return world.targets.index(episode.target)
