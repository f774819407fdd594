"""The paper's pipeline for a black box: a database from `simulate`, a codec, and DNN2."""

import numpy as np
from threadpoolctl import threadpool_limits

from adapt.learning.boxes import Box
from adapt.learning.pretraining import CodecFactory, fit_codec, fit_mapper, outcome_metric
from adapt.skills.aiming import SimulationAiming
from adapt.skills.policies import NetworkPolicy

_DATABASE, _MAPPER_SAMPLES = 512, 200
_MARGIN = 0.7  # of the scale: a correction aims beyond the goals, so the database goes there too


def pretrain(
    aiming: SimulationAiming, codec: str | CodecFactory = "autoencoder", seed: int = 0
) -> NetworkPolicy:
    """The policy that the simulation alone gives. `codec` is as for `fit_codec`."""
    skill, solver, rng = aiming.skill, aiming.solver, np.random.default_rng(seed)
    margin = _MARGIN * solver.scale * solver.moved
    region = Box(skill.goals.low - margin, skill.goals.high + margin)
    inner = _MAPPER_SAMPLES // 2
    aims = np.vstack([skill.goals.spanning(inner), region.scattered(_DATABASE - inner)])
    goals = skill.goals.clip(aims)
    values = solver.solve(skill.outcomes, goals, aims)
    # Where a bound stops the parameters, many aims get the same ones, which DNN2 must not learn.
    near = np.linalg.norm((skill.outcomes(values, goals) - aims) / solver.scale, axis=1) < 0.05
    values, goals = values[near], goals[near][:_MAPPER_SAMPLES]
    latent_size = min(values.shape[1], aims.shape[1] + 1)
    # One thread is faster on matrices this small, and gives one result on any number of cores.
    with threadpool_limits(1):
        fitted = fit_codec(codec, values, latent_size, rng)

        def outcomes_of(latents: np.ndarray, goals: np.ndarray) -> np.ndarray:
            return skill.outcomes(fitted.decode(latents), goals) / solver.scale

        # Labelled with where the decoded parameters lead, DNN2 makes up for the codec.
        latents = fitted.encode(values[: len(goals)])
        outcomes = outcomes_of(latents, goals) * solver.scale
        metric = outcome_metric(outcomes_of, latents, goals, step=0.004)
        hit = np.isfinite(outcomes[:, 0])
        mapper = fit_mapper(region.normalise(outcomes[hit]), latents[hit], metric[hit], rng)
    return NetworkPolicy(aiming, region, fitted, mapper)
