"""Record where the throw landed, or that it missed.

  dir=DIR
  x= z= [y=]     where the ball's centre came down, in metres in the base frame, at any height
  missed=true    the ball was dropped, or its landing was not seen
  throw=N        the throw that is meant; by default the first that waits
  file=FILE      a spreadsheet with a row for each throw: x, z, and any of y, missed, throw
  log=FILE       what a whole arm's encoders read during the throw: t, on any clock, and JOINT_pos

Example: simadapt tune tell dir=my_robot x=1.62 z=0
"""

from dataclasses import dataclass
from pathlib import Path

from omegaconf import MISSING

from adapt.cli.own_code import OwnCode
from adapt.errors import SimadaptError
from adapt.throwing.tuning.folder import Tuner
from adapt.throwing.tuning.measurements import Measurement, describe
from adapt.throwing.tuning.sheets import read_measurements


@dataclass
class Config(OwnCode):
    dir: str = MISSING
    x: float | None = None
    z: float | None = None
    y: float | None = None
    missed: bool = False
    throw: int | None = None
    file: str | None = None
    log: str | None = None

    def __post_init__(self) -> None:
        if self.file and (self.missed or {self.x, self.y, self.z, self.throw} != {None}):
            raise SimadaptError("give file=, or one landing, not both")
        if self.file and self.log:
            raise SimadaptError("log= is of one throw: give it by itself, with throw=N")


def run(config: Config) -> None:
    tuner = Tuner(config.dir, config.plugged_methods())
    told = {entry.number for entry in tuner.log.told}
    if config.file:
        recorded = tuner.tell_many(read_measurements(Path(config.file)))
    elif config.log and not config.missed and {config.x, config.y, config.z} == {None}:
        print(f"Kept the encoder log of throw {tuner.tell_joints(config.log, config.throw)}")
        return
    else:
        landing = Measurement(config.x, config.z, config.y, config.missed, config.throw)
        recorded = tuner.tell_one(landing, joints=config.log)
    for number, entry in recorded.items():
        print(
            f"{'Corrected' if number in told else 'Recorded'} throw {number}: {describe(entry)}",
            flush=True,
        )
    if news := tuner.news():
        print(news)
