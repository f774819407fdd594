"""Unlike skills, each with a world that its simulation gets wrong in ways it cannot express."""

import numpy as np

from adapt import Skill

GRAVITY = 9.81


def _drawn(physics, rng):
    return {name: value + spread * rng.normal() for name, (value, spread) in physics.items()}


def _putt(parameters, physics, viscous=0.0, slip=0.0, swell=0.0):
    """A ball rolls over a sloping green until friction stops it."""
    speed = parameters[:, 0] * physics["gain"] * (1 - slip * parameters[:, 0])
    angle = parameters[:, 1] + physics["bias"]
    velocity, position = speed * np.exp(1j * angle), np.zeros(len(speed), complex)
    for left in range(24, 0, -1):  # in even steps of speed, so that it stops exactly
        rolling = np.abs(velocity)
        slope = physics["slope_x"] + 1j * (physics["slope_y"] + swell * np.sin(2 * position.real))
        force = GRAVITY * (slope - physics["friction"] * velocity / rolling) - viscous * velocity
        dt = rolling / left / -(force * velocity.conj() / rolling).real
        position, velocity = position + dt * (velocity + dt / 2 * force), velocity + dt * force
    return np.column_stack([position.real, position.imag])


def putting(rng, named=True):
    physics = {
        "friction": (0.07, 0.012),
        "gain": (1.0, 0.06),
        "bias": (0.0, 0.05),
        "slope_x": (0.0, 0.006),
        "slope_y": (0.0, 0.006),
    }
    stated = {name: value for name, (value, _) in physics.items()}
    skill = Skill(
        ([1.0, -0.6], [2.5, 0.6]),
        ([0.6, -0.9], [2.9, 0.9]),
        lambda parameters, goals, constants: _putt(parameters, stated | constants),
        physics if named else {},
    )
    true = _drawn(physics, rng)
    true["friction"] = np.clip(true["friction"], 0.05, 0.095)
    lacking = rng.uniform([0.02, 0.005, -0.002], [0.06, 0.02, 0.002])
    return skill, lambda parameters, goals: _putt(parameters, true, *lacking)


def _reach(q, lengths, offsets=0.0, sag=0.0):
    """A planar arm of five links, whose joints give way under their load."""
    angles = np.cumsum(q + offsets, axis=1)
    load = np.cumsum((lengths * np.cos(angles))[:, ::-1], axis=1)[:, ::-1]
    angles = angles - sag * np.cumsum(load, axis=1)
    return np.column_stack([np.cos(angles) @ lengths, np.sin(angles) @ lengths])


def reaching(rng):
    """More parameters than goals."""
    physics = {"upper": (0.3, 0.01), "lower": (0.2, 0.01), "sag": (0.02, 0.01)}

    def simulate(q, goals, constants, offsets=0.0):
        lengths = np.array([constants["upper"]] * 2 + [constants["lower"]] * 3)
        return _reach(q, lengths, offsets, constants["sag"])

    skill = Skill(
        ([0.45, -0.1], [0.9, 0.5]), ([-1.5] + [-0.2] * 4, [1] + [1.3] * 4), simulate, physics
    )
    true, offsets = _drawn(physics, rng), rng.normal(0, 0.04, 5)
    return skill, lambda q, goals: simulate(q, goals, true, offsets)


def _lob(parameters, goals, physics, wind=0.0):
    """A mortar. The goal gives the height at which the shell is measured, and it may fall short."""
    speed, bearing = parameters[:, 0] * physics["charge"], parameters[:, 1]
    rise, forward = speed * np.sin(physics["pitch"]), speed * np.cos(physics["pitch"])
    t = (rise + np.sqrt(rise**2 - 2 * GRAVITY * goals[:, 2])) / GRAVITY
    flown = forward * t + wind * t**2
    return np.column_stack(
        [flown * np.cos(bearing), flown * np.sin(bearing) + wind * t**2, goals[:, 2]]
    )


def lobbing(rng):
    """Three goals for two parameters, with misses."""
    physics = {"charge": (1.0, 0.04), "pitch": (1.0, 0.04)}
    skill = Skill(([2, -1, 0], [3.5, 1, 0.8]), ([3, -0.9], [8.5, 0.9]), _lob, physics)
    true, wind = _drawn(physics, rng), rng.normal(0, 0.1)
    return skill, lambda parameters, goals: _lob(parameters, goals, true, wind)


