"""Manipulation's lab: a table with four toys, of which one is the target."""

from typing import ClassVar

import numpy as np

from adapt.rsr.robots.arm import ArmConfig
from adapt.rsr.task import Task
from adapt.rsr.worlds.labs.arm import SimulatedArm
from adapt.rsr.worlds.props import Part, Prop, plain, random_clutter, random_obstacle
from adapt.rsr.worlds.sensor import Mount

_BLUE, _PALE, _BROWN = plain(0.15, 0.45, 0.9), plain(0.9, 0.85, 0.75), plain(0.35, 0.22, 0.12)
_RUST, _YELLOW, _MANE = plain(0.85, 0.3, 0.1), plain(0.95, 0.8, 0.2), plain(0.7, 0.45, 0.1)

# Ellipsoids (half extents, centre, colour) in millimetres. A toy's true centre is the middle of
# its bounding box.
_TOYS = {
    "dolphin": [
        ((46, 20, 21), (2, 0, 21), _BLUE),
        ((9, 24, 5), (-39, 0, 22), _BLUE),
        ((10, 32, 4), (10, 0, 14), _BLUE),
        ((10, 4, 12), (0, 0, 40), _PALE),
    ],
    "hedgehog": [
        ((36, 32, 27), (-7, 0, 27), _BROWN),
        ((18, 15, 14), (25, 0, 18), _PALE),
    ],
    "squirrel": [
        ((26, 24, 24), (4, 0, 24), _RUST),
        ((15, 14, 14), (28, 0, 42), _RUST),
        ((16, 19, 30), (-27, 0, 34), _RUST),
        ((9, 9, 6), (-27, 0, 60), _PALE),
    ],
    "lion": [
        ((38, 23, 22), (-8, 0, 22), _YELLOW),
        ((14, 29, 28), (20, 0, 32), _MANE),
        ((16, 16, 16), (30, 0, 34), _YELLOW),
    ],
}
_TOY_SPACING_M = 0.11


class Table:
    """The `Lab` of an arm: it stands among one to three obstacles, seen from across the table."""

    classes: ClassVar[tuple[str, ...]] = ("background", "gripper", "obstacle", *_TOYS)
    mount: ClassVar[Mount] = Mount((1.05, 0, 1.05), (0.46, 0, 0.08), 43)
    room_m: ClassVar[float] = 0.03

    def __init__(self, arm: ArmConfig | None = None) -> None:
        self._arm = arm or ArmConfig()

    def machine(self, rng: np.random.Generator, wheel_slip: float = 0.0) -> SimulatedArm:
        return SimulatedArm(self._arm, rng)

    def surroundings(self, task: Task, rng: np.random.Generator) -> list[Prop]:
        low, high = task.grid.bounds
        obstacles = [
            random_obstacle(rng, rng.uniform(low + 0.12, high - 0.12), (0.06, 0.22), (0.12, 0.22))
            for _ in range(rng.integers(1, 4))
        ]
        clutter = [
            random_clutter(rng, rng.uniform(low, high, 2), (0.05, 0.2), 0.01)
            for _ in range(rng.integers(2, 7))
        ]
        return obstacles + clutter

    def targets(
        self, task: Task, xy: np.ndarray, others: np.ndarray, rng: np.random.Generator
    ) -> list[Prop]:
        toys = []
        for name in rng.permutation(list(_TOYS)):
            parts = [
                Part("ellipsoid", [v / 1000 for v in size], [v / 1000 for v in center], look)
                for size, center, look in _TOYS[name]
            ]
            toys.append(Prop(str(name), parts, xy, rng.uniform(0, 2 * np.pi)))
            others = others[np.linalg.norm(others - xy, axis=-1) > _TOY_SPACING_M]
            if not len(others):
                break
            xy = others[0]
        return toys if len(toys) == len(_TOYS) else []
