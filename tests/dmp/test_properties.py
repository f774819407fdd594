"""Shifting or scaling time or space changes a motion only as it should."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import dmp


def assert_motion(motion, y, yd, ydd, tolerance=1e-8):
    for actual, expected in ((motion.y, y), (motion.yd, yd), (motion.ydd, ydd)):
        assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


@pytest.mark.parametrize(("origin", "tolerance"), [(5, 1e-8), (-3, 1e-8), (1.7e9, 1e-3)])
def test_the_origin_of_time_does_not_matter(t, wave, origin, tolerance):
    base, shifted = (dmp.fit(t + each, wave(t)).rollout() for each in (0, origin))
    assert_allclose(shifted.t, t, atol=1e-6)  # Unix times are rounded to 0.2 microseconds.
    assert_motion(shifted, base.y, base.yd, base.ydd, tolerance)


@pytest.mark.parametrize("factor", [1e-3, 0.5, 3600])
def test_scaling_time_plays_the_whole_path_at_another_speed(t, wave, factor):
    primitive = dmp.fit(t, wave(t))
    base = primitive.rollout()
    for motion in (
        primitive.rollout(duration=1.5 * factor),
        dmp.fit(t * factor, wave(t)).rollout(),
    ):
        assert_allclose(motion.t, t * factor)
        assert_motion(motion, base.y, base.yd / factor, base.ydd / factor**2)


def test_shifting_both_ends_shifts_the_path(rng, t, wave):
    p, shift = dmp.fit(t, wave(t)), rng.normal(size=3) * 1000
    base = p.rollout()
    moved = p.rollout(start=p.start + shift, goal=p.goal + shift)
    assert_motion(moved, base.y + shift, base.yd, base.ydd)


def test_fitting_commutes_with_any_affine_map_of_space(rng, t, wave):
    matrix, shift = rng.normal(size=(3, 3)) * 1e3, rng.normal(size=3) * 1e6
    base, mapped = (dmp.fit(t, y).rollout() for y in (wave(t), wave(t) @ matrix + shift))
    assert_motion(mapped, base.y @ matrix + shift, base.yd @ matrix, base.ydd @ matrix)


def test_a_rollout_is_linear_in_weights_start_and_goal(rng, t):
    def rollout(vector):
        return dmp.Primitive(vector[:, 2:], vector[:, 0], vector[:, 1], 1.2).rollout(t)

    u, v = rng.normal(size=(2, 3, 22))
    a, b = rollout(u), rollout(v)
    assert_motion(rollout(u - 2 * v), a.y - 2 * b.y, a.yd - 2 * b.yd, a.ydd - 2 * b.ydd)


def test_a_sample_does_not_depend_on_the_other_times(rng, t, wave):
    primitive, many = dmp.fit(t, wave(t)), rng.uniform(0, 2, 5000)
    full, few = primitive.rollout(many), primitive.rollout(many[::-999])
    assert_motion(few, full.y[::-999], full.yd[::-999], full.ydd[::-999])
