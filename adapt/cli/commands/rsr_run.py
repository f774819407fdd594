"""Go from camera frames to a trained policy that drives a robot.

  task=navigation|manipulation   a TurtleBot 2 in a room, or a UR5 over a table
  episodes=200       unseen episodes to score on, in a simulated stand-in for the real world
  scene=DIR          train for your own scene, from `rsr scene`; add segmenter=DIR to deploy it
  experiment=quick   a small run to try things out; `paper` is the paper's network and Table 1
  ppo.steps=1200000  simulation.view.kind=polar|image  simulation.reward=progress|paper  seed=0

It writes scores.csv, learning curves, an animation and report.html, and `out` is then a
`policy=`. An interrupted run goes on from its last finished stage.

  simadapt rsr run task=manipulation out=reach
"""

from dataclasses import dataclass
from pathlib import Path

from omegaconf import MISSING

import adapt.cli.tasks  # noqa: F401
from adapt.cli.own_network import OwnNetwork
from adapt.report import format_table
from adapt.rsr.config import RunConfig
from adapt.rsr.task import Task


@dataclass
class Config(RunConfig, OwnNetwork):
    task: Task = MISSING
    out: str | None = None


def run(config: Config, out: Path) -> float:
    from adapt.rsr.evaluation.scores import score_table, success_rate
    from adapt.rsr.pipeline import real_sim_real
    from adapt.rsr.reports.run import summary, write_outputs

    result = real_sim_real(config, config.network_factory())
    write_outputs(result, config, out)
    print(summary(result), format_table(score_table(result.scores)), sep="\n")
    return success_rate(result.own_score.outcomes)
