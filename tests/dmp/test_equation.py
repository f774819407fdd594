"""Rollouts and steps against `solve_ivp` on the equations of docs/dmp.md, written out again."""

import numpy as np
from numpy.testing import assert_allclose
from scipy.interpolate import BPoly

import dmp

ALPHA, BETA = 25, 25 / 4


def discrete_equation(p, push=0.0):
    tau, n = p.duration, p.weights.shape[-1]
    zero = np.zeros_like(p.start)
    attractor = BPoly.from_derivatives(
        [0, tau], [[p.start, p.start_velocity, zero], [p.goal, zero, zero]]
    )
    peaks = np.linspace(0, 1, n) if p.kernel_peaks is None else p.kernel_peaks
    centres = np.exp(-2 * peaks)

    def acceleration(t, y, yd):
        r, rd, rdd, f = p.goal, zero, zero, zero
        if t <= tau:
            r, rd, rdd = (attractor(t, order) for order in range(3))
            x = np.exp(-2 * t / tau)
            psi = np.exp(-0.5 * ((x - centres) / (1.4 * centres * np.gradient(peaks))) ** 2)
            f = x * p.weights @ psi / psi.sum()
        return rdd + ALPHA * (BETA * (r + f - y) + tau * (rd - yd)) / tau**2 + push

    return acceleration


def random_primitive(rng):
    start, goal, velocity = rng.normal(size=(3, 2))
    weights = rng.normal(size=(2, rng.choice([2, 7, 20, 45])))
    peaks = np.linspace(0, 1, weights.shape[1]) ** 1.3 if rng.random() < 0.5 else None
    return dmp.Primitive(weights, start, goal, rng.uniform(0.5, 3), velocity, kernel_peaks=peaks)


def test_rollout_solves_the_equation_until_well_after_the_end(rng, integrate):
    p = random_primitive(rng)
    times = np.append(0, np.sort(rng.uniform(0, 1.6 * p.duration, 60)))
    equation = discrete_equation(p)
    y, yd = integrate(equation, p.start, p.start_velocity, times)
    motion = p.rollout(times)
    assert_allclose(motion.y, y, atol=1e-7)
    assert_allclose(motion.yd, yd, atol=1e-5)
    assert_allclose(motion.ydd, list(map(equation, times, y, yd, strict=False)), atol=2e-3)


def test_uneven_steps_under_a_push_solve_the_equation(rng, integrate):
    p, push = random_primitive(rng), rng.normal(size=2) * 10
    stepper = dmp.Stepper(p)
    steps = rng.uniform(0.001, 0.05, 60) * p.duration
    states = [stepper.state, *(stepper.step(dt, coupling=push) for dt in steps)]
    times, y, yd, ydd = map(np.array, zip(*states, strict=True))
    expected = integrate(discrete_equation(p, push), p.start, p.start_velocity, times)
    assert_allclose(y, expected[0], atol=1e-7)
    assert_allclose(yd, expected[1], atol=1e-5)
    assert_allclose(ydd, list(map(discrete_equation(p), times, y, yd, strict=False)), atol=2e-3)


def test_a_goal_that_jumps_switches_the_equation_and_keeps_the_state(rng, integrate):
    p, goal = random_primitive(rng), rng.normal(size=2)
    stepper = dmp.Stepper(p)
    before = stepper.step(0.4 * p.duration)
    after = stepper.step(0.3 * p.duration, goal=goal)
    equation = discrete_equation(p.retarget(goal=goal))
    y, yd = integrate(equation, before.y, before.yd, [before.t, after.t])
    assert_allclose([after.y, after.yd], [y[-1], yd[-1]], atol=1e-5)


def test_rhythmic_rollout_and_steps_solve_their_equation(rng, integrate):
    weights, (center, start, velocity) = rng.normal(size=(2, 12)), rng.normal(size=(3, 2))
    tau = rng.uniform(0.5, 2)
    cycle = dmp.Rhythmic(weights, center, tau, start, velocity)

    def acceleration(t, y, yd):
        psi = np.exp(np.cos(2 * np.pi * (t / tau - np.arange(12) / 12)) * (12 / 1.4 / np.pi) ** 2)
        return ALPHA * (BETA * (center + weights @ psi / psi.sum() - y) - tau * yd) / tau**2

    motion = cycle.rollout(cycles=2.5, dt=0.03)
    y, yd = integrate(acceleration, start, velocity, motion.t)
    assert_allclose(motion.y, y, atol=1e-7)
    assert_allclose(motion.yd, yd, atol=1e-5)
    stepper = dmp.Stepper(cycle)
    assert_allclose([stepper.step(0.03).y for _ in y[1:]], y[1:], atol=1e-7)
