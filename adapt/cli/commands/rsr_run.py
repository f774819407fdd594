"""Go from camera frames to a trained policy that drives a robot.

  task=navigation|manipulation   a TurtleBot 2 in a room, or a UR5 over a table
  episodes=200       unseen episodes to score on, in a simulated test world
  world.troubles=[random]   or [all], or names such as [dark_obstacle,late_frames+wheel_slip]
  world.camera.position= .looks_at= .width= .latency_s=  world.command_delay_steps=  .wheel_slip=
  policy=DIR         score a policy from an earlier run of this task, and train nothing
  scene=DIR          train for your own scene, from `rsr scene`; no test world is used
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
    from adapt.rsr.reports.run import comparisons, summary, write_outputs

    result = real_sim_real(config, config.network_factory())
    write_outputs(result, config, out)
    print(summary(result), format_table(score_table(result.scores)), sep="\n")
    for title, _, table in comparisons(result):
        print(f"\n{title}", format_table(table), sep="\n")
    return success_rate(result.own_score.outcomes)
