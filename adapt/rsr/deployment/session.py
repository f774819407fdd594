"""Check a policy against a robot, then drive it once."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from copy import replace
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from adapt.errors import SimadaptError
from adapt.rsr.controller import ControlConfig, Controller
from adapt.rsr.deployment.log import EpisodeLog
from adapt.rsr.deployment.loop import deploy
from adapt.rsr.perception import RoleConfig, Roles
from adapt.rsr.perception.denoising import despeckle
from adapt.rsr.perception.support import find_support
from adapt.rsr.robots import Robot
from adapt.rsr.robots.arm import ArmConfig
from adapt.rsr.robots.base import BaseConfig
from adapt.rsr.robots.drive import Halt
from adapt.rsr.segmenters import NetworkFactory

if TYPE_CHECKING:
    from adapt.rsr.learning.policy import Policy

_MOST_TILT_DEG = 2.0
_MOST_OFFSET = 0.03
"""Of the support plane from z = 0, as a fraction of the camera's height."""


def _gentle_control() -> ControlConfig:
    return ControlConfig(base=BaseConfig(speed_limit_m_s=0.5), arm=ArmConfig(speed_limit_rad_s=1.0))


@dataclass
class LiveConfig(RoleConfig):
    """What drives the robot. The agent and the target are by default those of the policy's scene.

    Attributes:
        segmenter: a folder that `rsr segmenter` wrote, in place of the policy's own.
        check_pose: refuse to move if the first frame's support plane is not at z = 0.
    """

    policy: str = "???"
    segmenter: str | None = None
    check_pose: bool = True
    control: ControlConfig = field(default_factory=_gentle_control)


def load_policy(
    config: LiveConfig, own_network: NetworkFactory | None = None
) -> tuple[Policy, Roles]:
    """The policy with its segmenter, and what that segmenter's classes mean."""
    from adapt.rsr.learning.policy import Policy
    from adapt.rsr.segmenters.fcn import FcnSegmenter

    policy = Policy.load(Path(config.policy), own_network, with_segmenter=not config.segmenter)
    folder = config.segmenter
    segmenter = FcnSegmenter.load(Path(folder), own_network) if folder else policy.segmenter
    if segmenter is None:
        raise SimadaptError(
            f"{config.policy} has no segmenter: give segmenter=, from `rsr segmenter`"
        )
    balls = policy.scene.agent, policy.scene.target
    agent, target = (b.name if b and b.name in segmenter.classes else None for b in balls)
    named = RoleConfig(config.agent or agent, config.target or target, config.ignore)
    roles = named.roles(segmenter.classes)
    classes = ", ".join(segmenter.classes[1:])
    if not roles.agent or not roles.target:
        raise SimadaptError(f"set {'target' if roles.agent else 'agent'}= to one of {classes}")
    if not roles.obstacles:
        raise SimadaptError(
            f"none of the classes {classes} is an obstacle, so none would be avoided"
        )
    return replace(policy, segmenter=segmenter), roles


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
    frame, camera = robot.read().frame, robot.camera
    if config.check_pose:
        support = find_support(despeckle(frame.depth), camera, camera.camera_to_robot)
        most_m = _MOST_OFFSET * abs(camera.position[2])
        if support.tilt_deg > _MOST_TILT_DEG or abs(support.offset_m) > most_m:
            raise Halt(
                f"by the pose, the support plane is tilted {support.tilt_deg:.1f} degrees and lies "
                f"at z = {support.offset_m:.3f} m, not 0; check it with `rsr scene`"
            )
    controller = Controller(policy, camera, roles, config.control)
    if not deploy(robot, controller, log := EpisodeLog(out, controller)):
        raise Halt(f"the robot did not reach the target in {log.steps} steps, and was stopped")
    return log.steps
