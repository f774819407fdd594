"""Compare Real-Sim-Real with transfer of pixels or depth, randomisation and fine-tuning.

  task=navigation|manipulation
  methods=[transfer_rgb,transfer_depth,randomization,adaptation,rsr_cnn,rsr]
  seeds=3 seed=0     three seeds, counting up from 0
  episodes=200       for each method and seed, in its training world and in the test world
  learner.frames=10000 learner.updates=4000 learner.resolution=96   shared by the first five
  experiment=quick   a few minutes; `paper` is PPO on the paper's network, and needs a GPU

It writes scores.csv, learning curves and report.html. Each method and seed is kept once it is
trained, so the same command resumes after an interruption.

Example: simadapt rsr compare task=navigation seeds=1 out=comparison
"""

from dataclasses import dataclass
from pathlib import Path

from omegaconf import MISSING

import adapt.cli.tasks  # noqa: F401
from adapt.report import format_table
from adapt.rsr.baselines.config import CompareConfig
from adapt.rsr.task import Task


@dataclass
class Config(CompareConfig):
    task: Task = MISSING
    out: str | None = None


def run(config: Config, out: Path) -> float:
    from adapt.rsr.baselines.comparison import compare
    from adapt.rsr.evaluation.scores import success_rate
    from adapt.rsr.reports.comparison import write_outputs
    from adapt.rsr.reports.findings import finding, main_table, pooled

    comparison = compare(config)
    write_outputs(comparison, config, out)
    scores = comparison.scores
    print(format_table(main_table(scores, config)), finding(scores, config), sep="\n")
    return max(success_rate(pooled(scores, method, "real")) for method in config.methods)
