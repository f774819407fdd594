"""Make a folder for adapting to a real robot, one throw at a time.

  dir=DIR
  budget=25                   throws
  methods=[gauss_newton]      or any other one
  rate_hz=500                 of the robot's controller
  robot=custom tool=gripper robot.model=FILE robot.site=NAME robot.limits=NAME|FILE
                              the whole arm throws
  robot.joints=[a,b,c] [robot.yaw_joint=NAME] tool=spoon      or three parallel joints do
  robot.speed_limits= robot.acceleration_limits= robot.jerk_limits= robot.torque_limits=
  tool.offset_m=[x,y,z] or tool.length_m=0.25;  tool.mass_kg=0.1
  tool.release_delay_s=0.05 tool.release_jitter_s=0.007 tool.ball_radius_m=0.02
  targets.x=[lo,hi] targets.y=[lo,hi] or targets.distance=[lo,hi] targets.bearing_deg=[lo,hi]
  targets.z=[lo,hi] targets.entry_deg=
  start=DIR                   go on from a saved policy

Example: simadapt tune new dir=my_robot tool=gripper targets.z=[0,0] budget=16
"""

from dataclasses import dataclass

from omegaconf import MISSING

from adapt.cli.own_code import OwnCode, plug_codec
from adapt.throwing.arms.stated import notes
from adapt.throwing.database import Workspace
from adapt.throwing.tuning.folder import Tuner, TuningConfig


@dataclass
class Config(OwnCode, TuningConfig):
    dir: str = MISSING


def run(config: Config) -> None:
    plug_codec(config)
    tuner = Tuner.create(config.dir, config, config.plugged_methods())
    workspace, log = tuner.start.workspace, tuner.log
    print(f"{config.dir} is ready for {log.budget} throws with {log.method}")
    if not isinstance(workspace, Workspace):
        print(f"This arm covers {workspace.coverage}")
    print(f"Targets: {workspace.targets}")
    for note in notes(workspace.arm):
        print(note)
    print(f"Next: simadapt tune ask dir={config.dir}")
