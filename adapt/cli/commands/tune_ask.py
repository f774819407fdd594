"""Write the next throw to DIR/next/throw.csv and throw.json.

  dir=DIR
  count=1       several at once, as next/throw_NUMBER.csv, to be told from a spreadsheet
  rate_hz=      another rate than the folder's
  budget=       a new budget
  robot.limits=NAME|FILE robot.speed_limits= robot.acceleration_limits= robot.jerk_limits=
  robot.torque_limits=   the arm's true limits, where the folder lacks them; it keeps them

Asking again gives the same throws, until their landings are told.

Example: simadapt tune ask dir=my_robot
"""

from dataclasses import dataclass, field

from omegaconf import MISSING

from adapt.cli.own_code import OwnCode
from adapt.throwing.arms.config import LimitsConfig
from adapt.throwing.export import keep_limits
from adapt.throwing.tuning.folder import Tuner


@dataclass
class Config(OwnCode):
    dir: str = MISSING
    count: int = 1
    rate_hz: float | None = None
    budget: int | None = None
    robot: LimitsConfig = field(default_factory=LimitsConfig)


def run(config: Config) -> None:
    keep_limits(config.dir, config.robot)
    tuner = Tuner(config.dir, config.plugged_methods())
    throws = tuner.ask_many(config.count, config.rate_hz, config.budget)
    log = tuner.log
    for number, throw in zip((entry.number for entry in log.waiting), throws, strict=False):
        x, y, z = throw.target.round(3) + 0.0
        file = tuner.folder / "next" / ("throw.csv" if len(throws) == 1 else f"throw_{number}.csv")
        print(
            f"Throw {number} of {log.budget}, at x={x:.3f} y={y:.3f} z={z:.3f}: run {file}, "
            f"which releases at {throw.release_time_s:.3f} s"
        )