def pouring(rng):
    """One goal, in grams, from the twelve weights of a tilting motion."""
    time = np.linspace(0, 1, 60)
    kernels = np.exp(-(((time[:, None] - np.linspace(0.1, 0.9, 12)) / 0.1) ** 2))

    def simulate(weights, goals, constants, power=1.5):
        spill = np.logaddexp(0, 20 * (weights @ kernels.T / 1.5 - constants["lip"])) / 20
        return constants["flow"] * (spill**power).mean(1, keepdims=True)

    physics = {"lip": (0.5, 0.05), "flow": (900, 90)}
    true, power = _drawn(physics, rng), rng.uniform(1.3, 1.7)
    skill = Skill(([50], [250]), ([0] * 12, [1.6] * 12), simulate, physics)
    return skill, lambda weights, goals: simulate(weights, goals, true, power)


def _curl(parameters, physics, grip=0.0, tilt=0.0, lag=0.0):
    """A curling stone, stepped through time: it bends more as it slows, on ice with a crown."""
    speed = parameters[:, 0] * physics["push"] - lag * parameters[:, 0] ** 2
    velocity = speed * np.exp(1j * parameters[:, 1])
    position = np.zeros(len(speed), complex)
    for left in range(30, 0, -1):
        sliding = np.abs(velocity)
        friction = GRAVITY * physics["friction"] * (1 + grip * position.real)
        friction += physics["viscous"] * sliding
        bend = physics["curl"] / (sliding + 0.3) + physics["crown"] * position.imag + tilt
        dt = sliding / left / friction
        force = velocity / sliding * (1j * bend - friction)
        position = position + dt * (velocity + dt / 2 * force)
        velocity = velocity * (1 - 1 / left) * np.exp(1j * bend * dt / sliding)
    return np.column_stack([position.real, position.imag])


def curling(rng, named=True):
    """Its constants bend the paths, so its errors are far from linear in the goal."""
    physics = {
        "friction": (0.03, 0.005),
        "viscous": (0.1, 0.04),
        "push": (1.0, 0.06),
        "curl": (0.03, 0.025),
        "crown": (0.0, 0.07),
    }
    stated = {name: value for name, (value, _) in physics.items()}
    skill = Skill(
        ([1.2, -0.7], [3.0, 0.7]),
        ([0.6, -1.2], [2.4, 1.2]),
        lambda parameters, goals, constants: _curl(parameters, stated | constants),
        physics if named else {},
    )
    true = {
        name: value + spread * rng.choice([-1, 1]) * rng.uniform(0.6, 1.6)
        for name, (value, spread) in physics.items()
    }
    lacking = rng.uniform([0.01, -0.004, 0.005], [0.04, 0.004, 0.015])
    return skill, lambda parameters, goals: _curl(parameters, true, *lacking)


def _drive(speeds, physics, scrub=0.0, deadband=0.0, sag=0.0):
    """A cart holds two wheel speeds for three seconds, blind, after its motors have spun up."""
    speeds = (speeds - deadband) * (1 - sag * speeds.mean(1, keepdims=True))
    left, right = (speeds * [physics["left"], physics["right"]]).T
    heading, position = np.full(len(left), physics["heading"]), np.zeros(len(left), complex)
    for t in np.arange(0.05, 3, 0.1):
        share = 0.1 * (1 - np.exp(-t / max(physics["lag"], 0.01)))
        turn = share * (right - left) / physics["track"] / (1 + scrub * (right + left))
        position = position + share * (left + right) / 2 * np.exp(1j * (heading + turn / 2))
        heading = heading + turn
    return np.column_stack([position.real, position.imag])


def docking(rng, named=True):
    """No setting was chosen on this one."""
    physics = {
        "left": (1.0, 0.04),
        "right": (1.0, 0.04),
        "track": (0.5, 0.04),
        "lag": (0.4, 0.12),
        "heading": (0.0, 0.06),
    }
    stated = {name: value for name, (value, _) in physics.items()}
    skill = Skill(
        ([1.2, -0.8], [2.6, 0.8]),
        ([0.25, 0.25], [1.5, 1.5]),
        lambda parameters, goals, constants: _drive(parameters, stated | constants),
        physics if named else {},
    )
    true, lacking = _drawn(physics, rng), rng.uniform([0.02, 0.005, 0.01], [0.08, 0.02, 0.04])
    return skill, lambda parameters, goals: _drive(parameters, true, *lacking)
