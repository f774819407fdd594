"""The scene as a drive's frames show it: lines 13 and 14 of Algorithm 1."""

import functools
from collections.abc import Callable

import cv2
import numpy as np

from adapt.errors import SimadaptError, check_choice
from adapt.rsr.camera import Camera, Frame, fill_small_holes
from adapt.rsr.perception.balls import choose_agent, find_balls, place_agent
from adapt.rsr.perception.height_memory import HeightMemory
from adapt.rsr.perception.roles import Roles, of_classes
from adapt.rsr.perception.tracking import TargetTracker
from adapt.rsr.planning import ball_radius
from adapt.rsr.scene import Ball, Scene
from adapt.rsr.segmenters import Segmenter
from adapt.rsr.task import Task

_WORKING_WIDTH = 320
_CROSS = np.array([[0, 0, 0], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])


class Perception:
    """Keeps up a scene over the frames of one episode.

    Args:
        known: the scene that training saw. It gives the grid, and the sizes by which the agent
            and the target are told from things that look like them.

    Attributes:
        memory: the obstacles, and what has not been seen.
        mask: the last semantic image, at the working size.
        agent: the agent in the last frame, or None if it was not seen there.
    """

    def __init__(
        self, segmenter: Segmenter, camera: Camera, roles: Roles, task: Task, known: Scene
    ) -> None:
        self._classes = tuple(segmenter.classes)
        for role, names in vars(roles).items():
            for name in names if isinstance(names, list | tuple) else [names]:
                check_choice(f"the segmenter's class for {role}", name, self._classes)
        self._segmenter, self._roles, self._task, self._known = segmenter, roles, task, known
        self._size, self._camera = (camera.height, camera.width), _working_camera(camera)
        self._target = TargetTracker(known.target)
        sight = task.blind_m, task.obstacle_height_m[1], task.sight_levels
        self.memory = HeightMemory(known.grid, self._camera, *sight)
        self.mask = np.zeros((self._camera.height, self._camera.width), np.uint8)
        self.agent: Ball | None = None

    def update(
        self,
        frame: Frame,
        expected: np.ndarray | None = None,
        is_robot: Callable[[Ball | None, np.ndarray], np.ndarray] | None = None,
    ) -> None:
        """Take in a frame.

        Args:
            expected: where the agent should be, if that is known.
            is_robot: given the agent and (N, 3) points, marks the robot's own, of any class.
        """
        if frame.depth.shape != self._size:
            raise SimadaptError(
                f"the frame is {frame.depth.shape[1]} x {frame.depth.shape[0]}, and the "
                f"calibration is for {self._size[1]} x {self._size[0]}"
            )
        camera, roles = self._camera, self._roles
        if frame.depth.shape != self.mask.shape:
            frame = frame.resized(camera.width, camera.height)
        self.mask = self._segmenter(frame, camera)
        points = camera.back_project(frame.depth)
        agent, target = (
            of_classes(self.mask, self._classes, [n]) for n in (roles.agent, roles.target)
        )
        # Masks are least sure at their edges, and the agent's edge must not become anything else.
        apart = cv2.dilate(agent.view(np.uint8), np.ones((5, 5), np.uint8)) == 0
        flat_m = self._task.blind_m / 2
        agents = find_balls(points, agent, flat_m, str(roles.agent))
        seen, radius_m = (
            choose_agent(agents, self._known.agent, expected),
            ball_radius(self._known, self._task),
        )
        self.agent = seen and place_agent(seen, points, agent, flat_m, radius_m)
        targets = find_balls(points, target & apart, flat_m, str(roles.target))
        self._target.add(targets, covered=self._target_is_behind(~apart))
        region = of_classes(self.mask, self._classes, roles.obstacles) & apart
        # At an obstacle's edge, a low point is the plane behind it and the sensor's noise.
        inner = cv2.erode(region.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
        obstacles = points[inner | (region & (points[..., 2] > flat_m))]
        if is_robot:
            obstacles = obstacles[~is_robot(self.agent, obstacles)]
        # A point below the plane is a drop, a reflection or glass, and shows nothing to be free.
        depth = np.where(points[..., 2] < -flat_m, np.float32(0), frame.depth)
        self.memory.update(fill_small_holes(depth), obstacles)

    @property
    def target(self) -> Ball | None:
        """The target as remembered, or None if it has never been seen."""
        return self._target.ball

    def _target_is_behind(self, region: np.ndarray) -> bool:
        """Whether these pixels cover the middle or the rim of the remembered target."""
        if (target := self.target) is None:
            return False
        pixels, visible = self._camera.pixel_indices(target.center_m + target.radius_m * _CROSS)
        return bool(region.take(pixels[visible]).any())


@functools.lru_cache(maxsize=2)
def _working_camera(camera: Camera) -> Camera:
    if camera.width <= _WORKING_WIDTH:
        return camera
    return camera.resized(_WORKING_WIDTH, round(camera.height * _WORKING_WIDTH / camera.width))
