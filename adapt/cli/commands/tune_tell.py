"""Record where the throw landed, or that it missed.

  dir=DIR
  x= z= [y=]     where the ball's centre came down, in metres in the base frame, at any height
  missed=true    the ball was dropped, or its landing was not seen
  throw=N        the throw that is meant; by default the first that waits
  file=FILE      a spreadsheet with a row for each throw: x, z, and any of y, missed, throw
  track=FILE     in place of x and y: the flight, as `measure` takes it; or video= or bag=, with
                 camera= and pose=. z is then the target's by default
  log=FILE       what a whole arm's encoders read during the throw: t, on any clock, and JOINT_pos

Example: simadapt tune tell dir=my_robot x=1.62 z=0
"""

from dataclasses import dataclass
from pathlib import Path

from omegaconf import MISSING

from adapt.cli.own_code import OwnCode
from adapt.errors import SimadaptError, check_range
from adapt.throwing.measuring import PlannedRelease
from adapt.throwing.measuring.sources import SourceConfig
from adapt.throwing.tuning.folder import Tuner
from adapt.throwing.tuning.measurements import Measurement, describe
from adapt.throwing.tuning.sheets import read_measurements
from adapt.tuning.log import trials_of


@dataclass
class Config(OwnCode, SourceConfig):
    dir: str = MISSING
    x: float | None = None
    z: float | None = None
    y: float | None = None
    missed: bool = False
    throw: int | None = None
    file: str | None = None
    log: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.names_a_flight and (self.file or self.missed or {self.x, self.y} != {None}):
            raise SimadaptError("give a flight to measure, or the landing itself, not both")
        if self.z is not None and self.names_a_flight:
            check_range("z", self.z, -100, 100)
        if self.file and (self.missed or {self.x, self.y, self.z, self.throw} != {None}):
            raise SimadaptError("give file=, or one landing, not both")
        if self.file and self.log:
            raise SimadaptError("log= is of one throw: give it by itself, with throw=N")


def run(config: Config) -> None:
    tuner = Tuner(config.dir, config.plugged_methods())
    told = {entry.number for entry in tuner.log.told}
    if config.file:
        recorded = tuner.tell_many(read_measurements(Path(config.file)))
    elif config.names_a_flight:
        recorded = tuner.tell_one(_measured(config, tuner), joints=config.log)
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


def _measured(config: Config, tuner: Tuner) -> Measurement:
    log = tuner.log
    entry = next(iter(log.waiting), None) if config.throw is None else log.find(config.throw)
    if entry is None:
        raise SimadaptError("no such throw is waiting for its landing: `tune ask` gives the next")
    plan = PlannedRelease(*(part[0] for part in tuner.start.launches(trials_of([entry]))))
    landing = config.measure(entry.goal[2] if config.z is None else config.z, plan)
    for remark in landing.remarks():
        print(remark)
    return Measurement.of_flight(landing, plan, entry.number)
