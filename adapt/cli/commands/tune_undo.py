"""Take the last landing back, to tell it anew or to throw again.

  dir=DIR
  throw=N     the landing of another throw than the last

Example: simadapt tune undo dir=my_robot
"""

from dataclasses import dataclass

from omegaconf import MISSING

from adapt.cli.own_code import OwnCode
from adapt.throwing.tuning.folder import Tuner
from adapt.throwing.tuning.measurements import describe


@dataclass
class Config(OwnCode):
    dir: str = MISSING
    throw: int | None = None


def run(config: Config) -> None:
    entry = Tuner(config.dir, config.plugged_methods()).undo(config.throw)
    print(
        f"Took back throw {entry.number}: {describe(entry)}. `tune tell` corrects it, and "
        "`tune ask` writes the throw again"
    )
