import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import CubicSpline

import dmp

UNIT = np.linspace(0, 1, 101)


def minimum_jerk(s):
    return (10 * s**3 - 15 * s**4 + 6 * s**5)[:, None]


def test_a_motion_that_returns_to_its_start_takes_a_new_goal_calmly():
    y = dmp.fit(UNIT, np.sin(np.pi * UNIT[:, None]) ** 2).rollout(goal=[0.1]).y
    assert y.max() == pytest.approx(1.05, abs=0.01)
    assert y[-1, 0] == pytest.approx(0.1, abs=1e-12)


def test_a_shortened_reach_neither_dips_nor_overshoots():
    y = dmp.fit(UNIT, minimum_jerk(UNIT)).rollout(goal=[0.2]).y
    assert_allclose(y, 0.2 * minimum_jerk(UNIT), atol=1e-5)


def test_five_samples_give_a_smooth_curve_through_them():
    t, y = np.linspace(0, 1, 5), np.array([[0.0], [0.3], [1.0], [0.6], [0.8]])
    primitive = dmp.fit(t, y, n_weights=20)
    assert_allclose(primitive.rollout().y, y, atol=1e-6)
    assert_allclose(
        primitive.rollout(UNIT).y, CubicSpline(t, y, bc_type="natural")(UNIT), atol=2e-3
    )


def test_two_samples_give_a_straight_line():
    assert_allclose(dmp.fit([0, 1], [[0], [1]]).rollout(UNIT).y[:, 0], UNIT, atol=1e-3)


def test_repeated_stamps_and_a_joint_that_never_moves(t, wave):
    t = np.sort(np.concatenate([t, t[::3], t[-1:]]))
    y = np.column_stack([wave(t), np.full(len(t), 0.7371)])
    motion = dmp.fit(t, y).rollout()
    assert_allclose(motion.y, y, atol=2e-3)
    assert_allclose(motion.y[:, 3], 0.7371, rtol=1e-15)
    assert np.abs(motion.yd[:, 3]).max() < 1e-12


def test_positions_and_velocities_match_a_motion_that_starts_and_ends_moving(t, wave):
    motion = dmp.fit(t, wave(t)).rollout()
    assert_array_equal(motion.t, t)
    assert_allclose(motion.y, wave(t), atol=2e-3)
    assert_allclose(motion.y[[0, -1]], wave(t)[[0, -1]], atol=1e-12)
    assert_allclose(motion.yd, wave(t, 1), atol=0.02 * np.abs(wave(t, 1)).max())


def test_given_end_velocities_are_kept_by_the_four_main_fields(t, wave):
    p = dmp.fit(t, wave(t), start_velocity=0.0, goal_velocity=[1.0, 0.0, -2.0])
    motion = dmp.Primitive(p.weights, p.start, p.goal, p.duration).rollout(t)
    assert_allclose(motion.y, p.rollout().y, atol=1e-12)
    assert_allclose(motion.yd[[0, -1]], [[0, 0, 0], [1, 0, -2]], atol=1e-9)


def test_a_fit_recovers_the_weights_that_made_the_data(t, wave):
    truth = dmp.fit(t, wave(t), 8)
    assert_allclose(dmp.fit(t, truth.rollout().y, 8, smoothing=1e-12).weights, truth.weights, 1e-6)


def test_noise_is_averaged_out_and_a_gap_is_bridged(rng, wave):
    t = np.linspace(0, 1, 3000)
    kept = t[(t < 0.45) | (t > 0.55)]
    y = wave(kept) + np.pad(rng.normal(0, 0.01, (len(kept) - 2, 3)), [(1, 1), (0, 0)])
    assert np.abs(dmp.fit(kept, y).rollout(t).y - wave(t)).max() < 0.02


def test_smoothing_trades_error_for_acceleration(rng):
    y = rng.normal(size=(101, 1))
    rough, smooth = (dmp.fit(UNIT, y, smoothing=each).rollout() for each in (1e-3, 100))
    assert np.std(smooth.ydd) < np.std(rough.ydd) / 2
    assert np.std(smooth.y - y) > np.std(rough.y - y)


