"""Put an image network on a robot, with no map, no guard and no planner."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
import torch

from adapt.rsr.baselines.keypoints import KeypointNetwork
from adapt.rsr.baselines.reinforcement import observation
from adapt.rsr.camera import Frame
from adapt.rsr.controller import ControlConfig, Decision
from adapt.rsr.learning.networks import Actor
from adapt.rsr.planning import FreeSpace
from adapt.rsr.robots import Reading
from adapt.rsr.robots.arm import ArmDrive
from adapt.rsr.robots.base import advance, steer
from adapt.rsr.simulation import STACKED_FRAMES
from adapt.rsr.simulation.observation import in_unit_ball
from adapt.rsr.task import Task

_SHARPNESS = 3  # a look-alike of the marker must not pull the soft-argmax towards itself


class Driver(Protocol):
    """Steers one episode."""

    def __call__(self, image: np.ndarray, soon: np.ndarray) -> np.ndarray:
        """The next move, of at most a step.

        Args:
            soon: where the move will begin. An arm knows that from its joints; a base knows only
                how far it is from where the image shows it.
        """


class KeypointDriver:
    """It remembers the goal, as Real-Sim-Real does: a robot that arrives hides its target."""

    def __init__(self, network: KeypointNetwork, target: int) -> None:
        self._network, self._target = network, torch.tensor([target])
        self._goals: list[np.ndarray] = []

    @torch.inference_mode()
    def __call__(self, image: np.ndarray, soon: np.ndarray) -> np.ndarray:
        network, task = self._network, self._network.task
        detection = network.look(torch.from_numpy(image)[None], self._target)
        agent, goal = detection.points(_SHARPNESS)[0].numpy()
        self._goals.append(goal)
        goal, position = (
            np.median(self._goals, axis=0),
            soon if task.knows_position else soon + agent,
        )
        positions, goals = (torch.tensor(p[None], dtype=torch.float32) for p in (position, goal))
        direction = network.steer(detection.features, positions[None], goals)[0, 0].numpy()
        length_m = min(task.step_m, float(np.linalg.norm(goal - position)))
        return direction * length_m / (np.linalg.norm(direction) + 1e-9)


class ActorDriver:
    """The mean action of the paper's network, on the last three images."""

    def __init__(self, actor: Actor, task: Task, target: int, targets: int) -> None:
        self._actor, self._task, self._named = actor, task, (target, targets)
        self._images: list[np.ndarray] = []

    @torch.inference_mode()
    def __call__(self, image: np.ndarray, soon: np.ndarray) -> np.ndarray:
        self._images = [image, *(self._images or [image] * STACKED_FRAMES)][:STACKED_FRAMES]
        seen = torch.from_numpy(observation(self._images, *self._named))
        return self._task.step_m * in_unit_ball(self._actor(seen[None]).mean[0].numpy())


class ImageController:
    """From a frame straight to a command, for one episode. It stops when the moves do.

    Args:
        heading: a base's at the start. A round one shows none, so a baseline is told it.
    """

    def __init__(
        self,
        task: Task,
        driver: Driver,
        see: Callable[[Frame], np.ndarray],
        config: ControlConfig,
        heading: float,
    ) -> None:
        self.task, self._driver, self._see = task, driver, see
        self._base, self._heading, self._sent = config.base, heading, np.zeros(2)
        self._resting = False
        if task.knows_position:
            self._arm = ArmDrive(task, config.arm)
        self._workspace = FreeSpace(task, task.grid, np.zeros(task.grid.shape), task.agent_radius_m)

    def __call__(self, reading: Reading) -> Decision:
        task, image = self.task, self._see(reading.frame)
        if not task.knows_position:
            heading = self._heading + reading.state[2]
            soon, heading = advance(np.zeros(2), heading, self._sent, task.period_s)
        else:
            self._arm.update(reading.state, reading.time_s)
            soon = self._arm.predicted
        move = self._driver(image, soon)
        rested, self._resting = self._resting, bool(np.linalg.norm(move) <= task.arrival_m)
        if rested and self._resting:
            return Decision(None, image, arrived=True)
        if not task.knows_position:
            self._sent = steer(move, heading, task.period_s, self._base)
            return Decision(self._sent, image)
        move = self._workspace.clip(soon + move) - soon
        return Decision(self._arm.command(move, self._workspace), image)
