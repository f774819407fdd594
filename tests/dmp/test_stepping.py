import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dmp

LINE = dmp.Primitive(np.zeros((3, 10)), [0, 0, 0], [1, 0, 0], 2.0)


def run(primitive, seconds, dt=0.004, **options):
    stepper = dmp.Stepper(primitive)
    return np.array([stepper.step(dt, **options).y for _ in range(round(seconds / dt))])


def test_a_batch_steps_along_its_rollout_past_the_end(t, wave):
    primitive = dmp.fit(t, np.stack([wave(t), wave(2 * t)]))
    stepper = dmp.Stepper(primitive)
    times, *states = zip(stepper.state, *(stepper.step(0.01) for _ in range(200)), strict=True)
    motion = primitive.rollout(times)
    assert_allclose(np.swapaxes(states, 1, 2), [motion.y, motion.yd, motion.ydd], atol=1e-8)


def test_a_moving_goal_is_followed_smoothly_and_reached():
    stepper, goal, states = dmp.Stepper(LINE), np.array([1.0, 0, 0]), []
    for k in range(600):
        goal[1] += 0.002 * (k < 250)  # In place, as a sensor's buffer would be.
        states.append(stepper.step(0.01, goal=goal))
    assert_allclose(states[-1].y, [1, 0.5, 0], atol=1e-6)
    assert np.abs(np.diff([state.yd for state in states], axis=0)).max() < 0.03


def test_a_measured_state_reaches_the_coupling_and_fades_as_a_damped_spring():
    stepper, seen = dmp.Stepper(LINE), []
    state = stepper.step(0.3, y=[0, 0.1, 0], yd=[0, 0, 1], coupling=lambda s: seen.append(s) or 0)
    omega = 12.5 / 2
    assert_allclose(seen[0].ydd, [0, -0.1 * omega**2, -2 * omega], atol=1e-8)
    assert_allclose(state.y[1:], np.exp(-omega * 0.3) * np.array([0.1 + omega * 0.03, 0.3]))


def test_a_refused_step_changes_nothing():
    stepper = dmp.Stepper(LINE)
    with pytest.raises(dmp.DMPError):
        stepper.step(0.1, goal=[5, 5, 5], y=[1, 1, 1], coupling=np.nan)
    assert_array_equal(stepper.step(0.1).y, dmp.Stepper(LINE).step(0.1).y)


def test_a_rhythmic_centre_can_move(rng):
    cycle = dmp.Rhythmic(rng.normal(size=(2, 8)), [0, 0], 1.0)
    assert_allclose(run(cycle, 3, 0.1, goal=[1, 2])[-1], cycle.rollout([3]).y[0] + [1, 2])


@pytest.mark.parametrize("offset", [0.0, 1e-6, 0.05])
@pytest.mark.parametrize("duration", [0.7, 2.0, 8.0])
def test_an_obstacle_on_the_path_is_passed_even_head_on(offset, duration):
    center = [0.5, offset, 0]
    obstacle = dmp.Obstacles(center, 0.15)
    y = run(LINE.retarget(duration=duration), 1.7 * duration, duration / 400, coupling=obstacle)
    assert np.linalg.norm(y - center, axis=1).min() > 0.149
    assert_allclose(y[-1], [1, 0, 0], atol=2e-3)


def test_a_cluster_of_obstacles_is_never_entered(rng):
    centers = rng.uniform([0.3, -0.12, -0.12], [0.7, 0.12, 0.12], (5, 3))
    y = run(LINE, 4, coupling=dmp.Obstacles(centers, 0.08))
    assert np.linalg.norm(y[:, None] - centers, axis=-1).min() > 0.079
    assert_allclose(y[-1], [1, 0, 0], atol=2e-3)


def test_a_distant_obstacle_changes_nothing():
    assert_array_equal(
        run(LINE, 2, 0.02, coupling=dmp.Obstacles([0.5, 0.6], 0.1)), run(LINE, 2, 0.02)
    )


def test_a_goal_inside_an_obstacle_stops_at_the_surface():
    y = run(LINE, 8, 0.01, coupling=dmp.Obstacles([1.05, 0, 0], 0.2))
    assert_allclose(y[-1], [0.85, 0, 0], atol=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dmp.Stepper(LINE).step(-0.1), "dt must be a positive"),
        (lambda: dmp.Stepper(LINE).step(0.1, goal=[1, 2]), "goal has shape"),
        (lambda: dmp.Stepper(LINE).step(0.1, coupling=lambda _: np.nan), "coupling is nan"),
        (lambda: dmp.Stepper(LINE.retarget(duration=[1, 2])), "single duration"),
        (lambda: dmp.Obstacles([0, 0], -1), "radii must be a positive"),
        (lambda: run(LINE, 1, coupling=dmp.Obstacles(np.ones(4), 1)), "in 4 dimensions"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(dmp.DMPError, match=message):
        call()
