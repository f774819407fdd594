"""Adapt any skill in a simulated world, and compare methods.

  skill=slide                        an arm strikes a puck; the target world is MuJoCo
  skill=own skill._target_=M.NAME    a Skill in the module M, or a function that returns one
  +world._target_=M.FUNCTION         its target world: outcomes from (parameters, goals). By default
                                     the skill's simulation, with constants drawn from their priors
  noise=0.003                        of measuring an outcome; 0 by default for skill=own
  methods=[rwpl,lazy,gauss_newton]   also retrain, lazy_replay, residual, newton, sysid
  budget=N                           trials for each; by default 153, 200 and 25
  seeds=3 seed=0                     three seeds, counting up from 0
  codec=autoencoder                  or pca, none
  out=DIR

Example: simadapt adapt skill=slide methods=[gauss_newton,residual,newton] budget=16
"""

import pkgutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adapt.cli.configs import plug_in
from adapt.cli.own_code import OwnCode
from adapt.errors import SimadaptError
from adapt.experiments.black_box import BlackBoxConfig, run_experiment, write_experiment
from adapt.experiments.comparison import error_table, finding, score
from adapt.report import format_table
from adapt.skills.skill import Skill


@dataclass
class Config(OwnCode, BlackBoxConfig):
    skill: dict[str, Any] = field(default_factory=dict)
    world: dict[str, Any] = field(default_factory=dict)
    own_codec: dict[str, Any] = field(default_factory=dict)
    out: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_methods(self.methods)


def run(config: Config, out: Path) -> float:
    skill = _skill(config.skill)
    play = plug_in("world", config.world) if config.world else None
    codec = plug_in("own_codec", config.own_codec) if config.own_codec else None
    results = run_experiment(skill, config, play, config.plugged_methods(), codec)
    if play:
        world = config.world["_target_"]
    elif skill.physics:
        world = "its own simulation, with constants drawn from their priors"
    else:
        world = "its own simulation, unchanged since it names no constants"
    title = f"{config.skill['_target_']}, adapted to {world}"
    print(title, format_table(error_table(results)), finding(results), sep="\n\n", flush=True)
    write_experiment(results, out, title, (out / "config.yaml").read_text())
    return score(results)


def _skill(node: dict[str, Any]) -> Skill:
    """Hydra can only call what `_target_` names, and a `Skill` is no function."""
    name = str(node.get("_target_"))
    if "" not in sys.path:
        sys.path.append("")  # as in `plug_in`
    try:
        skill = pkgutil.resolve_name(name)
        if callable(skill):
            skill = plug_in("skill", node)()
        elif len(node) > 1:
            raise SimadaptError(f"skill: {name} is no function, so it takes no keys")
    except SimadaptError:
        raise
    except Exception as error:  # the user's module may raise anything
        raise SimadaptError(
            f"skill: cannot load {name}: {type(error).__name__}: {error}"
        ) from error
    if not isinstance(skill, Skill):
        raise SimadaptError(f"skill: {name} must be an adapt.Skill, or a function that returns one")
    return skill
