"""Show the throws spent, the expected error, and whether more throws would help.

  dir=DIR     gets status.png, a contour of the expected error

Example: simadapt tune status dir=my_robot
"""

import io
from dataclasses import dataclass

from omegaconf import MISSING

from adapt.cli.own_code import OwnCode
from adapt.storage import write_atomically
from adapt.throwing.tuning.folder import Tuner
from adapt.throwing.tuning.status import tuning_status


@dataclass
class Config(OwnCode):
    dir: str = MISSING


def run(config: Config) -> float:
    tuner = Tuner(config.dir, config.plugged_methods())
    status = tuning_status(tuner)
    print(status, flush=True)

    from adapt.throwing.reports.expected_error import plot_expected_error

    plot_expected_error(status.expected_error, status.landings, picture := io.BytesIO())
    write_atomically(tuner.folder / "status.png", picture.getvalue())
    print(f"Contour: {tuner.folder / 'status.png'}")
    return float(status.expected_error.values.mean())
