"""Write a fitted primitive's trajectory for a new start, goal or duration.

  model=FILE           the dmp.json of `simadapt dmp fit`, or its folder
  start=[..]           a value for each column, or for some: "start={z:0.3}"
  goal=[..]            the same for the goal
  duration=2.5         seconds (as recorded)
  dt=0.002             seconds between rows (the recording's own times)
  max_speed=1.0        play as fast as this allows: one limit, a list, or "{name:limit}"
  max_acceleration=5   the same, counted from rest and to rest
  max_turn_rate=2      rad/s for an orientation (1, under either of those limits)
  out=DIR              receives trajectory.csv and trajectory.png

Example: simadapt dmp play model=pour/dmp.json goal=[0.4,0.1,0.3] duration=2 dt=0.002
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omegaconf import MISSING

from adapt.errors import check_range
from adapt.recordings import Skill, play
from adapt.recordings.plot import plot_motion


@dataclass
class Config:
    model: str = MISSING
    start: Any = None
    goal: Any = None
    duration: float | None = None
    dt: float | None = None
    max_speed: Any = None
    max_acceleration: Any = None
    max_turn_rate: float | None = None
    out: str | None = None

    def __post_init__(self) -> None:
        for key in ("duration", "dt"):
            if (seconds := getattr(self, key)) is not None:
                check_range(key, seconds, 1e-9, 1e9)


def run(config: Config, out: Path) -> None:
    changes = {key: value for key, value in vars(config).items() if key not in ("model", "out")}
    skill = Skill.load(config.model)
    trajectory = play(skill, **changes)
    trajectory.save(out / "trajectory.csv")
    fitted = play(skill, duration=float(trajectory.t[-1]))
    labels = ("as fitted, stretched to this duration", "played")
    plot_motion(out / "trajectory.png", trajectory, [fitted], labels, skill.plain)
    print(f"Played {len(trajectory.t)} samples over {trajectory.t[-1]:.4g} s.")
