"""Animate the arm throwing at a target, before and after adaptation.

  policy=DIR     a saved policy or a tuning folder
  x= z= [y=]     the target
  domain=NAME    by default the one that the policy was adapted in, or else dynamic
  out=DIR        gets replay.gif

Example: simadapt replay policy=results/policies/gauss_newton x=1.7 z=0.3
"""

from dataclasses import dataclass
from pathlib import Path

from omegaconf import MISSING

from adapt.cli.own_code import OwnCode
from adapt.experiments.comparison import millimetres
from adapt.throwing.domains.config import DomainConfig, load_domain
from adapt.throwing.export import target_of
from adapt.throwing.tuning.folder import load_policy


@dataclass
class Config(OwnCode):
    policy: str = MISSING
    x: float = MISSING
    z: float = MISSING
    y: float | None = None
    domain: DomainConfig | None = None
    out: str | None = None


def run(config: Config, out: Path) -> None:
    from adapt.throwing.reports.replay import render_replay

    policy = load_policy(config.policy, config.plugged_methods())
    domain = config.domain or load_domain(Path(config.policy))
    target = target_of(policy, config.x, config.z, config.y)
    errors = render_replay(policy, target, domain or DomainConfig(), out / "replay.gif")
    print("Error in mm: {} unadapted, {} adapted".format(*map(millimetres, errors)))
