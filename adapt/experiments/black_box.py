"""The experiment for a `Skill`: adapt it with several methods, over several seeds."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from adapt.errors import SimadaptError, check_choice, check_range
from adapt.experiments.evaluation import EVALUATION_GOALS, Evaluation, Terms
from adapt.experiments.runs import Runs, run_methods
from adapt.experiments.settings import MethodsConfig
from adapt.learning.codecs import CODECS
from adapt.learning.pretraining import CodecFactory
from adapt.methods import MethodFactory
from adapt.methods.catalogue import needs_mapper
from adapt.progress import progress
from adapt.skills.aiming import SimulationAiming
from adapt.skills.policies import SkillPolicy
from adapt.skills.pretraining import pretrain
from adapt.skills.skill import Skill
from adapt.tuning.adapter import SkillAdaptation
from adapt.tuning.loop import Trials

Play = Callable[..., Any]
"""A target world: the outcomes (N, G) of `parameters` (N, P) and `goals` (N, G), with a row of NaN
for a miss. If it has an argument `seed`, it gets that of the run."""

_DATABASE_GOALS = 144


@dataclass
class BlackBoxConfig(MethodsConfig):
    seeds: int = 3
    """How many, counting up from `seed`. Each has its own world, pretraining and noise."""
    codec: str = "autoencoder"
    noise: float = 0.0
    """The standard deviation of measuring each number of an outcome. The evaluation has none."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("seeds", self.seeds, 1, 1000)
        check_range("noise", self.noise, 0)
        check_choice("codec", self.codec, CODECS)


class SkillWorld:
    """The `World` of a skill.

    Args:
        skill: Gives the goals and the bounds.
        play: The target. Without one it is the skill's simulation, with constants that `seed`
            draws from their priors.
        seed: Of the run.
        noise: As in `BlackBoxConfig`.
    """

    terms = Terms()

    def __init__(self, skill: Skill, play: Play | None, seed: int, noise: float = 0.0) -> None:
        self._noise, self._goals = noise, skill.goals.spanning(EVALUATION_GOALS)
        drawn = skill.constants(np.random.default_rng([seed, 3]).normal(size=len(skill.physics)))
        if play and "seed" in inspect.signature(play).parameters:
            play = functools.partial(play, seed=seed)

        def target(parameters: np.ndarray, goals: np.ndarray, _: object) -> Any:
            return play(parameters, goals) if play else skill.simulate(parameters, goals, drawn)

        corners = [(box.low, box.high) for box in (skill.goals, skill.parameters)]
        self._checked = Skill(corners[0], corners[1], target)

    def outcomes(self, parameters: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """(N, G) as they truly are."""
        try:
            return self._checked.outcomes(parameters, goals)
        except SimadaptError as error:
            raise SimadaptError(str(error).replace("simulate", "the target world", 1)) from error

    def play(self, start: SkillPolicy, trials: Trials, rng: np.random.Generator) -> np.ndarray:
        outcomes = self.outcomes(start.decode(trials.latents), trials.goals)
        return outcomes + rng.normal(0, self._noise, outcomes.shape)

    def evaluate(self, policy: SkillPolicy) -> Evaluation:
        return Evaluation(self._goals, self.outcomes(policy.parameters(self._goals), self._goals))


def run_experiment(
    skill: Skill,
    config: BlackBoxConfig,
    play: Play | None = None,
    own_methods: Mapping[str, MethodFactory] | None = None,
    own_codec: CodecFactory | None = None,
) -> Runs:
    """Run `config.methods`, which may be among `own_methods`, in the `SkillWorld` of `play`."""
    plans, aiming = config.plans(own_methods), SimulationAiming(skill)
    trained = [name for name in plans if needs_mapper(name) or name in (own_methods or {})]
    seeds = range(config.seed, config.seed + config.seeds)
    worlds = {seed: SkillWorld(skill, play, seed, config.noise) for seed in seeds}
    # A fault of the world shows before the pretraining, not after it.
    centre = skill.goals.centre[None]
    worlds[config.seed].outcomes(aiming.nominal(centre), centre)
    starts: dict[int, dict[str, SkillPolicy]] = {}
    for seed in progress(seeds, "pretraining"):
        starts[seed] = dict.fromkeys(plans, aiming.start())
        if trained:
            networks = pretrain(aiming, own_codec or config.codec, seed)
            starts[seed] |= dict.fromkeys(trained, networks)
    return run_methods(plans, starts, lambda _, seed: worlds[seed], SkillAdaptation)


def write_experiment(results: Runs, out: Path, title: str, config_text: str = "") -> None:
    """The policies, tables and figures, and `report.html` with the `title`."""
    from adapt.experiments import outputs, plots

    def plot_parameters(results: Runs, path: Path) -> None:
        start = next(iter(results.values()))[0].policy.aiming().start()
        goals = start.goals.spanning(_DATABASE_GOALS)
        plots.plot_latents(results, start, goals, SkillPolicy.parameters, "parameter", path)

    outputs.write_policies(results, out)
    outputs.write_summary(results, out, title, plot_parameters, config_text)
