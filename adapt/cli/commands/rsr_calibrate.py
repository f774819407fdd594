"""Find the camera's pose from the plane and the robot's own motion, with no board.

  task=navigation|manipulation   a base or an arm
  robot=ros2|ros                 as for `rsr deploy`; or robot=own robot._target_=my.Robot
  control.arm.model=FILE         an arm's MJCF or URDF; without it, a UR5
  task.agent_radius_m=0.176      a base's radius
  support=largest|lowest|near|far

The robot moves by itself, at 0.1 m/s: a base for a few minutes, an arm for one. Start a base in
full view, with 10 cm free all round. Look at overlay.png; pose.txt is then a `pose=` for
`rsr scene` and `rsr deploy`.

  simadapt rsr calibrate task=manipulation robot=ros2 out=my_calibration
"""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from omegaconf import MISSING

import adapt.cli.tasks  # noqa: F401
from adapt.cameras.poses import write_pose
from adapt.cli.robots import live_robot
from adapt.errors import check_choice
from adapt.rsr.calibration import calibrate
from adapt.rsr.calibration.overlay import draw_overlay
from adapt.rsr.painting import save_png
from adapt.rsr.perception.support import SUPPORTS
from adapt.rsr.robots.kinds import DriveConfig
from adapt.rsr.task import Task
from adapt.storage import save_stored


@dataclass
class Config:
    task: Task = MISSING
    robot: Any = MISSING
    control: DriveConfig = field(default_factory=DriveConfig)
    support: str = "largest"
    out: str | None = None

    def __post_init__(self) -> None:
        check_choice("support", self.support, SUPPORTS)


def run(config: Config, out: Path) -> None:
    with live_robot(config.robot, config.task, np.eye(4), config.control) as robot:
        found = calibrate(robot, config.task, config.control, config.support)
    write_pose(out / "pose.txt", found.camera.camera_to_robot)
    save_png(out / "overlay.png", draw_overlay(found))
    keys = "residual_m", "position_error_m", "angle_error_deg", "stops"
    save_stored(out, "calibration", 1, {key: getattr(found, key) for key in keys})
    x, y, z = found.camera.position
    print(
        f"The camera is at ({x:.3f}, {y:.3f}, {z:.3f}) m, with standard errors of "
        f"{1000 * found.position_error_m:.1f} mm and {found.angle_error_deg:.2f} degrees.\n"
        f"The residual over {found.stops} stops is {1000 * found.residual_m:.1f} mm."
    )
    if found.note:
        print(f"Warning: {found.note}", file=sys.stderr)
