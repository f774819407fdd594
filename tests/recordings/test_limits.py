"""Played rows keep their limits, by differences taken here and not by the product's check."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from adapt.errors import SimadaptError
from adapt.recordings import fit_recordings, play

T = np.linspace(0, 2, 101)
S = (1 - np.cos(np.pi * T / 2)) / 2


@pytest.fixture
def pour(table):
    tilt = Rotation.from_rotvec(np.outer(2 * S, [1, 0, 0])).as_quat()
    return fit_recordings(table("t,x,qx,qy,qz,qw", T, 0.01 * S, tilt)).skill


@pytest.mark.parametrize(
    ("limits", "rate"),
    [
        ({"max_speed": 0.25}, 1),
        ({"max_acceleration": 5}, 1),
        ({"max_speed": 0.25, "max_turn_rate": 3}, 3),
        ({"max_turn_rate": 0.5}, 0.5),
    ],
)
def test_turning_is_limited_with_speed(pour, limits, rate):
    played = play(pour, **limits)
    angles = 2 * np.arctan2(played.y[:, 1], played.y[:, 4])
    assert 0.99 * rate < (np.diff(angles) / np.diff(played.t)).max() <= rate


def test_a_duration_that_turns_too_fast_is_refused_with_one_that_passes(pour):
    with pytest.raises(SimadaptError, match=r"need 3\.14\d+ s: the orientation of qx needs 1\.5"):
        play(pour, max_speed=0.25, duration=2)


@pytest.mark.parametrize("dt", [None, 0.001, 0.013])
@pytest.mark.parametrize("duration", [None, 4.0])
def test_a_recording_cut_while_moving_is_played_from_rest_to_rest(table, dt, duration):
    skill = fit_recordings(table("t,x,y", T, T / 2, (T / 2) ** 2)).skill
    played = play(skill, max_acceleration=1, dt=dt, duration=duration)
    standing = np.pad(played.y, ((2, 2), (0, 0)), "edge")
    peak = np.abs(np.diff(standing, 2, axis=0)).max() / played.t[1] ** 2
    assert (0 if duration else 0.95) < peak <= 1
    assert_allclose(played.y[[0, -1]], [[0, 0], [1, 1]], atol=1e-9)
    assert_allclose(played.y[:, 1], played.y[:, 0] ** 2, atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_uneven_and_repeated_stamps_give_rising_rows_within_the_limits(table, seed):
    rng = np.random.default_rng(seed)
    t = np.sort(rng.uniform(0, 2, 300).round(3))
    skill = fit_recordings(table("t,x,y", t, np.sin(np.outer(t, rng.uniform(1, 5, 2))))).skill
    played = play(skill, max_speed=0.7, max_acceleration=[2, 3])
    speed = np.diff(played.y, axis=0) / np.diff(played.t)[:, None]
    middles = (played.t[1:] + played.t[:-1]) / 2
    assert np.abs(speed).max() <= 0.7
    assert (np.abs(np.diff(speed, axis=0)) / np.diff(middles)[:, None] <= [2, 3]).all()
    assert (np.abs(speed[0]) / played.t[1] <= [2, 3]).all()
