"""Take the last landing back, to tell it anew or to throw again.

  dir=DIR

Example: simadapt tune undo dir=my_robot
"""

from dataclasses import dataclass

from omegaconf import MISSING

from adapt.throwing.tuning.folder import Tuner


@dataclass
class Config:
    dir: str = MISSING


def run(config: Config) -> None:
    entry = Tuner(config.dir).undo()
    print(f"Took back: {entry}. `tune tell` corrects it, and `tune ask` writes its throw again")
