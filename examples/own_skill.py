"""A skill of your own: tilt a jug for some seconds, to pour from 50 to 250 grams."""

import numpy as np

from adapt import Adapter, Skill


def simulate(parameters, goals, physics):
    """Grams (N, 1) for tilts and durations (N, 2): the flow over a weir."""
    tilt, seconds = parameters.T
    return physics["flow"] * ((tilt - physics["lip"]).clip(0) ** 1.5 * seconds)[:, None]


skill = Skill(
    goals=([50], [250]),
    parameters=([0.8, 1.0], [1.4, 4.0]),
    simulate=simulate,
    physics={"flow": (300, 60), "lip": (0.6, 0.05)},  # each a value and its standard deviation
)


def pour(tilt, seconds):
    """Put your robot here. This jug also dribbles as it is put back."""
    return 240 * (tilt - 0.66) ** 1.5 * seconds + 4 * tilt


if __name__ == "__main__":
    adapter, scales = Adapter(skill, budget=6), np.random.default_rng(0)
    for _ in range(6):
        trial = adapter.ask()
        grams = pour(*trial.parameters) + scales.normal(0, 0.5)
        adapter.tell([grams])
        print(f"wanted {trial.goal[0]:.0f} g, poured {grams:.1f} g")
    print(f"120 g gives {pour(*adapter.policy().parameters([[120]])[0]):.1f} g")
