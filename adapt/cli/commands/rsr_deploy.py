"""Drive your own robot to its target with a trained policy.

  policy=DIR       the `out` of `rsr run`; segmenter=DIR gives it another segmenter
  goal=[x,y]       a point, or a list of them, in place of a labelled target; [x,y,z] for an arm
  start=[x,y]      roughly where a base with no label stands, if that is in doubt
  pilot=policy     or planner
  robot=ros2       a ROS 2 base or arm; robot=ros for ROS 1; or robot=own robot._target_=my.Robot
  pose=FILE        for ROS: 4 x 4 camera-to-robot, such as the pose.txt of `rsr scene`
  robot.frame=     in place of pose=: TF's name of the scene's frame
  agent=CLASS target=CLASS ignore=[CLASS,..]
  robot.rgb= robot.depth= robot.camera_info=   the camera's topics
  robot.odometry= robot.velocity=              a base's
  robot.joint_states= robot.trajectory=        an arm's
  control.base.speed_limit_m_s=0.5  control.arm.speed_limit_rad_s=1  control.wait_s=15

The robot keeps to space that is seen to be free, and waits while its way is blocked. A fault, an
error and Ctrl-C all stop it first. The frames and the commands are logged either way.

  simadapt rsr deploy policy=nav robot=ros2 pose=my_scene/pose.txt out=first_drive
"""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omegaconf import MISSING

from adapt.cameras.poses import read_pose
from adapt.cli.own_network import OwnNetwork
from adapt.cli.robots import live_robot
from adapt.errors import SimadaptError
from adapt.results import staged_results
from adapt.rsr.deployment.session import LiveConfig, load_policy, run_episode
from adapt.rsr.robots.ros_config import RosConfig


@dataclass
class Config(LiveConfig, OwnNetwork):
    robot: Any = MISSING
    pose: str | None = None
    out: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.robot, RosConfig) and bool(self.pose) == bool(self.robot.frame):
            raise SimadaptError(
                "a ROS robot needs either pose=, such as the pose.txt of `rsr scene`, or "
                "robot.frame= to take the pose from TF"
            )


def run(config: Config, out: Path) -> None:
    policy, roles = load_policy(config, config.network_factory())
    pose = read_pose(config.pose) if config.pose else None
    with (
        _log_kept(out, Path(str(config.out))),
        live_robot(config.robot, policy.task, pose, config.control) as robot,
    ):
        steps = run_episode(robot, policy, roles, config, out)
    print(f"The robot reached the {'goal' if config.goal else roles.target} in {steps} steps.")


@contextlib.contextmanager
def _log_kept(staged: Path, out: Path) -> Iterator[None]:
    """Other commands leave nothing when they fail, but a failed drive's log is what one needs."""
    try:
        yield
    except BaseException:
        if (staged / "log.csv").exists():
            with staged_results(out) as kept:
                for entry in list(staged.iterdir()):
                    entry.rename(kept / entry.name)
            print(f"The log is in {out}")
        raise
