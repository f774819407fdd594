from copy import replace

import numpy as np
import pytest

from adapt.experiments.runs import spend
from adapt.learning.retraining import TrainingConfig
from adapt.methods.catalogue import METHODS, method_factory
from adapt.methods.rwpl import RwplConfig, reward_weighted
from adapt.throwing.domains.config import HARD, REALISTIC, DomainConfig, drawn_at_random
from adapt.throwing.domains.dynamic import MujocoDomain
from adapt.throwing.domains.kinematic import KinematicDomain
from adapt.throwing.evaluation import ThrowingWorld, evaluate
from adapt.throwing.methods import ThrowAdaptation, motions_of
from adapt.throwing.policy import Policy
from adapt.throwing.safety import faults

DRAGGY = DomainConfig(engine="kinematic", drag_per_m=0.04, release_delay_s=0.01)


def adapted(name, start, domain, budget, seed=0, noise=0.0, **settings):
    run = ThrowAdaptation(method_factory(name, settings.get(name)), start, budget, seed)
    list(spend(run, ThrowingWorld(domain, noise), np.random.default_rng(seed)))
    return run


def driven(name, start, budget, distort):
    """Against drag and a late release, with each landing passed through `distort`."""
    run, domain = (
        ThrowAdaptation(method_factory(name), start, budget, 0),
        KinematicDomain(DRAGGY),
    )
    while trial := run.ask()[:1]:
        motion = motions_of(start, trial)
        run.tell(trial, distort(run.spent, motion, domain.throw(motion, trial.goals[:, 2]).points))
    return run, evaluate(run.policy(), domain)


@pytest.mark.parametrize("name", METHODS)
def test_every_method_keeps_its_budget_learns_and_repeats_itself(name, policy, tmp_path):
    domain = KinematicDomain(DRAGGY)
    first = adapted(name, policy, domain, 13, noise=0.001).policy()
    assert domain.throws == first.throws == 13
    result = evaluate(first, domain)
    assert result.summary[0] < evaluate(policy, domain).summary[0] / 2
    adapted(name, policy, domain, 13, noise=0.001).policy().save(tmp_path)
    assert np.array_equal(evaluate(Policy.load(tmp_path), domain).outcomes, result.outcomes)


@pytest.mark.parametrize("name", METHODS)
def test_every_method_survives_misses(name, policy):
    run, result = driven(name, policy, 12, lambda n, _, at: at * (np.nan if n in (0, 5) else 1))
    assert result.misses == 0 and result.summary[0] < 0.04
    run, result = driven(name, policy, 10, lambda n, _, at: at * np.nan)
    assert np.isfinite(run.policy().mapper.parameters).all() and result.misses == 0


def test_the_rl_step_changes_exactly_the_thirty_most_changed_parameters(policy):
    config = RwplConfig(training=TrainingConfig(epochs=0))
    nine = adapted("rwpl", policy, KinematicDomain(DRAGGY), 9, rwpl=config).policy().mapper
    later = adapted("rwpl", policy, KinematicDomain(DRAGGY), 57, rwpl=config).policy().mapper
    searched, change = (
        later.parameters != nine.parameters,
        abs(nine.parameters - policy.mapper.parameters),
    )
    assert nine.is_bias.sum() == 3 + 15 + 5 + 3
    for kind in (nine.is_bias, ~nine.is_bias):
        assert (searched & kind).sum() == 15
        assert change[searched & kind].min() >= change[~searched & kind].max()


def test_the_update_favours_the_nearest_of_the_best_sets():
    tried = [(0.02, np.array([3.0])), (9.0, np.array([99.0])), (0.01, np.array([0.0]))]
    assert reward_weighted(tried, best=2, sharpness=1) == pytest.approx([1.0])


@pytest.mark.parametrize(
    ("name", "config", "budget", "mean_mm", "max_mm"),
    [
        ("rwpl", DomainConfig(), 153, 7.5, 20),
        ("lazy", DomainConfig(), 200, 15, np.inf),
        ("gauss_newton", DomainConfig(), 9, 2, 6),
        ("gauss_newton", DomainConfig(landing_noise_m=0.005), 16, 4, 12),
        ("gauss_newton", HARD, 25, 3, 12),
        ("gauss_newton", drawn_at_random(DomainConfig(), 77), 16, 3, 12),
    ],
)
def test_accuracy_in_mujoco(policy, arm, name, config, budget, mean_mm, max_mm):
    domain = MujocoDomain(arm, config)
    result = evaluate(
        adapted(name, policy, domain, budget, 5, config.landing_noise_m).policy(), domain
    )
    assert result.misses == 0
    assert result.summary[0] < mean_mm / 1000 and result.summary[1] < max_mm / 1000


@pytest.mark.parametrize("wild", [0, 6, 15])
def test_gauss_newton_shrugs_off_one_wild_measurement(policy, wild):
    _, result = driven(
        "gauss_newton", policy, 16, lambda n, _, at: at + np.array([0.25 * (n == wild), 0, 0])
    )
    assert result.summary[1] < 0.002


def test_gauss_newton_learns_every_height_from_landings_on_the_floor(policy):
    domain = KinematicDomain(DRAGGY)
    _, result = driven(
        "gauss_newton", policy, 16, lambda n, motion, _: domain.throw(motion, np.zeros(1)).points
    )
    assert result.summary[0] < 0.01


def test_gauss_newton_refits_the_mapper_and_knows_its_own_error(policy):
    domain, ratios = KinematicDomain(DRAGGY), []
    for seed in range(8):
        learned = adapted("gauss_newton", policy, domain, 12, seed, noise=0.005).policy()
        result = evaluate(learned, domain)
        ratios.append(result.summary[0] / learned.expected_error(result.goals).mean())
    assert 0.5 < np.mean(ratios) < 1.5
    assert evaluate(replace(learned, fields={}), domain).summary[0] < 0.01


def test_gauss_newton_stays_within_limits_when_targets_need_more(policy):
    domain = KinematicDomain(DomainConfig(drag_per_m=0.3))
    run = adapted("gauss_newton", policy, domain, 12)
    assert not any(faults(policy.decode(run.done.latents)))
    result = evaluate(run.policy(), domain)
    assert result.summary[1] > 0.05  # the far targets are out of reach, and the policy says so
    assert run.policy().expected_error(result.goals).max() > 0.05


@pytest.mark.parametrize(
    ("first", "second"),
    [("residual", "rwpl"), ("rwpl", "gauss_newton"), ("gauss_newton", "residual")],
)
def test_any_policy_starts_another_adaptation(policy, first, second):
    start = adapted(first, policy, KinematicDomain(DRAGGY), 9).policy()
    domain = KinematicDomain(replace(DRAGGY, drag_per_m=0.01))
    chained = adapted(second, start, domain, 9).policy()
    assert chained.throws == 18
    assert evaluate(chained, domain).summary[0] < evaluate(start, domain).summary[0] / 10


def test_noise_and_scatter_are_not_taken_for_a_changed_world(policy, arm):
    domain = MujocoDomain(arm, REALISTIC)
    for seed in range(3):
        run = adapted("gauss_newton", policy, domain, 16, seed, REALISTIC.landing_noise_m)
        assert run.belief().history.since == 0
