import numpy as np
import pytest
from numpy.testing import assert_allclose

import dmp


def eight(cycles):
    """A figure of eight about (1, -2), whose second harmonic is the stronger."""
    angle = 2 * np.pi * cycles
    return np.column_stack([1 + 0.4 * np.sin(angle), -2 + np.sin(2 * angle + 0.3)])


T = np.linspace(0, 0.8, 120)
CYCLE = dmp.fit_rhythmic(T, eight(T / 0.8), period=0.8)


def test_one_period_continues_for_ever():
    times = 800 + T
    assert_allclose(CYCLE.rollout(times).y, eight(times / 0.8), atol=1e-4)
    assert_allclose(CYCLE.center, [1, -2], atol=1e-5)


@pytest.mark.parametrize("cycles", [1.7, 3.0, 40.3])
def test_the_period_is_found_in_noisy_uneven_samples(rng, cycles):
    period = rng.uniform(0.3, 3)
    t = np.sort(rng.uniform(0, cycles * period, int(400 + 40 * cycles)))
    cycle = dmp.fit_rhythmic(t + 100, eight(t / period) + rng.normal(0, 0.02, (len(t), 2)))
    assert cycle.period == pytest.approx(period, rel=2e-3)
    assert_allclose(cycle.rollout().y, eight(t / period), atol=0.03)


def test_a_new_period_centre_and_amplitude():
    motion = CYCLE.rollout(cycles=2, dt=0.01, period=2.0, center=[0, 0], amplitude=[2, 0.5])
    assert (len(motion.t), motion.t[-1]) == (401, 4)
    assert_allclose(motion.y, (eight(motion.t / 2) - [1, -2]) * [2, 0.5], atol=1e-4)


def test_a_start_at_rest_joins_the_cycle():
    motion = CYCLE.rollout(cycles=3, start=[5, 5], start_velocity=0.0)
    assert_allclose([motion.y[0], motion.yd[0]], [[5, 5], [0, 0]], atol=1e-9)
    assert_allclose(motion.y[-100:], eight(motion.t[-100:] / 0.8), atol=1e-4)


def test_a_batch_is_its_members():
    batch = dmp.fit_rhythmic(T, np.stack([-eight(T), eight(T / 0.8)]), period=0.8)
    assert_allclose(batch.rollout().yd[1], CYCLE.rollout().yd, atol=1e-8)


@pytest.mark.parametrize("y", [T[:, None], np.ones((120, 1)), eight(T / 0.7)[:, :1]])
def test_a_motion_that_does_not_repeat_needs_its_period(y):
    with pytest.raises(dmp.DMPError, match="give its period"):
        dmp.fit_rhythmic(T, y)
