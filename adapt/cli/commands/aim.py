"""Export a policy's throw at one target, as a timed joint trajectory.

  policy=DIR     a saved policy or a tuning folder
  x= z= [y=]     the target, in metres in the base frame
  scene=DIR      from `rsr scene`: the arm and the ball clear what it saw, and without x= y= z=
                 the target is the scene's
  rate_hz=       of the robot's controller: a tuning folder's own, or else 500
  out=DIR        gets throw.csv and throw.json
  robot.limits=NAME|FILE robot.speed_limits= robot.acceleration_limits= robot.jerk_limits=
  robot.torque_limits=   the arm's true limits, where the policy lacks them; DIR keeps them

Example: simadapt aim policy=my_robot x=1.5 z=0.2 out=shot
"""

from dataclasses import dataclass, field
from pathlib import Path

from omegaconf import MISSING

from adapt.cli.own_code import OwnCode
from adapt.errors import SimadaptError
from adapt.experiments.comparison import millimetres
from adapt.throwing.arms.config import LimitsConfig
from adapt.throwing.arms.stated import notes
from adapt.throwing.export import aim, keep_limits, target_of
from adapt.throwing.tuning.folder import Tuner, load_policy


@dataclass
class Config(OwnCode):
    policy: str = MISSING
    x: float | None = None
    z: float | None = None
    y: float | None = None
    scene: str | None = None
    rate_hz: float | None = None
    robot: LimitsConfig = field(default_factory=LimitsConfig)
    out: str | None = None

    def __post_init__(self) -> None:
        if self.scene is None or {self.x, self.y, self.z} != {None}:
            for key in ("x", "z"):
                if getattr(self, key) is None:
                    raise SimadaptError(f"{key}= is needed: the target, in metres")


def run(config: Config, out: Path) -> None:
    policy, rate_hz = load_policy(config.policy, config.plugged_methods()), config.rate_hz
    if rate_hz is None:
        tuned = Path(config.policy, "tuning.json").exists()
        rate_hz = Tuner(config.policy).rate_hz if tuned else 500.0
    if config.robot != LimitsConfig():
        if config.x is not None and config.z is not None:
            target_of(policy, config.x, config.z, config.y)  # a mistyped command changes nothing
        keep_limits(config.policy, config.robot)
        policy = load_policy(config.policy, config.plugged_methods())
    throw = aim(policy, config.x, config.z, config.y, rate_hz, config.scene)
    throw.save(out)
    for note in notes(policy.workspace.arm):
        print(note)
    if config.x is None:
        print("The scene's target: x={:.3f} y={:.3f} z={:.3f}".format(*throw.target))
    print(f"Release at {throw.release_time_s:.3f} s of {throw.t[-1]:.3f} s")
    if throw.expected_error_m is not None:
        print(f"Expected error: {millimetres(throw.expected_error_m)} mm")
    if throw.expected_scatter_m is not None:
        print(f"Expected scatter: {millimetres(throw.expected_scatter_m)} mm")
