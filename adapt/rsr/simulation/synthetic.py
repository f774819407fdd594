"""The paper's synthetic image, seen from above: red agent, green target, blue obstacles."""

from dataclasses import dataclass

import numpy as np

from adapt.rsr.planning import FreeSpace

STACKED_FRAMES = 3


@dataclass(frozen=True, eq=False)
class Situation:
    """All that synthetic images show, for a batch of agents. Simulation and deployment make one.

    Attributes:
        layouts: (N,) which layout of `space` each agent is in.
        trails: (N, STACKED_FRAMES, dims) the agent's last positions, newest first.
        goals: (N, dims).
    """

    space: FreeSpace
    layouts: np.ndarray
    trails: np.ndarray
    goals: np.ndarray

    @classmethod
    def single(cls, space: FreeSpace, path: list[np.ndarray], goal: np.ndarray) -> Situation:
        """One agent that has come along `path`, in a space of one layout."""
        trail = [path[max(0, len(path) - 1 - age)] for age in range(STACKED_FRAMES)]
        return cls(space, np.zeros(1, int), np.array([trail]), np.array([goal]))

    @property
    def positions(self) -> np.ndarray:
        """Where each agent is now, (N, dims) in metres."""
        return self.trails[:, 0]

    @property
    def distances(self) -> np.ndarray:
        """From each agent to its goal."""
        return np.linalg.norm(self.goals - self.positions, axis=-1)

    def __getitem__(self, agents: np.ndarray | slice) -> Situation:
        return Situation(self.space, self.layouts[agents], self.trails[agents], self.goals[agents])


def synthetic_images(situation: Situation, width: int, height: int, frames: int = 1) -> np.ndarray:
    """The newest `frames` images, (N, frames, 3, height, width) uint8, with +y up."""
    space, task = situation.space, situation.space.task
    low, high = space.grid.bounds
    x = low[0] + (np.arange(width) + 0.5) / width * (high[0] - low[0])
    y = high[1] - (np.arange(height) + 0.5) / height * (high[1] - low[1])
    rows, columns, _ = space.grid.cells(np.stack(np.meshgrid(x, y), axis=-1))

    def shade(z: np.ndarray) -> np.ndarray:
        return (63 + 192 * task.brightness(z)).astype(np.uint8)

    def discs(centers: np.ndarray, radius_m: float) -> np.ndarray:
        centers = centers.astype(np.float32)[..., None, None, :]
        across, along = (x - centers[..., 0]) ** 2, (y[:, None] - centers[..., 1]) ** 2
        return (across <= radius_m**2 - along) * shade(centers[..., -1])

    pixel_m = max((high - low) / (width, height))
    obstacles = space.heights[situation.layouts[:, None, None], rows, columns]
    images = np.empty((len(situation.goals), frames, 3, height, width), np.uint8)
    images[:, :, 0] = discs(
        situation.trails[:, :frames], max(space.radius_m - task.margin_m, pixel_m)
    )
    images[:, :, 1] = discs(situation.goals[:, None], max(task.tolerance_m, pixel_m))
    images[:, :, 2] = (shade(obstacles) * (obstacles > 0))[:, None]
    return images


def synthetic_picture(situation: Situation, height: int) -> np.ndarray:
    """The first agent's image for people to look at: RGB, in the workspace's proportions."""
    rows, columns = situation.space.grid.shape
    image = synthetic_images(situation, round(height * columns / rows), height)[0, 0]
    return np.ascontiguousarray(image.transpose(1, 2, 0))
