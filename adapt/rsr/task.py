"""What a user says about a task. Everything else comes from the camera."""

from dataclasses import dataclass, field

from adapt.errors import SimadaptError, check_choice, check_range
from adapt.rsr.scene import Grid


@dataclass
class Task:
    """Bring a ball to a goal without touching anything. These defaults are navigation's.

    Attributes:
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
        check_choice("task.name", self.name, ("navigation", "manipulation"))
        ranges = ["x", "y", "obstacle_size_m", "obstacle_height_m"]
        for key in ranges + ["z"] * (self.name == "manipulation"):
            span = getattr(self, key)
            if len(span) != 2 or not -1e3 <= span[0] < span[1] <= 1e3:
                raise SimadaptError(f"task.{key} must be [low,high] in metres, not {span}")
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
    def dims(self) -> int:
        """The size of a position, and of an action."""
        return 2 if self.name == "navigation" else 3

    @property
    def step_m(self) -> float:
        """The longest move in one control step."""
        return self.speed_m_s * self.period_s

    @property
    def grid(self) -> Grid:
        return Grid.covering(self.x, self.y, self.cell_m)


@dataclass
class Navigation(Task):
    """A TurtleBot 2 drives to a marker on the floor."""


@dataclass
class Manipulation(Task):
    """A UR5 brings its gripper to a point above a toy."""

    name: str = "manipulation"
    x: list[float] = field(default_factory=lambda: [0.22, 0.72])
    y: list[float] = field(default_factory=lambda: [-0.4, 0.4])
    z: list[float] = field(default_factory=lambda: [0.11, 0.33])
    horizon: int = 100
    period_s: float = 0.1
    speed_m_s: float = 0.25
    tolerance_m: float = 0.02
    arrival_m: float = 0.003
    goal_height_m: float = 0.12
    agent_radius_m: float = 0.045
    margin_m: float = 0.02
    cell_m: float = 0.01
    view_m: float = 0.25
    blind_m: float = 0.08
    obstacle_size_m: list[float] = field(default_factory=lambda: [0.04, 0.3])
    obstacle_height_m: list[float] = field(default_factory=lambda: [0.1, 0.25])
