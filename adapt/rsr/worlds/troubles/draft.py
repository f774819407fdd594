"""A layout before its model is built, to which a trouble adds props and events."""

from collections.abc import Callable, Iterator
from copy import replace
from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage

from adapt.rsr.planning import FreeSpace, Planner
from adapt.rsr.task import Task
from adapt.rsr.worlds.config import WorldConfig
from adapt.rsr.worlds.physics import Physics
from adapt.rsr.worlds.props import Prop

type Script = Callable[[Physics], Iterator[None]]
"""Acts on the world as an episode is played. It is resumed once in every control step."""


@dataclass(eq=False)
class Draft:
    """What a trouble may look at and change.

    Attributes:
        room_m: the space that the agent must have to spare along some route.
        props: in the order of their numbers; `target` is the number of the one to reach.
        heights: a height map on the task's grid that encloses the obstacles.
        places: (N, 2) where there would be room for a target.
        checks: each must hold of the built world, with the robot at its start.
        joints: an arm's first pose, if it is not the one that holds the agent at `start`.
    """

    task: Task
    config: WorldConfig
    room_m: float
    props: list[Prop]
    target: int
    heights: np.ndarray
    start: np.ndarray
    goal: np.ndarray
    places: np.ndarray
    scripts: list[Script] = field(default_factory=list)
    checks: list[Callable[[Physics], bool]] = field(default_factory=list)
    joints: np.ndarray | None = None

    def add(self, prop: Prop, present: bool = True) -> int:
        """Add a prop that scripts can move, and give its number."""
        self.props.append(replace(prop, movable=True, present=present))
        return len(self.props) - 1

    def build(self, prop: Prop) -> None:
        """Add an obstacle that stays where it is."""
        self.props.append(prop)
        self.heights = np.maximum(self.heights, prop.height_map(self.task.grid))

    def space(self, *extra: Prop) -> FreeSpace:
        """Where the agent has room to spare, among the obstacles and these."""
        task = self.task
        heights = np.max([self.heights, *(prop.height_map(task.grid) for prop in extra)], axis=0)
        return FreeSpace(task, task.grid, heights, task.agent_radius_m + self.room_m)

    def joined(self, a: np.ndarray, b: np.ndarray, *extra: Prop) -> bool:
        """Whether a roomy route leads from `a` to `b`, with these props there too."""
        space, grid = self.space(*extra), self.task.grid
        top = np.dstack([grid.centers(), np.full(grid.shape, space.high[-1])])[..., : len(a)]
        regions = ndimage.label(space.clearance(top) >= 0)[0]
        first, second = regions[grid.cells(np.array([a, b]))[:2]]
        return bool(first == second != 0 and space.clearance(np.array([a, b])).min() >= 0)

    def route(self) -> np.ndarray:
        """The points (K, dims) of a short way to the goal, as a robot would take it."""
        task = self.task
        space = FreeSpace(task, task.grid, self.heights, task.agent_radius_m + task.margin_m)
        route = Planner(space, self.goal).route(self.start)
        return np.empty((0, task.dims)) if route is None else route

    @property
    def stopping_m(self) -> float:
        """How far the agent goes at full speed, from when a thing appears until it can be still."""
        return self.task.speed_m_s * self.config.reaction_s(self.task.period_s)


def wait(physics: Physics, duration_s: float) -> Iterator[None]:
    """Let this much time pass."""
    until_s = physics.data.time + duration_s - 1e-6
    while physics.data.time < until_s:
        yield


def until_near(physics: Physics, point: np.ndarray, distance_m: float) -> Iterator[None]:
    """Wait until the agent is this near to `point`, on the plane."""
    while apart(physics.position, point) > distance_m:
        yield


def apart(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The distance on the plane between points (..., 2 or 3)."""
    return np.linalg.norm(a[..., :2] - b[..., :2], axis=-1)
