"""Draw a layout, a start and a goal that the robot can do, and that the camera can see."""

from collections.abc import Sequence
from dataclasses import dataclass

import mujoco
import numpy as np

from adapt.rsr.planning import FreeSpace
from adapt.rsr.simulation.problems import joined_pairs
from adapt.rsr.task import Task
from adapt.rsr.worlds.config import WorldConfig
from adapt.rsr.worlds.machine import Lab, Machine
from adapt.rsr.worlds.model import build_model
from adapt.rsr.worlds.physics import Physics
from adapt.rsr.worlds.sensor import Mount
from adapt.rsr.worlds.troubles.draft import Draft, Script, apart
from adapt.rsr.worlds.troubles.staging import needs_distance, stage

_LONG_DRIVE_RADII = 8


@dataclass(frozen=True, eq=False)
class Layout:
    """One arrangement of the robot and the props.

    Attributes:
        heights: a height map on the task's grid that encloses the obstacles.
        blocked: whether the robot would touch something on the straight line to the goal.
        scripts, joints: as in `Draft`.
    """

    model: mujoco.MjModel
    machine: Machine
    target: str
    target_number: int
    start: np.ndarray
    goal: np.ndarray
    heights: np.ndarray
    blocked: bool
    scripts: Sequence[Script]
    joints: np.ndarray | None


def try_layout(
    task: Task,
    lab: Lab,
    mount: Mount,
    config: WorldConfig,
    troubles: Sequence[str],
    must_block: bool,
    rng: np.random.Generator,
) -> Layout | None:
    """One attempt, which gives None if what it drew will not do."""
    props = lab.surroundings(task, rng)
    heights = np.max([p.height_map(task.grid) for p in props if p.label == "obstacle"], axis=0)
    starts, places, likely_blocked = _starts_and_places(task, lab, heights, rng)
    camera = mount.camera(config.camera.width, config.camera.height)
    framed = [
        camera.pixel_indices(np.pad(points, ((0, 0), (0, 3 - points.shape[1]))))[1]
        for points in (starts, places)
    ]
    least_m = _LONG_DRIVE_RADII * task.agent_radius_m * needs_distance(troubles)
    usable = framed[0] & framed[1] & (apart(starts, places) > least_m)
    choices = np.flatnonzero(usable & (likely_blocked | (not must_block)))
    if not len(choices):
        return None
    start, xy = starts[choices[0]], places[choices[0]]
    targets = lab.targets(task, xy, places, rng)
    if not targets:
        return None
    target, number = targets[0], len(props)
    top = max(part.pos[2] + part.size[2] for part in target.parts)
    goal = np.append(xy, top / 2 + task.goal_height_m)[: task.dims]
    draft = Draft(
        task, config, lab.room_m, props + targets, number, heights, start, goal, places[framed[1]]
    )
    if not stage(troubles, draft, rng):
        return None

    machine = lab.machine(rng, config.wheel_slip)
    model = build_model(mount, machine.mjcf(), draft.props, rng)
    physics = Physics(model, machine, start, draft.joints)
    if physics.in_contact() or not physics.shows(target, number):
        return None
    if not all(check(physics) for check in draft.checks):
        return None
    line = np.linspace(start, goal, int(np.linalg.norm(goal - start) / (task.cell_m / 2)) + 2)
    blocked = any(physics.place(point) for point in line)
    for movable in (n for n, prop in enumerate(draft.props) if prop.movable):
        physics.remove(movable)
    if physics.place(goal) or (must_block and not blocked):
        return None
    return Layout(
        model, machine, target.label, number, start, goal, draft.heights, blocked,
        draft.scripts, draft.joints,
    )  # fmt: skip


def _starts_and_places(
    task: Task, lab: Lab, heights: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Starts, the (x, y) of a target that each can get to, and a guess at which are blocked."""
    roomy = FreeSpace(task, task.grid, heights, task.agent_radius_m + lab.room_m)
    starts, places = joined_pairs(roomy, 0, rng)
    places[:, 2:] = roomy.radius_m + 1e-3  # a toy needs room all the way down
    usable = (apart(starts, places) > 5 * task.tolerance_m) & (roomy.clearance(places) >= 0)
    places[:, 2:] = task.goal_height_m
    bare = FreeSpace(task, task.grid, heights, task.agent_radius_m)
    return starts[usable], places[usable, :2], bare.clearance_along(starts, places)[usable] < 0
