"""What a policy sees, and what its actions mean. Training and deployment share these views."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from adapt.errors import check_choice, check_range
from adapt.rsr.planning import FreeSpace
from adapt.rsr.scene import Grid
from adapt.rsr.simulation.synthetic import STACKED_FRAMES, Situation, synthetic_images
from adapt.rsr.task import Task


class View(Protocol):
    """A way of showing a policy its situation."""

    slows_near_goal: ClassVar[bool]
    """Whether actions are scaled by the distance to the goal, which deployment must then know."""

    def observe(self, situation: Situation) -> np.ndarray:
        """A batch of observations: vectors of float32 in [-1, 1], or images of uint8."""

    def axes(self, situation: Situation) -> np.ndarray:
        """The direction in which each agent's action has its first axis, as unit x + iy."""


@dataclass
class ViewConfig:
    """`polar`, or the paper's stacked `image` of `resolution` pixels a side."""

    kind: str = "polar"
    resolution: int = 64

    def __post_init__(self) -> None:
        check_choice("view.kind", self.kind, ("polar", "image"))
        check_range("view.resolution", self.resolution, 16, 1024)

    def build(self) -> View:
        """The view that these settings name."""
        return PolarView() if self.kind == "polar" else ImageView(self.resolution)

    def shape(self, task: Task) -> tuple[int, ...]:
        """The shape of one observation."""
        space = FreeSpace(task, Grid((0, 0), 1, (1, 1)), np.zeros(1), 1)
        origin = np.zeros(task.dims)
        return self.build().observe(Situation.single(space, [origin], origin)).shape[1:]


class PolarView:
    """The clearance on rings about the agent, the goal and the last move, facing the goal.

    Clearance, unlike occupancy, cannot miss a thin obstacle between two samples, and it makes
    the view the same for an agent of any radius on a raster of any size.
    """

    slows_near_goal: ClassVar[bool] = True
    _SAMPLES = np.append(0, np.outer(np.geomspace(1 / 20, 1, 7), 1j ** (np.arange(20) / 5)))

    def observe(self, situation: Situation) -> np.ndarray:
        space, task, axes = situation.space, situation.space.task, self.axes(situation)
        offsets = (task.view_m * self._SAMPLES * axes[:, None]).astype(np.complex64)
        points = np.repeat(situation.positions[:, None].astype(np.float32), offsets.shape[1], 1)
        points[..., 0] += offsets.real
        points[..., 1] += offsets.imag
        rings = space.clearance(points, situation.layouts[:, None])
        rings /= np.abs(rings) + task.step_m  # finest where a gap is just wide enough
        to_goal = situation.goals - situation.positions
        ahead, distance = np.hypot(to_goal[:, 0], to_goal[:, 1]), situation.distances
        came = (situation.trails[:, 0] - situation.trails[:, 1]) / task.step_m
        turned = (came[:, 0] + 1j * came[:, 1]) / axes
        features = [rings, ahead / task.view_m - 1, distance / (2 * task.step_m) - 1]
        features += [turned.real, turned.imag, came[:, 2:]]
        features += task.height_features(situation.positions, situation.goals)
        return np.clip(np.column_stack(features), -1, 1, dtype=np.float32)

    def axes(self, situation: Situation) -> np.ndarray:
        to_goal = situation.goals - situation.positions
        return np.exp(1j * np.arctan2(to_goal[:, 1], to_goal[:, 0]))


@dataclass(frozen=True)
class ImageView:
    """The paper's input: the last three synthetic images as nine channels."""

    slows_near_goal: ClassVar[bool] = True
    resolution: int

    def observe(self, situation: Situation) -> np.ndarray:
        images = synthetic_images(situation, self.resolution, self.resolution, STACKED_FRAMES)
        return images.reshape(len(images), -1, self.resolution, self.resolution)

    def axes(self, situation: Situation) -> np.ndarray:
        return np.ones(len(situation.goals), complex)


def moves(view: View, situation: Situation, actions: np.ndarray) -> np.ndarray:
    """Displacements in the robot's frame for actions (N, dims) in [-1, 1].

    A full action is one step, or the distance to the goal if that is less. So the policy's
    noise shrinks as it arrives, and it holds its place there.
    """
    actions = in_unit_ball(actions)
    turned = (actions[:, 0] + 1j * actions[:, 1]) * view.axes(situation)
    actions[:, 0], actions[:, 1] = turned.real, turned.imag
    left_m = situation.distances[:, None] if view.slows_near_goal else np.inf
    return actions * np.minimum(situation.space.task.step_m, left_m)


def in_unit_ball(actions: np.ndarray) -> np.ndarray:
    """Actions (..., dims) as shares of a full move: clipped to [-1, 1], and no longer than 1."""
    actions = np.clip(actions, -1, 1).astype(float)
    return actions / np.maximum(np.linalg.norm(actions, axis=-1, keepdims=True), 1)
