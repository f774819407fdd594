import csv
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from adapt import Adapter
from adapt.skills.policies import load_policy
from adapt.sliding.skill import GRAVITY, SLIDE, simulate
from adapt.sliding.table import Table, TablePhysics, strike

STROKES = np.array([[1.0, 0.0], [1.3, 0.3], [1.1, -0.5]])
OWN = """
import numpy as np
from adapt import Skill

def make(gain=1.0):
    return Skill(([1], [2]), ([0], [5]), lambda p, g, c: c["gain"] * p, {"gain": (gain, 0.1)})

skill, number = make(), 3
def world(parameters, goals): return 0.8 * parameters
def seeded(parameters, goals, seed): return parameters + 0.1 * seed
def flat(parameters, goals): return np.zeros(7)
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    (tmp_path / "my_skill.py").write_text(OWN)
    monkeypatch.syspath_prepend(tmp_path)
    yield ["adapt", "skill=own", "methods=[gauss_newton]", "budget=3", "seeds=1", "out=o"]
    sys.modules.pop("my_skill", None)


def errors(folder):
    with Path(folder, "curves.csv").open() as file:
        return [float(row["mean_error_m"]) for row in csv.DictReader(file)]


def test_the_closed_form_is_the_slide_on_a_tilted_table():
    physics = {"friction": 0.2, "restitution": 0.5, "tilt_x": 0.004, "tilt_y": -0.006}

    def rates(_, state):
        slowing = 0.2 * state[2:] / np.linalg.norm(state[2:])
        return [*state[2:], *GRAVITY * (np.array([0.004, -0.006]) - slowing)]

    def stopped(_, state):
        return np.linalg.norm(state[2:]) - 0.02

    stopped.terminal = True
    for (speed, heading), stop in zip(STROKES, simulate(STROKES, STROKES, physics), strict=True):
        start = [0, 0, 1.5 * speed * np.cos(heading), 1.5 * speed * np.sin(heading)]
        slide = solve_ivp(rates, (0, 5), start, events=stopped, max_step=0.005)
        assert stop == pytest.approx(slide.y[:2, -1], abs=0.0015)


@pytest.mark.parametrize("constants", [(0.2, 0.5, 0, 0), (0.15, 0.3, 0.01, -0.01)])
def test_mujoco_follows_the_closed_form_where_nothing_is_added(constants):
    physics = TablePhysics(*constants, servo_gain=1, drag=0, misplaced_m=(0, 0))
    expected = simulate(STROKES, STROKES, vars(physics))
    stops = Table(physics).strike(STROKES)
    # A force that sets in gradually rebounds a little more than a linear spring and damper.
    assert np.hypot(*stops.T) == pytest.approx(np.hypot(*expected.T), rel=0.12)
    assert np.arctan2(*stops.T) == pytest.approx(np.arctan2(*expected.T), abs=0.005)


def test_a_seed_is_one_table():
    assert (strike(STROKES, STROKES, 1) == strike(STROKES[::-1], STROKES, 1)[::-1]).all()
    assert np.abs(strike(STROKES, STROKES, 1) - strike(STROKES, STROKES, 2)).max() > 0.02


def test_an_adapter_learns_to_slide():
    adapter, rng = Adapter(SLIDE, budget=8), np.random.default_rng(0)
    for _ in range(8):
        trial = adapter.ask()
        adapter.tell(strike(trial.parameters[None], None, 0)[0] + rng.normal(0, 0.003, 2))
    goals = SLIDE.goals.even(9)
    stops = strike(adapter.policy().parameters(goals), goals, 0)
    assert np.linalg.norm(stops - goals, axis=1).mean() < 0.006


def test_adapt_writes_what_throw_writes_and_report_merges_it(simadapt):
    result = simadapt("adapt", "methods=[sysid,lazy]", "codec=pca", "budget=3", "seeds=1", "out=o")
    assert result.status == 0, result.err
    names = {file.name for file in Path("o").iterdir()}
    assert names >= {"curves.csv", "landings.csv", "report.html", "contours.png", "latents.png"}
    before, after = errors("o")[:2]
    goals = SLIDE.goals.even(64)
    stops = strike(load_policy("o/policies/sysid").parameters(goals), goals, 0)
    assert np.linalg.norm(stops - goals, axis=1).mean() == pytest.approx(after, abs=5e-4)
    assert after < before / 2
    assert "sysid" in simadapt("report", "runs=o", "out=merged").out


def test_without_a_world_the_constants_are_drawn_and_the_report_says_so(simadapt, own):
    assert simadapt(*own, "skill._target_=my_skill.skill").status == 0
    before, after = errors("o")
    assert after < 1e-3 < before
    assert "drawn from their priors" in Path("o/report.html").read_text()


@pytest.mark.parametrize(("world", "unadapted"), [("world", 0.9), ("seeded", 0.55)])
def test_a_function_may_make_the_skill_and_another_be_its_world(simadapt, own, world, unadapted):
    keys = ["skill._target_=my_skill.make", "+skill.gain=2", f"+world._target_=my_skill.{world}"]
    assert simadapt(*own, *keys, "seed=2").status == 0
    assert errors("o")[0] == pytest.approx(unadapted, abs=1e-4)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ([], "skill._target_= is needed"),
        (["skill._target_=my_skill.number"], "must be an adapt.Skill"),
        (["skill._target_=my_skill.lost"], "cannot load my_skill.lost"),
        (["skill._target_=my_skill.skill", "+skill.gain=2"], "takes no keys"),
        (["skill._target_=my_skill.skill", "+world._target_=my_skill.flat"], "world returned"),
    ],
)
def test_faults_of_own_code_are_named(refusal, own, keys, cause):
    assert cause in refusal(*own, *keys)


def test_the_example_pours_what_is_asked(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/own_skill.py"), run_name="__main__")
    assert float(capsys.readouterr().out.split()[-2]) == pytest.approx(120, abs=2)
