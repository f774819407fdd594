"""Make a folder for adapting to a real robot, one throw at a time.

  dir=DIR
  budget=25                   throws
  methods=[gauss_newton]      or any other one
  rate_hz=500                 of the robot's controller
  robot=custom robot.model=FILE robot.joints=[a,b,c] robot.site=NAME robot.speed_limits=[..]
  robot.yaw_joint=NAME robot.limits=NAME|FILE robot.acceleration_limits= robot.torque_limits=
  tool=spoon tool.length_m=0.25
  targets.x=[lo,hi] targets.z=[lo,hi] targets.y=[lo,hi]
  start=DIR                   go on from a saved policy

Example: simadapt tune new dir=my_robot tool=gripper targets.z=[0,0] budget=16
"""

from dataclasses import dataclass

from omegaconf import MISSING

from adapt.cli.own_code import OwnCode, plug_codec
from adapt.throwing.arms.stated import notes
from adapt.throwing.tuning.folder import Tuner, TuningConfig


@dataclass
class Config(OwnCode, TuningConfig):
    dir: str = MISSING


def run(config: Config) -> None:
    plug_codec(config)
    tuner = Tuner.create(config.dir, config, config.plugged_methods())
    workspace, log = tuner.start.workspace, tuner.log
    print(f"{config.dir} is ready for {log.budget} throws with {log.method}")
    print(f"Targets: {workspace.targets}")
    for note in notes(workspace.arm):
        print(note)
    print(f"Next: simadapt tune ask dir={config.dir}")
