"""Draw a layout, a start and a goal that the robot can do, and that the camera can see."""

from dataclasses import dataclass

import mujoco
import numpy as np

from adapt.rsr.planning import FreeSpace
from adapt.rsr.simulation.problems import joined_pairs
from adapt.rsr.task import Task
from adapt.rsr.worlds.machine import Lab, Machine
from adapt.rsr.worlds.model import build_model
from adapt.rsr.worlds.physics import Physics
from adapt.rsr.worlds.props import Prop

_LEAST_VISIBLE = 0.5
_DRAWN_GROUPS = np.array([1, 1, 1, 0, 0, 0], np.uint8)


@dataclass(frozen=True, eq=False)
class Layout:
    """One arrangement of the robot and the props.

    Attributes:
        heights: a height map on the task's grid that encloses the obstacles.
        blocked: whether the robot would touch something on the straight line to the goal.
    """

    model: mujoco.MjModel
    machine: Machine
    target: str
    start: np.ndarray
    goal: np.ndarray
    heights: np.ndarray
    blocked: bool


def try_layout(task: Task, lab: Lab, must_block: bool, rng: np.random.Generator) -> Layout | None:
    """One attempt, which gives None if what it drew will not do."""
    props = lab.surroundings(task, rng)
    heights = np.max([p.height_map(task.grid) for p in props if p.label == "obstacle"], axis=0)
    starts, places, likely_blocked = _starts_and_places(task, lab, heights, rng)
    choices = np.flatnonzero(likely_blocked | (not must_block))
    if not len(choices):
        return None
    start, xy = starts[choices[0]], places[choices[0]]
    targets = lab.targets(task, xy, places, rng)
    if not targets:
        return None
    top = max(part.pos[2] + part.size[2] for part in targets[0].parts)
    goal = np.append(xy, top / 2 + task.goal_height_m)[: task.dims]

    machine = lab.machine(rng)
    model = build_model(lab.mount, machine.mjcf(), props + targets, rng)
    physics = Physics(model, machine, start)
    if physics.place(goal) or physics.place(start) or not _in_view(physics, targets[0]):
        return None
    line = np.linspace(start, goal, int(np.linalg.norm(goal - start) / (task.cell_m / 2)) + 2)
    blocked = any(physics.place(point) for point in line)
    if must_block and not blocked:
        return None
    return Layout(model, machine, targets[0].label, start, goal, heights, blocked)


def _starts_and_places(
    task: Task, lab: Lab, heights: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Starts, the (x, y) of a target that each can get to, and a guess at which are blocked."""
    roomy = FreeSpace(task, task.grid, heights, task.agent_radius_m + lab.room_m)
    starts, places = joined_pairs(roomy, 0, rng)
    places[:, 2:] = roomy.radius_m + 1e-3  # a toy needs room all the way down
    apart = np.linalg.norm((places - starts)[:, :2], axis=-1) > 5 * task.tolerance_m
    usable = apart & (roomy.clearance(places) >= 0)
    places[:, 2:] = task.goal_height_m
    bare = FreeSpace(task, task.grid, heights, task.agent_radius_m)
    return starts[usable], places[usable, :2], bare.clearance_along(starts, places)[usable] < 0


def _in_view(physics: Physics, target: Prop) -> bool:
    """Whether enough of the target's main part can be seen, past the robot and the obstacles."""
    model, data, part = physics.model, physics.data, target.parts[0]
    across = np.linspace(-0.6, 0.6, 4)
    spots = np.add.outer(across * part.size[0], 1j * across * part.size[1]).ravel()
    eye, hit, seen = model.cam_pos[0], np.zeros(1, np.int32), 0
    for spot in complex(*target.xy) + spots * np.exp(1j * target.yaw):
        ray = np.array([spot.real, spot.imag, part.pos[2]]) - eye
        reach = mujoco.mj_ray(model, data, eye, ray, _DRAWN_GROUPS, True, -1, hit)
        seen += reach >= 1 or physics.label(hit[0]) == target.label
    return seen >= _LEAST_VISIBLE * len(spots)
