"""Worlds that throw: a domain executes a batch of motions, and says where the balls landed."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from adapt.throwing.motion import Motions


@dataclass(frozen=True)
class Landings:
    points: np.ndarray
    """(N, 3) in the base frame; a row of NaN is a miss."""

    @property
    def hit(self) -> np.ndarray:
        return np.isfinite(self.points).all(axis=1)


class Domain(Protocol):
    throws: int
    """How many it has executed."""

    def throw(self, motions: Motions, heights: np.ndarray) -> Landings:
        """Where each ball truly comes down through its height. Must not depend on the batch."""
        ...
