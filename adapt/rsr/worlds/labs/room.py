"""Navigation's lab: a walled room, with a marker on the floor as the target."""

from typing import ClassVar

import numpy as np

from adapt.rsr.task import Task
from adapt.rsr.worlds.labs.turtlebot import TurtleBot
from adapt.rsr.worlds.props import Prop, plain, random_clutter, random_obstacle, standing, textured
from adapt.rsr.worlds.sensor import Mount


class Room:
    """The `Lab` of a base: a TurtleBot 2 among one to three obstacles, seen from 4 m up."""

    classes: ClassVar[tuple[str, ...]] = ("background", "robot", "obstacle", "target")
    mount: ClassVar[Mount] = Mount((0, -1.2, 4.0), (0, -0.13, 0), 58)
    room_m: ClassVar[float] = 0.1

    def machine(self, rng: np.random.Generator, wheel_slip: float = 0.0) -> TurtleBot:
        return TurtleBot(rng, wheel_slip)

    def surroundings(self, task: Task, rng: np.random.Generator) -> list[Prop]:
        low, high = task.grid.bounds
        middle, half, look = (low + high) / 2, (high - low) / 2 + 0.05, textured(rng)
        walls = [
            Prop("background", [standing("box", x, y, 1.0, look)], middle + side * half * axis)
            for axis, (x, y) in (((1, 0), (0.05, half[1])), ((0, 1), (half[0], 0.05)))
            for side in (-1, 1)
        ]
        obstacles = [
            random_obstacle(rng, rng.uniform(low + 0.5, high - 0.5), (0.35, 1.4), (0.3, 0.7))
            for _ in range(rng.integers(1, 4))
        ]
        clutter = [
            random_clutter(rng, rng.uniform(low + 0.3, high - 0.3), (0.2, 0.8), 0.012)
            for _ in range(rng.integers(2, 7))
        ]
        return walls + obstacles + clutter

    def targets(
        self, task: Task, xy: np.ndarray, others: np.ndarray, rng: np.random.Generator
    ) -> list[Prop]:
        ring = standing("cylinder", 0.14, 0.14, 0.015, plain(0.05, 0.8, 0.15))
        spot = standing("cylinder", 0.06, 0.06, 0.018, plain(0.95, 0.95, 0.95))
        return [Prop("target", [ring, spot], xy, solid=False)]
