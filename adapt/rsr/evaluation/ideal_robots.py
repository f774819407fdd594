"""One drive along a course: a differential-drive base on the plane, or the ball in space."""

from dataclasses import dataclass

import numpy as np

from adapt.rsr.controller.pilots import Pilot, guard
from adapt.rsr.evaluation.course import Course
from adapt.rsr.evaluation.scores import Outcome
from adapt.rsr.robots.base import BaseConfig, advance, steer


@dataclass(frozen=True, eq=False)
class Run:
    """The position at each control step, ``(K, dims)`` in the user's frame, and how it ended."""

    path: np.ndarray
    outcome: Outcome


def drive(course: Course, pilot: Pilot, base: BaseConfig, guarded: bool = True) -> Run:
    """Drive until arrival, contact or the horizon. A base starts out facing the goal."""
    task, goal, path = course.task, course.goal, [course.start]
    heading, collided = float(np.arctan2(*(goal - course.start)[1::-1])), False
    while len(path) <= course.horizon and np.linalg.norm(goal - path[-1]) > task.arrival_m:
        here = path[-1]
        move = pilot(course.space, here, goal)
        move = guard(course.space, here, move) if guarded else move
        if task.dims == 2:
            command = steer(move, heading, task.period_s, base)
            midway, _ = advance(here, heading, command, task.period_s / 2)
            there, heading = advance(here, heading, command, task.period_s)
        else:
            midway = there = course.space.clip(here + move)
        path.append(there)
        if collided := course.touches(here, midway) or course.touches(midway, there):
            break

    points = course.site.from_scene(np.array(path))
    error_m, place = float(np.linalg.norm(goal - path[-1])), points[-1].round(2).tolist()
    failure = ""
    if collided:
        failure = f"touched an obstacle at {place}"
    elif error_m > task.tolerance_m:
        failure = f"ran out of time at {place}, {error_m:.2f} m from the goal"
    blocked = course.touches(course.start, goal)
    return Run(points, Outcome(0, blocked, collided, error_m, len(path) - 1, failure=failure))
