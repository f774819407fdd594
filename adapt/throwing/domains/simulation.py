"""What the engines share: how one throw differs from the next, and the flight of the ball."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from adapt.throwing.arms.arm import Arm
from adapt.throwing.ballistics import fly
from adapt.throwing.domains import Landings
from adapt.throwing.domains.config import DomainConfig
from adapt.throwing.motion import Motions


@dataclass(frozen=True)
class Disturbances:
    """What differs between two executions of the same motion."""

    delays: np.ndarray
    """(N,) seconds from a motion's release time until the gripper lets go."""
    offsets: np.ndarray
    """(N, 3) metres from the ball's place to where it was put, in the tool's frame."""

    def __getitem__(self, rows: np.ndarray | slice) -> Disturbances:
        return Disturbances(self.delays[rows], self.offsets[rows])


class Simulation(ABC):
    """A `Domain` with the physics of `config`. An engine says only how the ball leaves the tool."""

    def __init__(self, config: DomainConfig) -> None:
        self.config = config
        self.throws = 0

    @classmethod
    @abstractmethod
    def of(cls, arm: Arm, config: DomainConfig) -> Self:
        """The domain for `arm`."""

    @classmethod  # noqa: B027
    def check_installed(cls) -> None:
        """Raise a `SimadaptError` if the engine needs a package that is missing."""

    @abstractmethod
    def release_states(self, motions: Motions, disturbances: Disturbances) -> np.ndarray:
        """(N, 2, 3) position and velocity of each ball's free flight at its release; NaN if the
        ball was dropped or never left."""

    @property
    def scatters(self) -> bool:
        """Whether single throws of one motion land apart."""
        return bool(self.config.release_jitter_s or self.config.loading_error_m)

    def throw(
        self, motions: Motions, heights: np.ndarray, rng: np.random.Generator | None = None
    ) -> Landings:
        """Where each ball comes down through its one of `heights` (N,).

        With `rng` these are *single throws*, each loaded and released a little differently.
        Without it each is the *aim* that they scatter about: a ball in its place, and the mean
        delay.
        """
        self.throws += len(motions)
        released = self.release_states(motions, self.disturbances(len(motions), rng))
        return Landings(fly(released[:, 0], released[:, 1], heights, self.config.drag_per_m))

    def disturbances(self, count: int, rng: np.random.Generator | None = None) -> Disturbances:
        """Normal delays, and offsets that are uniform within a sphere; without `rng`, the means."""
        delays, offsets = np.full(count, self.config.release_delay_s), np.zeros((count, 3))
        if rng is not None and self.scatters:
            # Three coordinates of a point on the unit sphere in five dimensions fill a ball evenly.
            normal = rng.normal(size=(count, 6))
            inside = normal[:, :3] / np.linalg.norm(normal[:, :5], axis=1, keepdims=True)
            delays = delays + self.config.release_jitter_s * normal[:, 5]
            offsets = self.config.loading_error_m * inside
        return Disturbances(delays, offsets)
