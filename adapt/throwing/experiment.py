"""The throwing experiment: adapt the kinematic policy with several methods, over several seeds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from threadpoolctl import threadpool_limits

from adapt.errors import SimadaptError, check_choice, check_range
from adapt.progress import progress
from adapt.throwing.adaptation import Adaptation
from adapt.throwing.arms.arm import Arm
from adapt.throwing.comparison import Runs
from adapt.throwing.domains import Domain
from adapt.throwing.domains.config import DomainConfig
from adapt.throwing.domains.dynamic import MujocoDomain
from adapt.throwing.domains.kinematic import KinematicDomain
from adapt.throwing.evaluation import evaluate
from adapt.throwing.methods import MethodFactory
from adapt.throwing.methods.catalogue import METHODS
from adapt.throwing.runs import run_method
from adapt.throwing.settings import AdaptationConfig
from adapt.throwing.tuning.folder import start_policy

OWN_METHOD_BUDGET = 25


@dataclass
class ExperimentConfig(AdaptationConfig):
    domain: DomainConfig = field(default_factory=DomainConfig)
    seeds: int = 3
    """How many, counting up from `seed`. Each has its own pretraining, exploration and noise."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("seeds", self.seeds, 1, 1000)
        if self.domain.release_delay_s and self.tool.kind != "gripper" and self.start is None:
            raise SimadaptError("domain.release_delay_s needs tool=gripper: a spoon has no trigger")


def make_domain(arm: Arm, config: DomainConfig) -> Domain:
    return KinematicDomain(config) if config.engine == "kinematic" else MujocoDomain(arm, config)


def run_experiment(
    config: ExperimentConfig,
    own_methods: Mapping[str, MethodFactory] | None = None,
    own_domain: Callable[[Arm], Domain] | None = None,
) -> Runs:
    """`own_methods` can be named in `config.methods`; `own_domain` replaces the simulation."""
    own = dict(own_methods or {})
    for name in config.methods:
        check_choice("methods", name, [*METHODS, *own])
    plans = {
        name: (own[name], OWN_METHOD_BUDGET if config.budget is None else config.budget)
        if name in own
        else (config.factory(name), config.budget_of(name))
        for name in config.methods
    }
    seeds = range(config.seed, config.seed + config.seeds)
    starts = {seed: start_policy(config, seed) for seed in progress(seeds, "pretraining")}
    results: Runs = {name: [] for name in plans}
    total = len(seeds) * sum(budget for _, budget in plans.values())
    # The cores go to the simulation: the matrices here are too small to gain from them.
    with progress(None, "throwing", total) as bar, threadpool_limits(1):
        for seed, start in starts.items():
            arm = start.workspace.arm
            domain = own_domain(arm) if own_domain else make_domain(arm, config.domain)
            unadapted, noise = evaluate(start, domain), config.domain.landing_noise_m
            for name, (factory, budget) in plans.items():
                adaptation = Adaptation(factory, start, budget, seed)
                results[name].append(
                    run_method(adaptation, domain, seed, noise, unadapted, bar.update)
                )
    return results
