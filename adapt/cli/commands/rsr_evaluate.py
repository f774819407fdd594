"""Drive a trained policy across your own map or scene.

  policy=DIR               the `out` of `rsr run`
  map=FILE.yaml            a ROS map_server map; or scene=DIR, the `out` of `rsr scene`
  start=[x,y] goal=[x,y]   in metres, with z for reaching; a scene's agent and target by default
  radius_m= margin_m=      your robot's radius, and the room that it keeps

The policy drives twice: given a planner's waypoints (`rsr`, in path.csv), and given only the
goal (`policy_alone`, in path_alone.csv). path.png shows both.

  simadapt rsr evaluate policy=nav map=office.yaml start=[0,0] goal=[8,3] out=office_run
"""

from dataclasses import dataclass
from pathlib import Path

from adapt.rsr.evaluation.course import length
from adapt.rsr.evaluation.on_map import EvaluationConfig, evaluate


@dataclass
class Config(EvaluationConfig):
    out: str | None = None


def run(config: Config, out: Path) -> float:
    course, runs = evaluate(config)
    from adapt.rsr.reports.map import write_outputs

    write_outputs(course, runs, out)
    for name, driven in runs.items():
        steps, metres = driven.outcome.steps, length(driven.path)
        print(
            f"{name}: {driven.outcome.failure or 'arrived'}, after {metres:.2f} m and {steps} steps"
        )
    return float(not runs["rsr"].outcome.failure)
