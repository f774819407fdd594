"""Make a folder for adapting to a real robot, one throw at a time.

  dir=DIR
  budget=25                   throws
  methods=[gauss_newton]      or any other one
  rate_hz=500                 of the robot's controller
  robot=custom robot.model=FILE robot.joints=[a,b,c] robot.site=NAME robot.speed_limits=[..]
  robot.yaw_joint=NAME robot.torque_limits=[..]
  tool=spoon tool.length_m=0.25
  targets.x=[lo,hi] targets.z=[lo,hi] targets.y=[lo,hi]
  start=DIR                   go on from a saved policy

Example: simadapt tune new dir=my_robot tool=gripper targets.z=[0,0] budget=16
"""

from dataclasses import dataclass

import numpy as np
from omegaconf import MISSING

from adapt.throwing.tuning.folder import Tuner, TuningConfig


@dataclass
class Config(TuningConfig):
    dir: str = MISSING


def run(config: Config) -> None:
    tuner = Tuner.create(config.dir, config)
    workspace, log = tuner.start.workspace, tuner.log
    print(f"{config.dir} is ready for {log.budget} throws with {log.method}")
    print(f"Targets: {workspace.targets}")
    arm = workspace.arm
    if unknown := [
        n for n, i in zip(arm.joints, arm.throwing, strict=True) if np.isinf(arm.torque_limits[i])
    ]:
        print(
            f"The model has no torque limit for {', '.join(unknown)}; robot.torque_limits sets them"
        )
    print(f"Next: simadapt tune ask dir={config.dir}")
