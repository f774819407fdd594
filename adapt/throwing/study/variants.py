"""Every variant of the study, and the runs of each, which are cached as they finish."""

from collections.abc import Iterable
from copy import replace
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from threadpoolctl import threadpool_limits

from adapt.cache import cached, source_fingerprint
from adapt.errors import check_range
from adapt.experiments.runs import Run, Runs, run_method
from adapt.methods.catalogue import (
    MAX_BUDGET,
    METHODS,
    MethodSettings,
    method_factory,
    needs_mapper,
)
from adapt.progress import progress
from adapt.throwing.domains.catalogue import check_engine, make_domain
from adapt.throwing.domains.config import DRAKE, NAMED, DomainConfig, drawn_at_random
from adapt.throwing.evaluation import ThrowingWorld
from adapt.throwing.methods import ThrowAdaptation
from adapt.throwing.policy import Policy
from adapt.throwing.policy.pretraining import SkillConfig, pretrained_policy

NOISE_M = 0.005
CHOSEN_COUNTS = (5, 150)
WORLDS = ("dynamic", "noisy", "hard", "realistic")
"""Every method runs in each of these, and with `drake=true` in Drake too."""
MODEL_METHODS = [method for method in METHODS if not needs_mapper(method)]


@dataclass
class StudyConfig(MethodSettings, SkillConfig):
    exports: ClassVar[bool] = False
    domain: DomainConfig = field(default_factory=DomainConfig)
    """What the study calls `dynamic`; the noisy and the random domains derive from it."""
    seeds: int = 10
    seed: int = 0
    budget: int | None = None
    """Caps every run, for a quick look."""
    drake: bool = False
    """Adds the domain `drake`, which takes several times as long as all else."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for domain in [self.domain, *[DRAKE] * self.drake]:
            check_engine(domain)
        self.domain.for_tool(self.tool.kind)  # refuses a gripper's timing for a spoon
        check_range("seeds", self.seeds, 1, 1000)
        check_range("seed", self.seed, 0, 2**31)
        if self.budget is not None:
            check_range("budget", self.budget, 1, MAX_BUDGET)


@dataclass(frozen=True)
class Variant:
    method: str
    world: str = "dynamic"
    codec: str | None = None
    changes: dict[str, Any] = field(default_factory=dict)
    """To the method's settings."""
    after: str | None = None
    """The variant whose policy it starts from."""


def name_in(world: str, method: str) -> str:
    """The name of the variant that runs `method` in `world`."""
    return method if world == "dynamic" else f"{method}_{world}"


def _in_world(world: str, methods: Iterable[str] = METHODS) -> dict[str, Variant]:
    return {name_in(world, method): Variant(method, world) for method in methods}


def _variants() -> dict[str, Variant]:
    variants: dict[str, Variant] = {}
    for world in WORLDS:
        variants |= _in_world(world)
        variants[name_in(world, "rwpl_no_rl")] = Variant("rwpl", world, changes={"chosen": 0})
    variants |= _in_world("random", MODEL_METHODS)
    variants["rwpl_12_targets"] = Variant("rwpl", changes={"targets": 12})
    for codec in ("pca", "none"):
        variants[f"rwpl_codec_{codec}"] = Variant("rwpl", codec=codec)
    for count in CHOSEN_COUNTS:
        variants[f"rwpl_{count}_chosen"] = Variant("rwpl", changes={"chosen": count})
    for method in ("rwpl", "gauss_newton"):
        variants[f"{method}_chain"] = Variant(method, "hard", after=method)
    return variants


VARIANTS = _variants()


def run_study(config: StudyConfig) -> Runs:
    """By variant. An interrupted study goes on after its last finished run."""
    variants = VARIANTS | (_in_world("drake") if config.drake else {})
    results: Runs = {name: [] for name in variants}
    seeds = range(config.seed, config.seed + config.seeds)
    with progress(None, "runs", len(seeds) * len(variants)) as bar, threadpool_limits(1):
        for seed in seeds:
            for name, variant in variants.items():
                earlier = results[variant.after][-1] if variant.after else None
                results[name].append(_run(config, variant, seed, earlier))
                bar.update()
    return results


def _run(config: StudyConfig, variant: Variant, seed: int, earlier: Run | None) -> Run:
    skill = replace(config, codec=variant.codec or config.codec)
    start = earlier.policy if earlier else pretrained_policy(skill, seed)
    settings = replace(getattr(config, variant.method), **variant.changes)
    budget = min(settings.budget, config.budget or MAX_BUDGET)
    derived = {
        "dynamic": config.domain,
        "noisy": replace(config.domain, landing_noise_m=NOISE_M),
        "random": drawn_at_random(config.domain, seed),
    }
    world = (NAMED | derived)[variant.world]

    def build(folder: Path) -> None:
        factory = method_factory(variant.method, settings)
        domain = make_domain(start.workspace.arm, world)
        adaptation = ThrowAdaptation(factory, start, budget, seed)
        run_method(adaptation, ThrowingWorld(domain, world.landing_noise_m, seed), seed).save(
            folder
        )

    key = [
        source_fingerprint("adapt", "dmp"),
        asdict(start.workspace),
        start.mapper,
        variant,
        settings,
        budget,
        world,
        seed,
    ]
    return cached("runs", key, build, lambda folder: Run.load(folder, Policy.load))
