"""Navigation: a ball on the plane, for which an obstacle of any height is a wall."""

from dataclasses import dataclass

import cv2
import numpy as np

from adapt.rsr.scene import Grid, Scene
from adapt.rsr.task.task import Task

_FINE_CELLS = 500_000


@dataclass
class Navigation(Task):
    """A TurtleBot 2 drives to a marker on the floor."""

    dims, robot, knows_position, sight_levels, most_posts = 2, "base", False, 2, 32

    def workspace(self, grid: Grid, radius_m: float) -> np.ndarray:
        return grid.bounds

    def clearance_map(self, heights: np.ndarray, cell_m: float, radius_m: float) -> np.ndarray:
        """The distance from the ball to the nearest obstacle, or to the edge."""
        free = np.pad(heights <= 0, 1).view(np.uint8)
        cells = cv2.distanceTransform(free, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        # OpenCV's last bit depends on where the array lies in memory, but the squares are whole.
        cells = np.sqrt(np.rint(cells * cells))
        return (cells - 0.5) * np.float32(cell_m) - np.float32(radius_m)

    def elevation(self, positions: np.ndarray) -> float:
        return 0.0

    def random_elevations(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        return np.empty((*shape, 0))

    def brightness(self, heights: np.ndarray) -> np.ndarray:
        return np.ones_like(heights)

    def height_features(self, positions: np.ndarray, goals: np.ndarray) -> list[np.ndarray]:
        return []

    def plannable(self, scene: Scene) -> Scene:
        """A small map stays as fine as it is, since coarser cells would close its narrow gaps."""
        fine = scene.grid.cell_m <= self.cell_m and scene.heights.size <= _FINE_CELLS
        return scene if fine else self._resampled(scene, 1)
