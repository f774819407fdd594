"""Adapt a kinematic throwing policy to a MuJoCo arm, and compare methods.

  methods=[rwpl,lazy,gauss_newton]   also retrain, lazy_replay, residual, newton, sysid
  budget=N                           throws for each; by default 153, 200 and 25
  seeds=3 seed=0                     three seeds, counting up from 0
  domain=dynamic                     or realistic, drake, hard, kinematic
  domain.servo_hz=7                  and so on: change one property of the domain
  robot=pa10 tool=spoon              or robot=custom, tool=gripper
  codec=autoencoder                  or pca, none
  targets.x=[1.2,1.9] targets.z=[0,0.5]
  start=DIR                          go on from a saved policy
  out=DIR

Example: simadapt throw methods=[gauss_newton,residual] domain=hard budget=16
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adapt.cli.configs import plug_in
from adapt.cli.own_code import OwnCode, plug_codec
from adapt.experiments.comparison import error_table, finding, score
from adapt.report import format_table
from adapt.throwing.experiment import ExperimentConfig, run_experiment


@dataclass
class Config(OwnCode, ExperimentConfig):
    own_domain: dict[str, Any] = field(default_factory=dict)
    out: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_methods(self.methods)


def run(config: Config, out: Path) -> float:
    plug_codec(config)
    domain = plug_in("own_domain", config.own_domain) if config.own_domain else None
    results = run_experiment(config, config.plugged_methods(), domain)
    print(format_table(error_table(results)), finding(results), sep="\n\n", flush=True)

    from adapt.throwing.reports.results import write_experiment

    write_experiment(
        results, out, None if domain else config.domain, (out / "config.yaml").read_text()
    )
    return score(results)
