import numpy as np
import pytest
from numpy.testing import assert_allclose

import dmp

REACH = dmp.Primitive(np.zeros((2, 10)), [0, 0], [1, -2], 1.0)


def test_a_grid_ends_on_the_duration():
    t = REACH.rollout(duration=2.99, dt=0.01).t
    assert (len(t), t[-1]) == (300, 2.99)


def test_a_grid_that_does_not_divide_the_duration_stays_even_and_covers_it():
    motion = REACH.rollout(dt=0.3)
    assert_allclose(motion.t, [0, 0.3, 0.6, 0.9, 1.2])
    assert_allclose(motion.y[-1], [1, -2])


def test_new_end_conditions_are_met(rng, t, wave):
    y0, y1, v0, v1 = rng.normal(size=(4, 3))
    motion = dmp.fit(t, wave(t)).rollout(
        start=y0, goal=y1, start_velocity=v0, goal_velocity=v1, duration=0.7
    )
    assert_allclose([*motion.y[[0, -1]], *motion.yd[[0, -1]]], [y0, y1, v0, v1], atol=1e-9)


def test_rates_are_the_derivatives_of_the_positions(t, wave):
    p, h = dmp.fit(t, wave(t)).retarget(goal_velocity=1.0, duration=0.8), 1e-6
    before, now, after = (p.rollout(t[1:] + shift) for shift in (-h, 0, h))
    assert_allclose((after.y - before.y) / (2 * h), now.yd, atol=1e-6)
    assert_allclose((after.yd - before.yd) / (2 * h), now.ydd, atol=1e-4)


def test_after_a_moving_arrival_the_motion_settles_at_the_goal():
    motion = REACH.rollout([1, 1 + 1e-7, 1e9], goal_velocity=[3, 0])
    assert_allclose(motion.yd, [[3, 0], [3, 0], [0, 0]], atol=1e-4)
    assert_allclose(motion.y[-1], [1, -2])


@pytest.mark.parametrize("sampling", [{}, {"dt": 0.1}, {"t": [0.2, 1.9]}])
def test_batches_of_goals_and_durations(rng, t, wave, sampling):
    p, goals, durations = dmp.fit(t, wave(t)), rng.normal(size=(3, 3)), [2.0, 0.5, 1.0]
    batch = p.rollout(goal=goals, duration=durations, **sampling)
    for k in range(3):
        times = batch.t[k] if batch.t.ndim == 2 else batch.t
        alone = p.rollout(times, goal=goals[k], duration=durations[k])
        assert_allclose(batch.yd[k], alone.yd, atol=1e-9)


def test_a_primitive_does_not_follow_the_array_it_was_made_from():
    goal = np.ones(2)
    primitive = REACH.retarget(goal=goal)
    goal += 1
    assert primitive.goal.tolist() == [1, 1]


def test_via_points_are_met_and_the_ends_are_kept(rng, t, wave):
    p = dmp.fit(t, np.stack([wave(t), -wave(t)]))
    y, yd = rng.normal(size=(2, 2, 2, 3))
    bent = p.via([0.4, 1.0], y, yd)
    motion, ends = bent.rollout([0.4, 1.0]), [each.rollout([0, 1.5]) for each in (p, bent)]
    assert_allclose([motion.y, motion.yd], [y, yd], atol=1e-8)
    assert_allclose([ends[1].y, ends[1].yd], [ends[0].y, ends[0].yd], atol=1e-8)


def test_a_via_point_bends_the_path_like_a_clamped_beam():
    still = dmp.Primitive(np.zeros((1, 20)), [0], [0], 1.0)
    motion = still.via(0.5, [1.0]).rollout()
    u = 1 - np.abs(2 * motion.t - 1)
    assert_allclose(motion.y[:, 0], 3 * u**2 - 2 * u**3, atol=5e-3)


def test_the_shortest_minimum_jerk_reach_matches_its_formula():
    by_speed = dmp.shortest_duration(REACH, max_speed=[0.5, np.inf])
    by_acceleration = dmp.shortest_duration(REACH, max_speed=100, max_acceleration=3)
    assert by_speed == pytest.approx(15 / 8 / 0.5, rel=1e-5)
    assert by_acceleration == pytest.approx(np.sqrt(2 * 10 / np.sqrt(3) / 3), rel=1e-5)


def test_the_shortest_duration_touches_a_limit_and_crosses_none(rng):
    batch = dmp.Primitive(rng.normal(size=(4, 2, 20)), [0, 0], [1, 1], 2.0, [1, 0])
    speed, acceleration = rng.uniform(1, 2, 2), rng.uniform(5, 50, 2)
    durations = dmp.shortest_duration(batch, max_speed=speed, max_acceleration=acceleration)
    motion = batch.retarget(duration=1.0).rollout(dt=2e-5)
    scale = durations[:, None, None]
    use = np.maximum(abs(motion.yd) / scale / speed, abs(motion.ydd) / scale**2 / acceleration)
    assert np.all((use.max((1, 2)) <= 1) & (use.max((1, 2)) > 0.999))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: REACH.rollout(goal=[1, 2, 3]), "goal needs 2 values"),
        (lambda: REACH.rollout(goal=[1]), "goal needs 2 values"),
        (lambda: REACH.rollout(goal=np.ones((3, 2)), start=np.ones((4, 2))), "batch of shape"),
        (lambda: REACH.rollout(start=[np.inf, 0]), r"start\[0\] is inf"),
        (lambda: REACH.rollout(duration=0), "duration must be a positive"),
        (lambda: REACH.rollout(duration=[1, -1]), "duration must be a positive"),
        (lambda: REACH.rollout([-1]), "cannot be -1"),
        (lambda: REACH.rollout([]), "T > 0"),
        (lambda: REACH.rollout([0], dt=0.1), "not both"),
        (lambda: REACH.rollout(dt=1e-12), "10,000,000 samples"),
        (lambda: dmp.Primitive(np.zeros(5), 0, 0, 1), "weights must have shape"),
        (lambda: dmp.Primitive(np.eye(3), 0, 0, 1, kernel_peaks=[0, 1, 1]), "must rise from 0"),
        (lambda: REACH.via(1.0, [0, 0]), "between 0 and 1 s"),
        (lambda: REACH.via([0.5, 0.5], np.eye(2)), "spread their times out"),
        (lambda: REACH.via(np.linspace(0.1, 0.9, 9), np.zeros((9, 2))), "10 weights cannot"),
        (lambda: dmp.shortest_duration(REACH), "give max_speed"),
        (lambda: dmp.shortest_duration(REACH, max_speed=[1, 0]), "must be positive"),
        (lambda: dmp.shortest_duration(REACH, max_speed=[1, 1, 1]), "max_speed has shape"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(dmp.DMPError, match=message):
        call()
