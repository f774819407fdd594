"""Load a policy and its goal, connect to a robot, and drive it once."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from copy import replace
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from adapt.errors import SimadaptError, check_choice
from adapt.rsr.controller import ControlConfig, Controller
from adapt.rsr.controller.pilots import PlannerPilot
from adapt.rsr.deployment.log import EpisodeLog
from adapt.rsr.deployment.loop import deploy
from adapt.rsr.perception import RoleConfig, Roles
from adapt.rsr.planning import ball_radius
from adapt.rsr.robots import Robot
from adapt.rsr.robots.arm import ArmConfig
from adapt.rsr.robots.base import BaseConfig
from adapt.rsr.robots.drive import Halt
from adapt.rsr.segmenters import NetworkFactory

if TYPE_CHECKING:
    from adapt.rsr.learning.policy import Policy

PILOTS = ("policy", "planner")
_MOST_GOALS = 1000


def _gentle_control() -> ControlConfig:
    return ControlConfig(base=BaseConfig(speed_limit_m_s=0.5), arm=ArmConfig(speed_limit_rad_s=1.0))


@dataclass
class LiveConfig(RoleConfig):
    """What drives the robot. The agent and the target are by default those of the policy's scene.

    Attributes:
        segmenter: a folder that `rsr segmenter` wrote, in place of the policy's own.
        pilot: what steers, the `policy` or the `planner`. Both have the same protections.
        goal: a point in the scene's frame, or a list of them, in place of the labelled target.
        start: roughly where a base with no label stands, as [x, y].
        check_pose: refuse to move if the first frame's support plane is not at z = 0.
    """

    policy: str = "???"
    segmenter: str | None = None
    pilot: str = "policy"
    goal: list[Any] | None = None
    start: list[float] | None = None
    check_pose: bool = True
    control: ControlConfig = field(default_factory=_gentle_control)

    def __post_init__(self) -> None:
        check_choice("pilot", self.pilot, PILOTS)
        if self.start is not None and not (len(self.start) == 2 and np.isfinite(self.start).all()):
            raise SimadaptError(f"start must be [x,y] in metres, not {self.start}")
        if self.goal is not None and self.target:
            raise SimadaptError("give goal= or target=, not both")


def load_policy(
    config: LiveConfig, own_network: NetworkFactory | None = None
) -> tuple[Policy, Roles]:
    """The policy with its segmenter, and what that segmenter's classes mean."""
    from adapt.rsr.learning.policy import Policy
    from adapt.rsr.segmenters.fcn import FcnSegmenter

    policy = Policy.load(Path(config.policy), own_network, with_segmenter=not config.segmenter)
    folder = config.segmenter
    segmenter = FcnSegmenter.load(Path(folder), own_network) if folder else policy.segmenter
    policy, has_goal = replace(policy, segmenter=segmenter), goals_of(config, policy) is not None
    if segmenter is None:
        if not has_goal:
            raise SimadaptError(
                f"{config.policy} has no segmenter to find a target with: name a point with goal=, "
                "or give segmenter=, from `rsr segmenter`"
            )
        return policy, Roles(None, None, [])
    balls = policy.scene.agent, policy.scene.target
    agent, target = (b.name if b and b.name in segmenter.classes else None for b in balls)
    named = RoleConfig(config.agent or agent, config.target or target, config.ignore)
    roles = named.roles(segmenter.classes)
    if not (roles.target or has_goal):
        classes = ", ".join(segmenter.classes[1:])
        raise SimadaptError(f"set target= to one of {classes}, or name a point with goal=")
    return policy, roles


def goals_of(config: LiveConfig, policy: Policy) -> np.ndarray | None:
    """The points of `config.goal`, (N, dims), if the policy's workspace holds them all."""
    if config.goal is None:
        return None
    task, axes = policy.task, "xyz"[: policy.task.dims]
    try:
        goals = np.atleast_2d(np.array(config.goal, float))
    except TypeError, ValueError:
        goals = np.empty(0)
    if goals.shape[1:] != (task.dims,) or len(goals) > _MOST_GOALS:
        raise SimadaptError(
            f"for {task.name}, goal must be [{','.join(axes)}] in metres, or a list of up to "
            f"{_MOST_GOALS} such points"
        )
    low, high = task.workspace(policy.scene.grid, ball_radius(policy.scene, task))
    for goal in goals[~((goals >= low) & (goals <= high)).all(axis=1)]:
        spans = (f"{a} from {b:.2f} to {c:.2f}" for a, b, c in zip(axes, low, high, strict=True))
        raise SimadaptError(
            f"the goal {goal.tolist()} is outside the workspace: {', '.join(spans)}"
        )
    return goals


@contextlib.contextmanager
def connected(connect: Callable[..., Robot], **offered: object) -> Iterator[Robot]:
    """The robot that `connect` makes. If that is a context manager, it is entered and left.

    Args:
        offered: each is passed on if `connect` has a parameter of its name with no default.
    """
    parameters = inspect.signature(connect).parameters.values()
    wanted = {
        p.name: offered[p.name] for p in parameters if p.name in offered and p.default is p.empty
    }
    for name in (name for name, value in wanted.items() if value is None):
        raise SimadaptError(f"this robot needs {name}=")
    robot = connect(**wanted)
    with contextlib.ExitStack() as stack:
        if isinstance(robot, contextlib.AbstractContextManager):
            stack.enter_context(robot)
        yield robot


def run_episode(robot: Robot, policy: Policy, roles: Roles, config: LiveConfig, out: Path) -> int:
    """Drive to the target, logging to ``out``; gives the steps taken, or raises `Halt`."""
    robot.stop()
    robot.read()  # a robot may learn its calibration with its first frame
    controller = Controller(
        policy,
        robot.camera,
        roles,
        config.control,
        PlannerPilot() if config.pilot == "planner" else None,
        goals=goals_of(config, policy),
        start=None if config.start is None else np.array(config.start),
        check_pose=config.check_pose,
    )
    if not deploy(robot, controller, log := EpisodeLog(out, controller)):
        raise Halt(f"the robot did not reach the target in {log.steps} steps, and was stopped")
    return log.steps
