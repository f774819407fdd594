"""What the methods ask of a skill. Goals and outcomes are (N, G), and a miss is a row of NaN."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

import numpy as np

from adapt.learning.boxes import Box
from adapt.learning.change import History
from adapt.learning.network import Network
from adapt.skills.skill import Physics, Skill

Predict = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""A model of the world: the outcomes of parameters (N, P) that are meant for goals (N, G)."""


@dataclass(frozen=True)
class Batch:
    """Trials, as a method asks for them."""

    goals: np.ndarray
    """(N, G) what each is meant to bring about."""
    latents: np.ndarray
    """(N, L) what each does, in the terms of the start policy, which decodes them."""
    readings: np.ndarray | None = None
    """(N, R) what else was measured of trials that are done, in the skill's own layout, such as
    the error of each outcome. It is NaN where unknown."""

    def __len__(self) -> int:
        return len(self.goals)

    def __getitem__(self, rows: slice | np.ndarray | list[int]) -> Batch:
        return Batch(self.goals[rows], self.latents[rows], self.read()[rows])

    def __add__(self, other: Batch) -> Batch:
        if not len(self):  # the latent vectors of trials that are done may say more than a policy's
            return other
        return Batch(
            np.vstack([self.goals, other.goals]),
            np.vstack([self.latents, other.latents]),
            stacked([*self.read(), *other.read()]),
        )

    def read(self) -> np.ndarray:
        """`readings`, with no columns if there are none."""
        return np.empty((len(self), 0)) if self.readings is None else self.readings


def stacked(readings: Sequence[Sequence[float] | np.ndarray]) -> np.ndarray:
    """(N, R) from N readings, of which the shorter are filled up with NaN."""
    table = np.full((len(readings), max(map(len, readings), default=0)), np.nan)
    for row, reading in zip(table, readings, strict=True):
        row[: len(reading)] = reading
    return table


class Policy(Protocol):
    """A way to reach every goal of a skill."""

    @property
    def goals(self) -> Box: ...

    def latents(self, goals: np.ndarray, /) -> np.ndarray:
        """(N, L) what it does for `goals`."""
        ...

    def aiming(self) -> Aiming:
        """The view of the methods that model the world, for an adaptation that starts here."""
        ...

    def save(self, folder: Path) -> None: ...


class MapperPolicy(Policy, Protocol):
    """The paper's kind of policy: DNN2 gives a latent vector, which a codec decodes."""

    @property
    def mapper(self) -> Network: ...

    @property
    def region(self) -> Box:
        """The goals of its database, which reach past the skill's."""
        ...

    def inputs(self, goals: np.ndarray, /) -> np.ndarray:
        """(N, G) what DNN2 is given for `goals`."""
        ...

    def reached(self, batch: Batch, outcomes: np.ndarray) -> np.ndarray:
        """(N, G) the goals for which these trials would have been perfect."""
        ...

    def with_mapper(self, mapper: Network) -> Self: ...


class Aiming(Protocol):
    """A skill's simulation, and how a model of the world becomes trials and a policy."""

    skill: Skill
    scale: np.ndarray
    """(G,) a large change of each number of an outcome, which makes them comparable."""

    def nominal(self, goals: np.ndarray) -> np.ndarray:
        """(N, P) the parameters that reach `goals` in the simulation as it was given."""
        ...

    def solve(self, predict: Predict, goals: np.ndarray) -> np.ndarray:
        """(N, P) the allowed parameters that come nearest to `goals`, if `predict` is true."""
        ...

    def batch(self, goals: np.ndarray, parameters: np.ndarray) -> Batch:
        """The trials with these `parameters`."""
        ...

    def observed(self, batch: Batch, outcomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The parameters (N, P) of trials as executed, and outcomes to compare with their goals."""
        ...

    def policy(self, parameters: Callable[[np.ndarray], np.ndarray]) -> Policy:
        """The policy that takes `parameters(goals)`."""
        ...

    def infer(self, batch: Batch, outcomes: np.ndarray, steps: int) -> Belief:
        """What these trials say of the world, after at most `steps` of Gauss-Newton."""
        ...


class Belief(Protocol):
    """A posterior over how the world differs from the simulation."""

    history: History

    def physics(self) -> Physics:
        """The constants as now believed."""
        ...

    def candidates(self) -> tuple[Batch, np.ndarray, np.ndarray]:
        """M trials that should reach goals all over the skill's.

        Also the features (M, D, F) of their outcomes under the posterior, and how far (M, misses)
        each is from every trial that missed, where 1 is far enough not to miss for the same cause.
        """
        ...

    def policy(self) -> Policy:
        """The policy that does best under this belief, with its expected error."""
        ...
