"""Worlds that throw: a domain executes a batch of motions, and says where the balls landed.

| Module | Others may use |
|---|---|
| here | `Domain`, which is all that a user's own world must be, and `Landings` |
| `config` | `DomainConfig`, the named domains, and `save_domain` and `load_domain` |
| `catalogue` | `make_domain`, which finds the engine that a config names |
| `simulation` | `Simulation`, the base of every engine |
| `kinematic`, `dynamic`, `drake` | the engines: exact tracking, MuJoCo and Drake |
| `physics` | the servos, the spoon and the ball, and their MuJoCo model |
"""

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
