"""Tuning from measured flights: `tune tell track=`, and what the learning takes from them."""

import numpy as np
import pytest

from adapt.throwing.ballistics import advance, fly
from adapt.throwing.database.encoding import release_states
from adapt.throwing.tuning.folder import Tuner
from adapt.throwing.tuning.measurements import Measurement
from adapt.tuning.log import trials_of


def launch(tuner, speed=0.95):
    entry = tuner.log.waiting[0]
    (position,), (velocity,) = tuner.start.launches(trials_of([entry]))
    return entry, position, speed * velocity


def save_track(position, velocity, drag, seed=0):
    rows = []
    for step in range(70):
        rows.append(
            [step / 120, *position + np.random.default_rng([seed, step]).normal(0, 5e-4, 3)]
        )
        position, velocity = advance(position, velocity, 1 / 120, drag)
    np.savetxt("track.csv", rows, delimiter=",", header="t,x,y,z", comments="")


@pytest.fixture
def tuner(simadapt, policy):
    return Tuner.create("d")


def test_one_tracked_flight_shows_the_release_and_the_drag(simadapt, refusal, tuner):
    tuner.ask()
    entry, position, velocity = launch(tuner)
    save_track(position, velocity, 0.03)
    result = simadapt("tune", "tell", "dir=d", "track=track.csv")
    assert "to within about" in result.out, result.err
    truth = fly(position, velocity, np.array(entry.goal[2]), 0.03)
    assert tuner.log.told[0].outcome == pytest.approx(truth, abs=0.006)
    physics = tuner.replay(tuner.log).belief().physics()
    assert physics["release_speed_share"][0] == pytest.approx(0.95, abs=0.015)
    assert physics["drag_per_m"][0] == pytest.approx(0.03, abs=0.01)
    assert physics["release_angle_rad"][1] < 0.04  # one landing alone leaves it near 0.08

    assert "recorded already" in refusal("tune", "tell", "dir=d", "track=track.csv", "throw=1")
    assert "not both" in refusal("tune", "tell", "dir=d", "track=track.csv", "x=1.5")
    tuner.ask()
    height = f"z={entry.goal[2]}"
    assert "of throw 1" in refusal("tune", "tell", "dir=d", "track=track.csv", height)
    tuner.undo()
    assert tuner.log.waiting[0].reading == []


def test_an_unsure_landing_counts_for_little(simadapt, policy):
    def error_with(stated):
        tuner = Tuner.create(f"d{stated}")
        for count in range(5):
            tuner.ask()
            entry, position, velocity = launch(tuner)
            x, y, z = fly(position, velocity, np.array(entry.goal[2]))
            off, error = (0.03, stated) if count in (1, 3) else (0, 0.002)
            tuner.tell_one(Measurement(x + off, z, y, reading=(error, error)))
        policy, targets = tuner.policy(), tuner.start.goals.even(16)
        position, velocity = release_states(policy.codec.decode(policy.latents(targets)))
        return np.abs(fly(position, 0.95 * velocity, targets[:, 1]) - targets)[:, 0].mean()

    assert error_with(0.04) < error_with(0.002) / 2
