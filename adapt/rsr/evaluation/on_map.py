"""Evaluate a policy on a user's map or scene, with a planner's waypoints and alone."""

from copy import replace
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from adapt.errors import SimadaptError, check_range
from adapt.rsr.controller.pilots import PolicyPilot
from adapt.rsr.evaluation.course import Course
from adapt.rsr.evaluation.ideal_robots import Run, drive
from adapt.rsr.planning import ball_radius
from adapt.rsr.readers.maps import Map, read_map
from adapt.rsr.robots.base import BaseConfig
from adapt.rsr.scene import Scene

if TYPE_CHECKING:
    from adapt.rsr.learning.policy import Policy

WAYPOINTS_OF = {"rsr": "always", "policy_alone": "never"}


@dataclass
class EvaluationConfig:
    """What to drive, and where.

    Attributes:
        start, goal: in the map's frame. A scene's agent and target are the defaults.
        radius_m, margin_m: the robot's, if they differ from those that the policy was trained with.
        guard: whether a move into an obstacle is bent to pass along it, as in deployment.
    """

    policy: str = "???"
    map: str | None = None
    scene: str | None = None
    start: list[float] | None = None
    goal: list[float] | None = None
    radius_m: float | None = None
    margin_m: float | None = None
    guard: bool = True
    base: BaseConfig = field(default_factory=BaseConfig)

    def __post_init__(self) -> None:
        if bool(self.map) == bool(self.scene):
            raise SimadaptError("give one of map=FILE.yaml and scene=DIR")
        if self.map and not (self.start and self.goal):
            raise SimadaptError("a map needs start=[x,y] and goal=[x,y]")
        if self.radius_m is not None:
            check_range("radius_m", self.radius_m, 0.005, 5)
        if self.margin_m is not None:
            check_range("margin_m", self.margin_m, 0, 5)


def evaluate(config: EvaluationConfig) -> tuple[Course, dict[str, Run]]:
    """The course that `config` describes, and what `drive_both_ways` gives on it."""
    site = read_map(config.map) if config.map else Map(Scene.load(Path(str(config.scene))))

    from adapt.rsr.learning.policy import Policy

    policy = Policy.load(Path(config.policy), with_segmenter=False)
    course = make_course(policy, site, config)
    return course, drive_both_ways(policy, course, config.base, config.guard)


def make_course(policy: Policy, site: Map, config: EvaluationConfig) -> Course:
    """The course that ``config`` asks for, for this policy's robot."""
    task, scene = policy.task, site.scene
    if config.map and task.robot != "base":
        raise SimadaptError("a map needs a policy for navigation, and this one is for manipulation")
    radius_m = config.radius_m or max(ball_radius(policy.scene, task), ball_radius(scene, task))
    margin_m = task.margin_m if config.margin_m is None else config.margin_m
    start, goal = config.start, config.goal
    if not start and scene.agent:
        start = scene.agent.center_m[: task.dims].round(3).tolist()
    if not goal and scene.target:
        goal = task.goal(scene.target).round(3).tolist()
    if not start or not goal:
        key, role = ("goal", "target") if start else ("start", "agent")
        raise SimadaptError(f"the scene has no {role}, so {key}= is needed")
    return Course(site, replace(task, agent_radius_m=radius_m, margin_m=margin_m), start, goal)


def drive_both_ways(
    policy: Policy, course: Course, base: BaseConfig, guarded: bool = True
) -> dict[str, Run]:
    """``rsr`` is given a planner's waypoints; ``policy_alone`` is given only the goal."""
    return {
        name: drive(course, PolicyPilot(policy, waypoints), base, guarded)
        for name, waypoints in WAYPOINTS_OF.items()
    }
