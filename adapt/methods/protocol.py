"""What a method is, and two ways to write one."""

import functools
from collections.abc import Callable, Generator
from typing import Any, Protocol

import numpy as np

from adapt.learning.retraining import TrainingConfig, retrained
from adapt.skills.interfaces import Batch, MapperPolicy, Policy


class Method(Protocol):
    def ask(self, count: int) -> Batch:
        """The next batch of trials: of the method's own size, or of `count` if it has no need.

        It is called once before each `tell`, while there is budget left.
        """
        ...

    def tell(self, batch: Batch, outcomes: np.ndarray) -> None:
        """The trials as executed, which limits may have changed, and their outcomes (N, G).

        A miss is a row of NaN.
        """
        ...

    def policy(self) -> Policy:
        """The best that it knows by now."""
        ...


MethodFactory = Callable[[Any, int, np.random.Generator], Method]
"""Builds a method from the start policy, the budget and a random generator."""
Steps = Generator[Batch, tuple[Batch, np.ndarray]]


class Procedure[P: Policy]:
    """A method that reads top to bottom: `batch, outcomes = yield batch` executes the trials.

    Subclasses write `steps`, and keep `current` at their best policy whenever they yield.
    """

    def __init__(self, start: P, budget: int, rng: np.random.Generator) -> None:
        self.current, self.budget, self.rng = start, budget, rng
        self._steps = self.steps()
        self._next: Batch | None = None

    def steps(self) -> Steps:
        raise NotImplementedError

    def ask(self, count: int) -> Batch:
        self._next = self._next or next(self._steps)
        return self._next

    def tell(self, batch: Batch, outcomes: np.ndarray) -> None:
        self._next = self._steps.send((batch, outcomes))

    def policy(self) -> P:
        return self.current


class ModelMethod[Model]:
    """A method that fits a model of the world to all its trials, whenever one is needed.

    Subclasses write `fit` and `parameters`, and may choose their trials better than `ask` does.
    They need no DNN2, and a log of trials is told to them without asking for each again.
    """

    def __init__(self, start: Policy) -> None:
        self.start, self.aiming = start, start.aiming()
        centre = start.goals.centre[None]
        self.trials, self.outcomes = Batch(centre, start.latents(centre))[:0], centre[:0]
        self._model: list[Model] = []

    def fit(self) -> Model:
        """The model of `trials` and `outcomes`."""
        raise NotImplementedError

    def parameters(self, model: Model, goals: np.ndarray) -> np.ndarray:
        """(N, P) the parameters that reach `goals` (N, G) according to `model`."""
        raise NotImplementedError

    def ask(self, count: int) -> Batch:
        goals = self.start.goals.extremes_first(len(self.trials) + count)[-count:]
        return self.aiming.batch(goals, self.parameters(self.model, goals))

    def policy(self) -> Policy:
        if not self.hit.any():
            return self.start
        return self.aiming.policy(functools.partial(self.parameters, self.model))

    @property
    def model(self) -> Model:
        """The result of `fit`, kept until the next `tell`."""
        self._model = self._model or [self.fit()]
        return self._model[0]

    @property
    def hit(self) -> np.ndarray:
        """(N,) which trials have an outcome."""
        return np.isfinite(self.outcomes).all(1)

    def tell(self, batch: Batch, outcomes: np.ndarray) -> None:
        self.trials, self.outcomes = self.trials + batch, np.vstack([self.outcomes, outcomes])
        self._model = []


def retrained_on(
    policy: MapperPolicy, reached: np.ndarray, latents: np.ndarray, training: TrainingConfig
) -> MapperPolicy:
    """`policy` after DNN2 has learned that `latents` (N, L) are for the goals `reached` (N, G).

    Misses teach it nothing.
    """
    if not (hit := np.isfinite(reached).all(1)).any():
        return policy
    inputs = policy.inputs(reached[hit])
    return policy.with_mapper(retrained(policy.mapper, inputs, latents[hit], training))
