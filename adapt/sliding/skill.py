"""Strike a puck, which lies at the origin, so that it comes to rest at a goal (x, y) in metres."""

import numpy as np

from adapt.skills.skill import Skill

GRAVITY = 9.81


def simulate(parameters: np.ndarray, goals: np.ndarray, physics: dict[str, float]) -> np.ndarray:
    """(N, 2) where the puck stops, for the mallet's speeds (m/s) and headings (rad), (N, 2).

    A heavy mallet gives the puck the velocity v, which is 1 + restitution times its own. Friction
    slows the puck by f, and a tilted table pulls it by a. To first order in a, it slides by

        |v| v / 2f + (|v|^2 a + (a . v) v) / 4f^2.
    """
    speed, heading = parameters[:, :1], parameters[:, 1:]
    direction = np.hstack([np.cos(heading), np.sin(heading)])
    distance = ((1 + physics["restitution"]) * speed) ** 2 / (2 * physics["friction"] * GRAVITY)
    pull = np.array([physics["tilt_x"], physics["tilt_y"]]) / (2 * physics["friction"])
    return distance * (direction + pull + (direction @ pull)[:, None] * direction)


SLIDE = Skill(
    goals=([0.5, -0.3], [1.0, 0.3]),
    parameters=([0.4, -0.9], [2.4, 0.9]),
    simulate=simulate,
    physics={
        "friction": (0.2, 0.03),
        "restitution": (0.5, 0.1),
        "tilt_x": (0.0, 0.005),  # radians, downhill along x
        "tilt_y": (0.0, 0.005),
    },
)
