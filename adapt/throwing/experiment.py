"""The throwing experiment: adapt the kinematic policy with several methods, over several seeds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from adapt.errors import SimadaptError, check_range
from adapt.experiments.evaluation import World
from adapt.experiments.runs import Runs, run_methods
from adapt.methods import MethodFactory
from adapt.progress import progress
from adapt.throwing.arms.arm import Arm
from adapt.throwing.domains import Domain
from adapt.throwing.domains.catalogue import check_engine, make_domain
from adapt.throwing.domains.config import DomainConfig
from adapt.throwing.evaluation import ThrowingWorld
from adapt.throwing.kinds import AnyPolicy, adaptation_of
from adapt.throwing.policy import Policy
from adapt.throwing.settings import AdaptationConfig
from adapt.throwing.tuning.folder import start_policy


@dataclass
class ExperimentConfig(AdaptationConfig):
    exports: ClassVar[bool] = False
    domain: DomainConfig = field(default_factory=DomainConfig)
    seeds: int = 3
    """How many, counting up from `seed`. Each has its own pretraining, exploration and noise."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("seeds", self.seeds, 1, 1000)
        check_engine(self.domain)
        if self.start is None:
            self.domain.for_tool(self.tool.kind)  # refuses a gripper's timing for a spoon


def run_experiment(
    config: ExperimentConfig,
    own_methods: Mapping[str, MethodFactory] | None = None,
    own_domain: Callable[[Arm], Domain] | None = None,
) -> Runs:
    """`own_methods` can be named in `config.methods`; `own_domain` replaces the simulation."""
    plans = config.plans(own_methods)
    starts = {
        seed: dict.fromkeys(plans, start_policy(config, seed, own_methods))
        for seed in progress(range(config.seed, config.seed + config.seeds), "pretraining")
    }

    def make_world(start: AnyPolicy, seed: int) -> World:
        if not isinstance(start, Policy):
            from adapt.throwing.whole_arm.simulation import SimulatedArm, WholeArmWorld

            if own_domain:
                raise SimadaptError("own_domain needs three robot.joints; `tune` takes any world")
            return WholeArmWorld(SimulatedArm(start.workspace.arm, config.domain), seed)
        arm = start.workspace.arm
        domain = own_domain(arm) if own_domain else make_domain(arm, config.domain)
        return ThrowingWorld(domain, config.domain.landing_noise_m, seed)

    return run_methods(plans, starts, make_world, adaptation_of)
