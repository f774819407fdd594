"""What a user says about a task. Everything else comes from the camera."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from adapt.errors import SimadaptError, check_choice, check_range
from adapt.rsr.scene import Ball, Grid, Scene, check_span

_MOST_PLANNED_CELLS = 4_000_000


@dataclass
class Task(ABC):
    """Bring a ball to a goal without touching anything. These defaults are navigation's.

    A subclass says how its ball meets a height map, and which kind of robot carries it.

    Attributes:
        dims: the size of a position, and of an action.
        robot: the kind of robot, a key of `robots.kinds.DRIVES`.
        knows_position: whether the robot's own state says where the agent is, as joints do.
        sight_levels: at how many heights the camera's lines of sight over a cell are followed.
        most_posts: the bound on the number of posts in a cluttered training layout.
        x, y: the workspace in the robot's frame. Its edge is a wall.
        z: the heights that the ball's centre may take; empty if it stays on the plane.
        horizon: the most control steps in an episode, as in the paper's Table 1.
        period_s: the time between two commands.
        tolerance_m: an episode succeeds if it ends this near the goal.
        arrival_m: the robot stops once it believes itself this near (the paper's delta).
        goal_height_m: how far above the target's centre the goal is.
        agent_radius_m: the least radius of the ball; a larger one that is seen replaces it.
        margin_m: the room kept between the ball and obstacles, for errors of perception.
        cell_m: the resolution of the synthetic image.
        view_m: how far from the agent the default policy looks.
        blind_m: hidden space counts as an obstacle where it could hold something taller.
        obstacle_size_m, obstacle_height_m: ranges for the obstacles that training invents.
    """

    dims: ClassVar[int]
    robot: ClassVar[str]
    knows_position: ClassVar[bool]
    sight_levels: ClassVar[int]
    most_posts: ClassVar[int]

    name: str = "navigation"
    x: list[float] = field(default_factory=lambda: [-2.25, 2.25])
    y: list[float] = field(default_factory=lambda: [-2.0, 2.0])
    z: list[float] = field(default_factory=list)
    horizon: int = 200
    period_s: float = 0.2
    speed_m_s: float = 0.5
    tolerance_m: float = 0.1
    arrival_m: float = 0.03
    goal_height_m: float = 0.0
    agent_radius_m: float = 0.176
    margin_m: float = 0.04
    cell_m: float = 0.05
    view_m: float = 1.6
    blind_m: float = 0.2
    obstacle_size_m: list[float] = field(default_factory=lambda: [0.2, 1.5])
    obstacle_height_m: list[float] = field(default_factory=lambda: [0.3, 0.7])

    def __post_init__(self) -> None:
        check_choice("task.name", self.name, [type(self).name])
        for key in ("x", "y", "obstacle_size_m", "obstacle_height_m"):
            check_span(f"task.{key}", getattr(self, key))
        for key in ("period_s", "speed_m_s", "tolerance_m", "arrival_m", "agent_radius_m",
                    "cell_m", "view_m", "blind_m"):  # fmt: skip
            check_range(f"task.{key}", getattr(self, key), 1e-3, 100)
        check_range("task.horizon", self.horizon, 1)
        check_range("task.margin_m", self.margin_m, 0)
        check_range("task.goal_height_m", self.goal_height_m, 0)
        if self.step_m > 4 * self.agent_radius_m:
            raise SimadaptError(
                f"task.speed_m_s x task.period_s is {self.step_m:g} m a step, which would carry "
                "the agent through obstacles unnoticed"
            )
        rows, columns = self.grid.shape
        check_range(
            "the number of cells of task.cell_m in task.x by task.y", rows * columns, 4, 1e6
        )

    @property
    def step_m(self) -> float:
        """The longest move in one control step."""
        return self.speed_m_s * self.period_s

    @property
    def grid(self) -> Grid:
        """The workspace, in cells of `cell_m`."""
        return Grid.covering(self.x, self.y, self.cell_m)

    def goal(self, target: Ball) -> np.ndarray:
        """Where the agent is to come to rest for this target, (dims,) in metres."""
        return (target.center_m + np.array([0, 0, self.goal_height_m]))[: self.dims]

    @abstractmethod
    def workspace(self, grid: Grid, radius_m: float) -> np.ndarray:
        """The lowest and the highest corner, (2, dims), for the centre of a ball on `grid`."""

    @abstractmethod
    def clearance_map(self, heights: np.ndarray, cell_m: float, radius_m: float) -> np.ndarray:
        """A ball's clearance in metres over each cell of `heights`, when its `elevation` is 0.

        The result has a border of one cell, so it is (rows + 2, columns + 2).
        """

    @abstractmethod
    def elevation(self, positions: np.ndarray) -> np.ndarray | float:
        """How far each of (..., dims) positions is lifted over the plane, in metres."""

    @abstractmethod
    def random_elevations(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        """What training's starts and goals have besides x and y, (*shape, dims - 2)."""

    @abstractmethod
    def brightness(self, heights: np.ndarray) -> np.ndarray:
        """How bright, from 0 to 1, the synthetic image draws things at these heights."""

    @abstractmethod
    def height_features(self, positions: np.ndarray, goals: np.ndarray) -> list[np.ndarray]:
        """What the polar view adds for (N, dims) positions and goals: columns of N rows."""

    @abstractmethod
    def plannable(self, scene: Scene) -> Scene:
        """A user's map at the resolution to plan on. One that is too large is refused."""

    def _resampled(self, scene: Scene, layers: float) -> Scene:
        width_m, depth_m = np.ptp(scene.grid.bounds, axis=0)
        if width_m * depth_m > (limit_m2 := _MOST_PLANNED_CELLS * self.cell_m**2 / layers):
            raise SimadaptError(
                f"the known map is {width_m:.0f} x {depth_m:.0f} m, and the limit for this policy "
                f"is {limit_m2:,.0f} square metres: crop it"
            )
        return scene.resampled(self.cell_m)
