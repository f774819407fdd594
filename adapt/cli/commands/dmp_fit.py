"""Fit a movement primitive to a recording, and show how well it reproduces it.

  input=FILE         a table, workbook or .npy array, a sample a row; [a.csv,b.csv] fits their mean
  columns=[x,y]      the columns to fit, by name or index from 0 (all that hold numbers)
  dt=0.002           seconds between rows, if the file has no time
  time=COLUMN        the time column (the one named time or t; with no header, the first)
  time_unit=ms       s, ms, us, ns or min (s, unless the name says, as in "t [ms]")
  orientation=[..]   the 4 columns of a quaternion or 3 of a rotation vector (from the values)
  n_weights=20       more weights follow finer detail
  at_rest=true       start and end with zero velocity (false: as recorded)
  out=DIR            receives dmp.json, reproduction.csv and fit.png

Example: simadapt dmp fit input=demo.csv columns=[x,y,z] out=pour
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from omegaconf import MISSING

from adapt.errors import check_range
from adapt.recordings import ReadOptions, fit_recordings
from dmp.core.kernels import MAX_WEIGHTS
from dmp.core.least_squares import SMOOTHING


@dataclass
class Config(ReadOptions):
    input: Any = MISSING
    n_weights: int = 20
    smoothing: float = SMOOTHING
    place_kernels: bool = True
    at_rest: bool = False
    out: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("n_weights", self.n_weights, 2, MAX_WEIGHTS)
        check_range("smoothing", self.smoothing, 1e-12, 1e12)


def run(config: Config, out: Path) -> float:
    """The root mean square error, for a sweeper."""
    paths = config.input if isinstance(config.input, list) else [config.input]
    velocity = 0.0 if config.at_rest else None
    result = fit_recordings(
        [str(path) for path in paths],
        config,
        config.n_weights,
        smoothing=config.smoothing,
        place_kernels=config.place_kernels,
        start_velocity=velocity,
        goal_velocity=velocity,
    )
    result.save(out)
    print(result.summary())
    return float(np.sqrt(np.mean(result.errors**2)))
