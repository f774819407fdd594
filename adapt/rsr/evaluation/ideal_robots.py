"""One drive along a course, by a robot that knows its place and moves exactly as it is told."""

import contextlib
from copy import replace
from dataclasses import dataclass

import numpy as np

from adapt.rsr.camera import Camera, Frame
from adapt.rsr.controller import Decision
from adapt.rsr.controller.pilots import Pilot, guard
from adapt.rsr.deployment import deploy
from adapt.rsr.evaluation.course import Course
from adapt.rsr.evaluation.scores import Outcome
from adapt.rsr.robots import Reading
from adapt.rsr.robots.base import BaseConfig, advance, steer
from adapt.rsr.robots.drive import Halt

_NO_FRAME = Frame(np.zeros((1, 1, 3), np.uint8), np.zeros((1, 1), np.float32))


@dataclass(frozen=True, eq=False)
class Run:
    """The position at each control step, ``(K, dims)`` in the user's frame, and how it ended."""

    path: np.ndarray
    outcome: Outcome


class _IdealBall:
    """A `Robot` whose state is its position, and whose command is a move. It has no delay."""

    camera = Camera(np.eye(3), 1, 1)

    def __init__(self, course: Course, base: BaseConfig) -> None:
        self._course, self._base, self.path, self.collided = course, base, [course.start], False
        self._heading = float(np.arctan2(*(course.goal - course.start)[1::-1]))

    def read(self) -> Reading:
        return Reading(_NO_FRAME, self.path[-1], 0.0)

    def send(self, command: np.ndarray) -> None:
        here, (midway, there) = self.path[-1], self._move(self.path[-1], command)
        self.path.append(there)
        self.collided = self._course.touches(here, midway) or self._course.touches(midway, there)
        if self.collided:
            raise Halt("contact")

    def stop(self) -> None:
        """It is at rest between commands."""

    def _move(self, here: np.ndarray, move: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        there = self._course.space.clip(here + move)
        return there, there


class _IdealBase(_IdealBall):
    def _move(self, here: np.ndarray, move: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        period_s = self._course.task.period_s
        command = steer(move, self._heading, period_s, self._base)
        midway, _ = advance(here, self._heading, command, period_s / 2)
        there, self._heading = advance(here, self._heading, command, period_s)
        return midway, there


class _KnownMap:
    """A `Decider` that is given the map, and so perceives nothing."""

    def __init__(self, course: Course, pilot: Pilot, guarded: bool) -> None:
        self.task = replace(course.task, horizon=course.horizon)
        self._course, self._pilot, self._guarded = course, pilot, guarded

    def __call__(self, reading: Reading) -> Decision:
        space, here, goal = self._course.space, reading.state, self._course.goal
        if np.linalg.norm(goal - here) <= self.task.arrival_m:
            return Decision(None, _NO_FRAME.rgb, arrived=True)
        move = self._pilot(space, here, goal)
        return Decision(guard(space, here, move) if self._guarded else move, _NO_FRAME.rgb)


def drive(course: Course, pilot: Pilot, base: BaseConfig, guarded: bool = True) -> Run:
    """Drive until arrival, contact or the horizon. A base starts out facing the goal."""
    robot = {"base": _IdealBase, "arm": _IdealBall}[course.task.robot](course, base)
    with contextlib.suppress(Halt):
        deploy(robot, _KnownMap(course, pilot, guarded))
    task, goal, path, collided = course.task, course.goal, robot.path, robot.collided
    points = course.site.from_scene(np.array(path))
    error_m, place = float(np.linalg.norm(goal - path[-1])), points[-1].round(2).tolist()
    failure = ""
    if collided:
        failure = f"touched an obstacle at {place}"
    elif error_m > task.tolerance_m:
        failure = f"ran out of time at {place}, {error_m:.2f} m from the goal"
    blocked = course.touches(course.start, goal)
    return Run(points, Outcome(0, blocked, collided, error_m, len(path) - 1, failure=failure))
