"""Score a policy in the simulation that it was trained in, on layouts that it has not met."""

import numpy as np

from adapt.rsr.evaluation.scores import Outcome
from adapt.rsr.learning.policy import Policy
from adapt.rsr.simulation import Problems, Simulation, SimulationConfig


def evaluate_in_simulation(
    policy: Policy, config: SimulationConfig, episodes: int, seed: int
) -> list[Outcome]:
    """The policy alone, with no guard and no planner. Entering the margin counts as contact."""
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(3,)))
    problems = Problems.around(policy.scene, policy.task, min(config.layouts, episodes), rng)
    simulation = Simulation(problems, config, episodes, rng)
    outcomes: dict[int, Outcome] = {}
    while len(outcomes) < episodes:
        _, arrived, cut = simulation.step(policy.actions(simulation.observe()))
        distances = simulation.situation.distances
        for copy in set(np.flatnonzero(arrived | cut).tolist()) - outcomes.keys():
            collided, error_m = bool(simulation.touched[copy]), float(distances[copy])
            failure = ""
            if collided:
                failure = "came within the margin of an obstacle"
            elif error_m > policy.task.tolerance_m:
                failure = f"ran out of time {error_m:.3f} m from the goal"
            blocked, steps = bool(simulation.blocked[copy]), int(simulation.steps[copy])
            outcomes[copy] = Outcome(copy, blocked, collided, error_m, steps, failure=failure)
    return [outcomes[copy] for copy in range(episodes)]
