"""The paper's abstraction of a scene: the agent a ball, the target a point, obstacles kept."""

from copy import replace
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage

from adapt.rsr.scene.grid import Grid
from adapt.storage import load_stored, save_stored

_VERSION = 1


@dataclass(frozen=True, eq=False)
class Ball:
    """An object reduced to a centre (3,), a radius, and the height of its top.

    Lengths are in metres, in the robot's frame. `name` is the class that it was seen as.
    """

    center_m: np.ndarray
    radius_m: float
    height_m: float
    name: str = ""


@dataclass(frozen=True, eq=False)
class Obstacle:
    """A connected patch of the height map: its centre (3,), top, area, and (rows, columns)."""

    center_m: np.ndarray
    height_m: float
    area_m2: float
    cells: tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Scene:
    """Everything is in the robot's frame, where the support plane is z = 0.

    Attributes:
        heights: the top of the obstacle in each cell of `grid`; 0 where there is none.
        unseen: the height up to which the camera could not see into each cell; 0 where it saw
            the plane. Such space is not free.
        target: only its centre matters to the task.
        classes: the names of the mask's class ids.
    """

    grid: Grid
    heights: np.ndarray
    unseen: np.ndarray | None = None
    agent: Ball | None = None
    target: Ball | None = None
    classes: tuple[str, ...] = ("background", "obstacle")

    @classmethod
    def empty(cls, grid: Grid) -> Scene:
        """A bare plane, all of it free."""
        return cls(grid, np.zeros(grid.shape, np.float32))

    @property
    def blocked(self) -> np.ndarray:
        """The height below which each cell is not known to be free."""
        return self.heights if self.unseen is None else np.maximum(self.heights, self.unseen)

    @property
    def obstacles(self) -> list[Obstacle]:
        """The obstacles, tallest first."""
        labels, _ = ndimage.label(self.heights > 0, np.ones((3, 3)))
        centers, found = self.grid.centers(), []
        for cells in ndimage.value_indices(labels, ignore_value=0).values():
            top = float(self.heights[cells].max())
            center = np.append(centers[cells].mean(axis=0), top / 2)
            found.append(Obstacle(center, top, len(cells[0]) * self.grid.cell_m**2, cells))
        return sorted(found, key=lambda obstacle: -obstacle.height_m)

    def resampled(self, cell_m: float) -> Scene:
        """The same scene on cells of another size."""
        if np.isclose(cell_m, self.grid.cell_m):
            return self
        x, y = self.grid.bounds.T
        grid = Grid.covering(x, y, cell_m)
        unseen = None if self.unseen is None else grid.resample(self.unseen, self.grid)
        heights = grid.resample(self.heights, self.grid)
        return replace(self, grid=grid, heights=heights, unseen=unseen)

    def save(self, folder: Path) -> None:
        """Write `scene.json`, and the rasters in `scene.npz`."""
        summary = {
            "classes": self.classes,
            "agent": self.agent and asdict(self.agent),
            "target": self.target and asdict(self.target),
            "obstacles": [
                {"center_m": o.center_m, "height_m": o.height_m, "area_m2": o.area_m2}
                for o in self.obstacles
            ],
            "grid": asdict(self.grid),
        }
        unseen = {} if self.unseen is None else {"unseen": self.unseen}
        save_stored(folder, "scene", _VERSION, summary, {"heights": self.heights} | unseen)

    @classmethod
    def load(cls, folder: Path) -> Scene:
        """Read what `save` wrote."""
        meta, arrays = load_stored(Path(folder), "scene", _VERSION)
        grid, classes = meta.read("grid", Grid), meta.read("classes", tuple[str, ...])
        if not grid.cell_m > 0 or any(raster.shape != grid.shape for raster in arrays.values()):
            raise meta.damaged("grid", "does not fit the height maps")
        agent, target = (
            b and Ball(np.array(b.center_m), b.radius_m, b.height_m, b.name)
            for b in (meta.read(key, _StoredBall | None) for key in ("agent", "target"))
        )
        return cls(grid, arrays["heights"], arrays.get("unseen"), agent, target, classes)


@dataclass
class _StoredBall:
    center_m: tuple[float, float, float]
    radius_m: float
    height_m: float
    name: str
