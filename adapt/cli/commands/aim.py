"""Export a policy's throw at one target, as a timed joint trajectory.

  policy=DIR     a saved policy or a tuning folder
  x= z= [y=]     the target, in metres in the base frame
  rate_hz=500    of the robot's controller
  out=DIR        gets throw.csv and throw.json

Example: simadapt aim policy=my_robot x=1.5 z=0.2 out=shot
"""

from dataclasses import dataclass
from pathlib import Path

from omegaconf import MISSING

from adapt.throwing.comparison import millimetres
from adapt.throwing.export import aim
from adapt.throwing.tuning.folder import load_policy


@dataclass
class Config:
    policy: str = MISSING
    x: float = MISSING
    z: float = MISSING
    y: float | None = None
    rate_hz: float = 500.0
    out: str | None = None


def run(config: Config, out: Path) -> None:
    throw = aim(load_policy(config.policy), config.x, config.z, config.y, config.rate_hz)
    throw.save(out)
    print(f"Release at {throw.release_time_s:.3f} s of {throw.t[-1]:.3f} s")
    if throw.expected_error_m is not None:
        print(f"Expected error: {millimetres(throw.expected_error_m)} mm")
