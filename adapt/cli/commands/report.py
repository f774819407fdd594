"""Merge the results of a sweep, or of any runs under one folder, into one report.

  runs=DIR
  out=DIR      gets report.html and summary.csv

Example: simadapt throw --multirun domain=dynamic,hard out=sweep
         simadapt report runs=sweep out=merged
"""

from dataclasses import dataclass
from pathlib import Path

from omegaconf import MISSING

from adapt.report import format_table


@dataclass
class Config:
    runs: str = MISSING
    out: str | None = None


def run(config: Config, out: Path) -> None:
    from adapt.sweeps import merge_runs

    for table in merge_runs(Path(config.runs), out):
        print(format_table(table), end="\n\n")
