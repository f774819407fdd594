"""Manipulation: a ball in space, which may pass over what it cannot pass round."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from adapt.rsr.scene import Grid, Scene, check_span
from adapt.rsr.task.task import Task


@dataclass
class Manipulation(Task):
    """A UR5 brings its gripper to a point above a toy."""

    dims, robot, knows_position, sight_levels, most_posts = 3, "arm", True, 6, 12

    name: str = "manipulation"
    x: list[float] = field(default_factory=lambda: [0.22, 0.72])
    y: list[float] = field(default_factory=lambda: [-0.4, 0.4])
    z: list[float] = field(default_factory=lambda: [0.11, 0.33])
    horizon: int = 100
    period_s: float = 0.1
    speed_m_s: float = 0.25
    tolerance_m: float = 0.02
    arrival_m: float = 0.003
    goal_height_m: float = 0.12
    agent_radius_m: float = 0.045
    margin_m: float = 0.02
    cell_m: float = 0.01
    view_m: float = 0.25
    blind_m: float = 0.08
    obstacle_size_m: list[float] = field(default_factory=lambda: [0.04, 0.3])
    obstacle_height_m: list[float] = field(default_factory=lambda: [0.1, 0.25])

    def __post_init__(self) -> None:
        super().__post_init__()
        check_span("task.z", self.z)

    def workspace(self, grid: Grid, radius_m: float) -> np.ndarray:
        return np.column_stack([grid.bounds + np.array([[radius_m], [-radius_m]]), self.z])

    def clearance_map(self, heights: np.ndarray, cell_m: float, radius_m: float) -> np.ndarray:
        """Minus the lowest height that the centre can take, so clearance is vertical."""
        # Dilation by the ball, as a stack of flat discs: OpenCV does those far faster.
        padded, reach = np.pad(heights, 1), math.ceil(radius_m / cell_m)
        gaps = np.maximum(np.abs(np.arange(-reach, reach + 1)) - 0.5, 0) * cell_m
        distance = np.hypot(gaps, gaps[:, None])
        lowest = np.zeros_like(padded)
        for angle in np.arange(6) * np.pi / 12:
            disc = distance < radius_m * np.sin(angle + np.pi / 12)
            lifted = cv2.dilate(padded, disc.view(np.uint8)) + np.float32(radius_m * np.cos(angle))
            np.maximum(lowest, lifted, out=lowest)
        return -lowest

    def elevation(self, positions: np.ndarray) -> np.ndarray:
        return positions[..., 2]

    def random_elevations(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        """Most are low, as most of the work is done near the table."""
        return self.z[0] + np.ptp(self.z) * rng.random((*shape, 1)) ** 2

    def brightness(self, heights: np.ndarray) -> np.ndarray:
        """Brightness gives the height that one flat image would leave ambiguous."""
        return np.minimum(heights / self.z[1], 1)

    def height_features(self, positions: np.ndarray, goals: np.ndarray) -> list[np.ndarray]:
        """The slope to the goal, the climb to it, and the agent's own height."""
        x, y, z = (goals - positions).T
        distance = np.linalg.norm(goals - positions, axis=-1, keepdims=True)
        height = 2 * (positions[:, 2] - self.z[0]) / np.ptp(self.z) - 1
        return [
            np.column_stack([np.hypot(x, y), z]) / (distance + 1e-9),
            z / np.ptp(self.z),
            height,
        ]

    def plannable(self, scene: Scene) -> Scene:
        return self._resampled(scene, np.ptp(self.z) / (8 * self.cell_m))