def test_placed_kernels_follow_a_short_move_in_a_long_recording_whatever_the_units():
    t = np.linspace(0, 10, 600)
    y = np.column_stack([np.tanh(4 * (t - 3)), np.exp(-((t - 3.5) ** 2) * 4), 0 * t])
    even, placed = (dmp.fit(t, y, place_kernels=each).rollout().y for each in (False, True))
    assert np.abs(placed - y).max() < np.abs(even - y).max() / 10
    rescaled = dmp.fit(t + 5, y * [1000, 1, 1] + 7, place_kernels=True).rollout().y
    assert_allclose((rescaled - 7) / [1000, 1, 1], placed, atol=1e-7)


@pytest.mark.parametrize(
    "y", [np.ones((101, 2)), minimum_jerk(UNIT), np.ones((2, 101, 1)).cumsum(1)]
)
def test_placing_kernels_does_no_harm_where_the_fit_is_already_good(y):
    assert_allclose(dmp.fit(UNIT, y, place_kernels=True).rollout().y, y, atol=1e-4 * y.max())


def test_the_most_weights_allowed_stay_accurate():
    t = np.linspace(0, 1, 3000)
    y = np.sin(300 * t)[:, None]
    assert_allclose(dmp.fit(t, y, 500).rollout().y, y, atol=1e-3)


def test_a_batch_is_its_members(rng, t):
    y = rng.normal(size=(2, 3, len(t), 2))
    motion = dmp.fit(t, y).rollout()
    assert_allclose(motion.ydd[1, 2], dmp.fit(t, y[1, 2]).rollout().ydd, atol=1e-7)


def test_three_demonstrations_of_unequal_length_give_their_mean(wave):
    phases = [np.linspace(0, 1, count) for count in (80, 131, 900)]
    times = [4 + s * duration for s, duration in zip(phases, (1, 2, 6), strict=True)]
    positions = [wave(s) * size for s, size in zip(phases, (0.7, 1.0, 1.3), strict=True)]
    primitive = dmp.fit_many(times, positions)
    assert primitive.duration == pytest.approx(3)
    assert_allclose(primitive.rollout(3 * UNIT).y, wave(UNIT), atol=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dmp.fit([0], [[1]]), "at least 2 samples"),
        (lambda: dmp.fit(UNIT, UNIT), r"shape \(101, D\)"),
        (lambda: dmp.fit(UNIT, np.zeros((3, 101))), r"not \(3, 101\)"),
        (lambda: dmp.fit([0, 2, 1], np.eye(3)), r"backwards: t\[2\]"),
        (lambda: dmp.fit([1, 1], np.eye(2)), "no duration"),
        (lambda: dmp.fit([0, 1], [[0, 1], [np.nan, 1]]), r"y\[1, 0\] is nan"),
        (lambda: dmp.fit([0, 1], [["a"], ["b"]]), "array of numbers"),
        (lambda: dmp.fit([[0, 1], [0, 1, 2]], [np.eye(2), np.eye(3)]), "fit_many"),
        (lambda: dmp.fit([0, 1], np.eye(2), 10**9), "from 2 to 500"),
        (lambda: dmp.fit([0, 1], np.eye(2), start_velocity=[1, 2, 3]), "start_velocity has shape"),
        (lambda: dmp.fit_many([[0, 1], [1, 0]], [np.eye(2)] * 2), "demonstration 1: time runs"),
        (lambda: dmp.fit_many([[0, 1]] * 2, [np.eye(2), np.eye(2, 3)]), "differ in shape"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(dmp.DMPError, match=message):
        call()


def test_the_core_imports_neither_torch_nor_scipy_and_the_rest_no_torch():
    script = """
import sys, dmp
dmp.Stepper(dmp.fit([0, 1], [[0], [1]])).step(0.1)
assert "scipy" not in sys.modules
from dmp import *
assert not {"torch", "adapt"} & set(sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
