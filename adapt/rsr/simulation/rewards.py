"""Rewards for a batch of steps, from the situations before and after them."""

import numpy as np

from adapt.rsr.simulation.synthetic import Situation


def paper_reward(before: Situation, after: Situation, collided: np.ndarray) -> np.ndarray:
    """Equation 6: -10 on meeting an obstacle, 0 within delta of the goal, and -d elsewhere.

    Here d is the distance to the goal in metres. `collided` and the result are (N,).
    """
    d = after.distances
    return np.where(collided, -10.0, np.where(d <= after.space.task.arrival_m, 0.0, -d))


def progress_reward(before: Situation, after: Situation, collided: np.ndarray) -> np.ndarray:
    """Steps gained on the goal, less the costs of time, collision, passing close and swerving.

    Unlike -d, this is as large in the last centimetre as in the first, and in either task. A
    base has to stop to take a sharp turn, which the ball would otherwise never learn.
    """
    task = after.space.task
    gained = (before.distances - after.distances) / task.step_m
    room = np.clip(after.space.clearance(after.positions, after.layouts) / task.step_m, 0, 1)
    swerve = np.linalg.norm(np.diff(after.trails, 2, axis=1)[:, 0], axis=-1) / task.step_m
    arrived = after.distances <= task.arrival_m
    return gained - 0.5 - 4 * collided - (1 - room) ** 2 - 0.5 * swerve**2 + 5 * arrived


REWARDS = {"progress": progress_reward, "paper": paper_reward}
