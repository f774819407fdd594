"""Where the robot is to go: to a thing that the camera follows, or to places that were named."""

from typing import Protocol

import numpy as np

from adapt.errors import check_choice
from adapt.rsr.perception.finders.tracking import Sight, TargetTracker
from adapt.rsr.perception.roles import Roles, of_classes
from adapt.rsr.perception.view import View
from adapt.rsr.scene import Scene
from adapt.rsr.task import Task


class Target(Protocol):
    """Says where the robot is to go."""

    @property
    def goal(self) -> np.ndarray | None:
        """Where the agent is to come to rest, (dims,); None until that is known."""

    @property
    def radius_m(self) -> float:
        """The size of what marks the goal; 0 if nothing does."""

    @property
    def sight(self) -> Sight:
        """What the last view showed there."""

    @property
    def doubtful(self) -> bool:
        """Whether it may have moved, and the robot must stand aside for the camera to tell."""

    @property
    def why_unknown(self) -> str:
        """Why there is no `goal`."""

    def wants_labels(self, view: View) -> bool:
        """Whether `update` needs a segmenter's mask of this view."""

    def update(self, view: View, own: np.ndarray) -> np.ndarray:
        """Take in a view and the robot's pixels; give the flat indices of the target's own."""

    def reached(self) -> bool:
        """The robot is at `goal`. Go on to the next, and say whether that was the last."""


class Places:
    """A `Target` that is a list of points, (N, dims), which are visited in turn."""

    radius_m, sight, doubtful, why_unknown = 0.0, Sight.SEEN, False, ""

    def __init__(self, points: np.ndarray) -> None:
        self.goal, *self._later = points

    def wants_labels(self, view: View) -> bool:
        return False

    def update(self, view: View, own: np.ndarray) -> np.ndarray:
        return np.empty(0, np.intp)

    def reached(self) -> bool:
        if not self._later:
            return True
        self.goal, *self._later = self._later
        return False


class LabelledTarget:
    """A `Target` that is one thing of the segmenter's class, followed by a `TargetTracker`."""

    def __init__(self, classes: tuple[str, ...], roles: Roles, task: Task, known: Scene) -> None:
        check_choice("the segmenter's class for target", roles.target, classes)
        self._classes, self._name, self._task = classes, str(roles.target), task
        flat_m, precision_m = task.blind_m / 2, task.tolerance_m / 4
        self._tracker = TargetTracker(known.target, self._name, flat_m, precision_m)

    @property
    def goal(self) -> np.ndarray | None:
        return None if (ball := self._tracker.ball) is None else self._task.goal(ball)

    @property
    def radius_m(self) -> float:
        return self._tracker.ball.radius_m if self._tracker.ball else 0.0

    @property
    def sight(self) -> Sight:
        return self._tracker.sight

    @property
    def doubtful(self) -> bool:
        return self._tracker.doubtful

    @property
    def why_unknown(self) -> str:
        if self._tracker.rivalled:
            return "two things look like the target, and neither is where the scene has it"
        return "the target is not in the camera's view"

    def wants_labels(self, view: View) -> bool:
        return not self._tracker.is_undisturbed(view)

    def update(self, view: View, own: np.ndarray) -> np.ndarray:
        tracker, task = self._tracker, self._task
        if view.mask is not None:
            tracker.update(view, of_classes(view.mask, self._classes, [self._name]), own)
        ball, in_place = tracker.ball, tracker.sight in (Sight.SEEN, Sight.COVERED)
        # One that the robot could neither stand on nor hover over is an obstacle like any other.
        if not (ball and in_place) or ball.height_m > max(
            task.blind_m / 2, task.elevation(task.goal(ball))
        ):
            return tracker.pixels[:0]
        # So is what stands beside it, or has been put on it.
        points = view.points.reshape(-1, 3)[tracker.pixels]
        beside = np.linalg.norm(points[:, :2] - ball.center_m[:2], axis=-1) > 1.5 * ball.radius_m
        above = points[:, 2] > 1.3 * ball.height_m + task.blind_m / 4
        return tracker.pixels[~(beside | above) | own.take(tracker.pixels)]

    def reached(self) -> bool:
        return True
