import io
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

from adapt.throwing.ballistics import fly
from adapt.throwing.driving import Aborted, JointLog, Record
from adapt.throwing.tuning.folder import Tuner, TuningConfig


class Fake:
    """Follows exactly, and throws 3% short. `after` may change what it reports of each throw."""

    def __init__(self, folder):
        self.tuner = Tuner.create(folder, TuningConfig(budget=3))
        throw = self.tuner.ask()
        self.q, self.calls = dict(zip(throw.joints, 0.9 * throw.q[0], strict=True)), []
        self.after, self.pace = lambda record: record, 1

    def positions(self):
        return self.q

    def move(self, plan, name="move"):
        np.testing.assert_allclose([self.q[joint] for joint in plan.joints], plan.q[0], atol=1e-9)
        self.q = dict(zip(plan.joints, plan.q[-1], strict=True))
        self.calls.append(name)
        return JointLog(plan.t / self.pace, plan.q)

    def load(self, by_hand):
        self.calls.append("load")

    def throw(self, throw):
        ball = throw.ball[np.abs(throw.t - throw.release_time_s).argmin()]
        landing = fly(ball[:3], 0.97 * ball[3:], throw.target[2])
        return self.after(Record(self.move(throw, "throw"), landing))

    def stop(self):
        self.calls.append("stop")

    def told(self):
        return [entry.number for entry in self.tuner.log.told]


@pytest.fixture
def fake(policy, tmp_path, monkeypatch):
    fake = Fake(tmp_path / "arm")
    monkeypatch.setitem(sys.modules, "my_lab", SimpleNamespace(connect=lambda arm: fake))
    return fake


@pytest.fixture
def run(simadapt, monkeypatch):
    def run(*keys, typed=None):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed or ""))
        own = ["driver=own", "driver._target_=my_lab.connect", "move_speed_rad_s=2"]
        return simadapt("tune", "run", "dir=arm", *own, *["confirm=never"] * (typed is None), *keys)

    return run


def test_it_spends_the_budget_and_keeps_each_throw(fake, run, tmp_path):
    result = run()
    assert (result.status, fake.told()) == (0, [1, 2, 3])
    assert "budget of 3 throws is spent" in result.out
    assert fake.calls == ["move", "load", "throw"] * 3 + ["stop"]
    log, plan = (pd.read_csv(tmp_path / f"arm/runs/throw_2/{n}.csv") for n in ("joints", "throw"))
    np.testing.assert_allclose(log.E1_pos, plan.E1_pos)


def test_it_ends_when_more_throws_would_not_help(fake, run):
    fake.tuner.ask_many(1, budget=40)
    assert "would not help" in run().out
    assert 6 <= len(fake.told()) < 25


@pytest.mark.parametrize(
    ("keys", "typed", "calls"),
    [
        ([], "n\n", []),
        ([], "\n", []),
        ([], "y\nno\n", ["move", "load"]),
        ([], "y\ny\nn\n", ["move", "load", "throw"]),
        (["confirm=first"], "y\ny\n", ["move", "load", "throw"] * 3),
    ],
)
def test_nothing_moves_without_a_yes(fake, run, keys, typed, calls):
    assert run(*keys, typed=typed).status == 0
    assert fake.calls == [*calls, "stop"]


def test_nothing_moves_if_nobody_can_answer(fake, run):
    assert "nobody is there" in run(typed="").err
    assert fake.calls == ["stop"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda q: {f"left_{name}": value for name, value in q.items()}, "has the joints left_"),
        (lambda q: q | {"seventh": 0}, "seventh, but the model has"),
        (lambda q: q | {"E1": 4.0}, "E1 is at 4.000, outside its range"),
        (lambda q: q | {"E1": np.nan}, "E1 is at nan"),
        (lambda q: q | {"S2": 1.5, "E1": 1.5, "W1": 0}, "the floor"),
    ],
)
def test_an_arm_that_is_not_the_models_is_refused(fake, run, change, cause):
    fake.q = change(fake.q)
    assert cause in run().err
    assert fake.calls == ["stop"]


def test_a_scaled_speed_shows_before_any_throw(fake, run):
    fake.pace, fake.q["W1"] = 0.8, fake.q["W1"] / 2 + 0.5
    assert "80% of the planned speed" in run().err
    assert fake.calls == ["move", "stop"]


def test_an_arm_that_is_pushed_while_it_is_loaded_does_not_throw(fake, run):
    fake.load = lambda by_hand: fake.q.update(W1=fake.q["W1"] + 0.1)
    assert "W1 is at" in run().err
    assert fake.calls == ["move", "stop"]


@pytest.mark.parametrize(("error", "status"), [(Aborted("a stop"), 2), (KeyboardInterrupt(), 130)])
def test_an_aborted_throw_is_not_learned_and_is_thrown_next_time(fake, run, error, status):
    def second_fails(record):
        if fake.calls.count("throw") == 2:
            raise error
        return record

    fake.after = second_fails
    assert run().status == status
    assert (fake.told(), fake.calls[-1]) == ([1], "stop")
    assert (run().status, fake.told()) == (0, [1, 2, 3])


def test_a_signal_waits_until_the_throw_that_was_seen_is_stored(fake, run):
    class Interrupting(list):
        def __iter__(self):
            signal.raise_signal(signal.SIGTERM)
            return super().__iter__()

    fake.after = lambda record: Record(landing=Interrupting(record.landing))
    assert (run().status, fake.told(), fake.calls[-1]) == (130, [1], "stop")


@pytest.mark.parametrize("record", [Record(track=np.empty((0, 4))), Record(landing=(170, 0, 0))])
def test_a_blind_or_wrong_sensor_spends_no_budget(fake, run, record):
    fake.after = lambda _: record
    assert "failed 3 times" in run().err
    assert (fake.told(), fake.calls.count("throw")) == ([], 3)


def test_with_no_sensor_the_landing_is_typed(fake, run):
    fake.after, (x, y, z) = lambda _: Record(), fake.tuner.ask().target
    typed = f"y\ny\nfar\n{100 * x} {y} {z}\n{x}, {y}, {z}\ny\ny\nagain\ny\ny\nmissed\nn\n"
    assert run(typed=typed).status == 0
    assert [entry.outcome for entry in fake.tuner.log.told] == [pytest.approx([x, y, z]), None]
    assert fake.calls.count("throw") == 3


def test_the_example_driver_tunes_its_arm_by_tracker(fake, simadapt, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "examples")
    own = "driver=own", "driver._target_=own_driver.MyDriver", "+driver.folder=arm"
    assert simadapt("tune", "run", "dir=arm", "confirm=never", *own).status == 0
    first, _, last = (np.linalg.norm(np.subtract(e.outcome, e.goal)) for e in fake.tuner.log.told)
    assert last < first / 2
    assert (tmp_path / "arm/runs/throw_3/fit.png").exists()


def test_two_sessions_cannot_share_a_folder(fake, run, tmp_path):
    with FileLock(tmp_path / "arm/.running"):
        assert "another `tune run`" in run().err


def test_mistakes_in_the_keys_of_ros_are_named(fake, refusal, monkeypatch):
    monkeypatch.delenv("AMENT_PREFIX_PATH", raising=False)
    keys = "tune", "run", "dir=arm"
    assert "setup.bash" in refusal(*keys)
    assert "driver.load.name=" in refusal(*keys, "confirm=never")
    assert "only one" in refusal(*keys, "driver.track=/a", "driver.landing=/b")
    assert "driver.open.fields must" in refusal(*keys, "driver.open.fields=true")
