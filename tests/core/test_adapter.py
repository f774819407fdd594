"""The contract of every method, on skills that are unlike one another."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from adapt import Adapter, Skill
from adapt.errors import SimadaptError
from adapt.methods import Procedure
from adapt.methods.catalogue import METHODS, needs_mapper
from adapt.skills.interfaces import Batch
from adapt.skills.policies import load_policy

SKILLS = runpy.run_path(str(Path(__file__).with_name("skills.py")))
BOX = ([0.0, 0.0], [1.0, 1.0])
WIDE = ([-1.0, -1.0], [2.0, 2.0])


def scaled(parameters, goals, physics):
    return parameters * physics["gain"]


def simple(simulate=scaled, parameters=WIDE):
    return Skill(BOX, parameters, simulate, {"gain": (1.0, 0.1)})


def play(adapter, world, count, rng=None, noise=0.0):
    for _ in range(count):
        trial = adapter.ask()
        bounds = adapter.skill.parameters
        assert (bounds.low <= trial.parameters).all() and (trial.parameters <= bounds.high).all()
        outcome = world(trial.parameters[None], trial.goal[None])[0]
        adapter.tell(outcome + (rng.normal(0, noise, len(outcome)) if noise else 0))


def errors(adapter, world):
    goals = adapter.skill.goals.scattered(40)
    return np.linalg.norm(world(adapter.policy().parameters(goals), goals) - goals, axis=1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["reaching", "lobbing", "pouring"])
def test_every_method_learns_every_skill_within_its_bounds_despite_misses(method, name):
    rng = np.random.default_rng(3)
    skill, world = SKILLS[name](rng)
    budget = {"lazy": 60}.get(method, 25 if needs_mapper(method) else 10)
    adapter = Adapter(skill, method, budget)
    before = errors(adapter, world).mean()
    adapter.ask()
    adapter.tell(None)
    play(adapter, world, budget - 1, rng, 0.001 * skill.goals.size[0])
    assert errors(adapter, world).mean() < before / 2
    with pytest.raises(SimadaptError, match=f"budget of {budget} trials is spent"):
        adapter.ask()


@pytest.mark.parametrize(("named", "limits_mm"), [(True, {5: 6, 12: 3.5}), (False, {12: 6})])
def test_gauss_newton_needs_few_trials_and_knows_its_error(named, limits_mm):
    means, covered = {count: [] for count in limits_mm}, []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        skill, world = SKILLS["curling"](rng, named)
        adapter = Adapter(skill)
        for count in limits_mm:
            play(adapter, world, count - adapter.spent, rng, 0.003)
            means[count].append((found := errors(adapter, world)).mean())
        covered.append(found < adapter.expected_error(skill.goals.scattered(40), 0.9))
        assert adapter.noise() == pytest.approx(0.003, rel=0.7)
    assert all(1000 * np.mean(means[count]) < limit for count, limit in limits_mm.items())
    assert 0.75 < np.mean(covered) < 0.99


def test_the_constants_are_found_where_the_discrepancy_cannot_stand_in_for_them():
    def simulate(parameters, goals, physics):
        return parameters + physics["ripple"] * np.sin(9 * parameters[:, ::-1])

    skill = Skill(BOX, WIDE, simulate, {"ripple": (0.02, 0.02), "unused": (3.0, 1.0)})
    adapter = Adapter(skill)
    assert adapter.physics() == {k: pytest.approx(v) for k, v in skill.physics.items()}
    play(adapter, lambda p, g: simulate(p, g, {"ripple": 0.05}), 8, np.random.default_rng(0), 0.001)
    (value, deviation), unused = adapter.physics().values()
    assert deviation < 0.002 and abs(value - 0.05) < 3 * deviation
    assert unused == pytest.approx((3, 1))


def test_noise_that_differs_between_the_numbers_of_an_outcome_is_found():
    adapter, rng = Adapter(simple(), budget=40), np.random.default_rng(0)
    play(adapter, lambda p, g: 1.1 * p + rng.normal(0, [0.001, 0.01]), 40)
    assert adapter.noise() == pytest.approx([0.001, 0.01], rel=0.6)


def test_a_wild_outcome_is_left_out_and_a_changed_world_is_noticed(caplog):
    adapter, rng = Adapter(simple()), np.random.default_rng(0)
    for count, wild in ((5, 0), (1, 0.2), (5, 0)):
        play(adapter, lambda p, g, wild=wild: 1.1 * p + wild, count, rng, 0.002)
    assert (
        errors(adapter, lambda p, g: 1.1 * p).mean() < 0.003 and "changed since" not in caplog.text
    )
    play(adapter, lambda p, g: 0.9 * p + 0.05, 5, rng, 0.002)
    assert "The world has changed since trial 12" in caplog.text
    assert errors(adapter, lambda p, g: 0.9 * p + 0.05).mean() < 0.006


@pytest.mark.parametrize("method", ["gauss_newton", "rwpl"])
def test_a_folder_goes_on_as_if_it_had_never_been_closed(method, tmp_path):
    def world(parameters, goals):
        return 1.1 * parameters + 0.02

    whole = Adapter(simple(), method, 11)
    play(whole, world, 11)
    first = Adapter(simple(), method, 6, dir=tmp_path / "a") if method != "rwpl" else None
    first = first or Adapter(simple(), method, 11, dir=tmp_path / "a")
    play(first, world, 5)
    asked = first.ask()
    first.tell([0.3, 0.3])
    second = Adapter(simple(), method, 11, dir=(tmp_path / "a").move(tmp_path / "moved"))
    second.undo()
    assert np.array_equal(second.ask().parameters, asked.parameters)
    play(second, world, 6)
    goals = whole.skill.goals.scattered(9)
    assert second.policy().parameters(goals) == pytest.approx(whole.policy().parameters(goals))
    assert json.loads((tmp_path / "moved" / "tuning.json").read_text())["undone"][0]["number"] == 6
    with pytest.raises(SimadaptError, match="was begun with parameters="):
        Adapter(simple(parameters=([-2, -1], [2, 2])), method, dir=tmp_path / "moved")
    with pytest.raises(SimadaptError, match="was begun with method="):
        Adapter(simple(), "newton", dir=tmp_path / "moved")


@pytest.mark.parametrize("name", ["curling", "reaching", "lobbing", "pouring"])
def test_a_saved_policy_needs_no_simulation(name, tmp_path):
    skill, world = SKILLS[name](np.random.default_rng(0))
    play(adapter := Adapter(skill), world, 4)
    adapter.policy().save(tmp_path)
    goals = skill.goals.at(np.random.default_rng(1).random((50, len(skill.goals.low))))
    kept, exact = (
        world(p.parameters(goals), goals) for p in (load_policy(tmp_path), adapter.policy())
    )
    assert np.abs(kept - exact).max() < 1e-3 * skill.goals.size.max()


def test_a_method_of_ones_own_runs():
    class Stubborn(Procedure):
        def steps(self):
            while True:
                goal = self.current.goals.high[None]
                yield Batch(goal, self.current.latents(goal))

    assert Adapter(simple(), Stubborn).ask().parameters == pytest.approx([1, 1], abs=0.01)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: simple(lambda p, g, c: c["gian"]), "simulate raised KeyError: 'gian'"),
        (lambda: simple(lambda p, g, c: p[:, :1]), r"shape \(\d+, 1\), and must return"),
        (lambda: simple(lambda p, g, c: None), "shape"),
        (lambda: simple(lambda p, g, c: p * np.nan), "cannot reach any goal"),
        (lambda: simple(parameters=([0, 0], [1, 0.8])), r"cannot reach the goal \[[\d.]+, 1\]"),
        (lambda: simple(parameters=([0, 2], [1, 1])), "lower corner"),
        (lambda: simple(parameters=([0], [1, 1])), "as many finite numbers"),
        (lambda: Skill(BOX, WIDE, scaled, {"gain": 1.0}), "value, standard deviation"),
    ],
)
def test_a_skill_that_cannot_work_is_refused_with_the_cause(make, cause):
    with pytest.raises(SimadaptError, match=cause):
        Adapter(make())


def test_an_outcome_that_cannot_be_right_changes_nothing():
    adapter = Adapter(simple())
    with pytest.raises(SimadaptError, match="no trial is waiting"):
        adapter.tell([0.5, 0.5])
    trial = adapter.ask()
    for outcome, cause in (([1], "2 finite"), ("far", "2 finite"), ([500, 500], "units")):
        with pytest.raises(SimadaptError, match=cause):
            adapter.tell(outcome)
    with pytest.raises(SimadaptError, match="1 is waiting"):
        adapter.tell([0.5, 0.5], trial=2)
    with pytest.raises(SimadaptError, match="outside the skill's goals"):
        adapter.policy().parameters([[0.5, 1.5]])
    assert adapter.spent == 0 and np.array_equal(adapter.ask().parameters, trial.parameters)


def test_a_simulation_that_ends_on_whole_time_steps_is_still_inverted():
    def stepped(parameters, goals, physics):
        return np.round(parameters * physics["gain"] / 0.01) * 0.01

    adapter = Adapter(simple(stepped))
    play(adapter, lambda p, g: 1.15 * p - 0.1, 8)
    assert errors(adapter, lambda p, g: 1.15 * p - 0.1).mean() < 0.003
