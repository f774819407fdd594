"""Write the next throw to DIR/next/throw.csv and throw.json.

  dir=DIR
  count=1       several at once, as next/throw_NUMBER.csv, to be told from a spreadsheet
  rate_hz=      another rate than the folder's
  budget=       a new budget

Asking again gives the same throws, until their landings are told.

Example: simadapt tune ask dir=my_robot
"""

from dataclasses import dataclass

from omegaconf import MISSING

from adapt.throwing.tuning.folder import Tuner


@dataclass
class Config:
    dir: str = MISSING
    count: int = 1
    rate_hz: float | None = None
    budget: int | None = None


def run(config: Config) -> None:
    tuner = Tuner(config.dir)
    throws = tuner.ask_many(config.count, config.rate_hz, config.budget)
    log = tuner.log
    for number, throw in enumerate(throws, len(log.told) + 1):
        x, y, z = throw.target.round(3) + 0.0
        file = tuner.folder / "next" / ("throw.csv" if len(throws) == 1 else f"throw_{number}.csv")
        print(
            f"Throw {number} of {log.budget}, at x={x:.3f} y={y:.3f} z={z:.3f}: run {file}, "
            f"which releases at {throw.release_time_s:.3f} s"
        )
