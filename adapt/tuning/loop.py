"""The one loop that drives every method, against a simulation or a person with a robot."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from adapt.methods import MethodFactory, ModelMethod
from adapt.methods.gauss_newton import GaussNewton, GaussNewtonConfig
from adapt.skills.interfaces import Batch, Belief, stacked


@dataclass(frozen=True)
class Trials:
    """Trials that are ready to execute."""

    goals: np.ndarray
    latents: np.ndarray
    context: np.ndarray
    """(N, C) what the skill adds to a method's choice, such as the direction to face."""

    def __len__(self) -> int:
        return len(self.goals)

    def __getitem__(self, rows: slice) -> Trials:
        return Trials(self.goals[rows], self.latents[rows], self.context[rows])

    def __add__(self, other: Trials) -> Trials:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Trials(*(np.vstack(pair) if len(self) else pair[1] for pair in pairs))


class Adaptation:
    """A method and its budget. A skill with limits of its own overrides `prepared` and `seen`.

    Args:
        factory: Builds the method.
        start: The policy before any trial.
        budget: The most trials that are asked for.
        seed: Of the method's random generator.
    """

    def __init__(self, factory: MethodFactory, start: Any, budget: int, seed: int) -> None:
        self.start, self.budget = start, budget
        self.method = factory(self.methods_start(), budget, np.random.default_rng([seed, 1]))
        self.done, self.outcomes = Trials(*np.empty((3, 0, 0))), np.empty((0, 0))
        self._readings: list[Sequence[float]] = []
        self.learned_from = 0
        """How many trials the method has been told of: it hears of a batch when all are done."""
        self._batch: Batch | None = None
        self._judge = self.method if isinstance(self.method, GaussNewton) else None

    @property
    def spent(self) -> int:
        return len(self.done)

    def ask(self, count: int = 1) -> Trials:
        """What is left of the method's batch; nothing once the budget is spent."""
        if self.spent >= self.budget:
            return self.done[:0]
        batch = self._current_batch(count)
        rows = slice(self.spent - self.learned_from, self.budget - self.learned_from)
        return self.prepared(Batch(batch.goals[rows], batch.latents[rows]))

    def tell(
        self, trials: Trials, outcomes: np.ndarray, readings: Sequence[Sequence[float]] = ()
    ) -> None:
        """Record the `outcomes`, NaN for a miss, of the first trials that were asked for.

        `readings` has one of `Entry.reading` for each, or is empty.
        """
        size = 0
        if not isinstance(self.method, ModelMethod):
            size = min(len(self._current_batch(1)), self.budget - self.learned_from)
        self.outcomes = np.vstack([self.outcomes, outcomes]) if self.spent else outcomes
        self.done += trials
        self._readings += readings or [()] * len(trials)
        if self.spent - self.learned_from >= size:
            self.method.tell(*self._with_readings(*self.seen(slice(self.learned_from, None))))
            self.learned_from, self._batch = self.spent, None

    def policy(self) -> Any:
        """The best policy by now."""
        return self.method.policy() if self.learned_from else self.start

    def belief(self) -> Belief:
        """What all trials so far say of the world, by `gauss_newton`'s model for every method."""
        self._judge = self._judge or GaussNewton(
            self.judges_start(), self.budget, np.random.default_rng(0), GaussNewtonConfig()
        )
        if (heard := len(self._judge.trials)) < self.spent:
            self._judge.tell(*self._with_readings(*self.judged(slice(heard, None))))
        return self._judge.model

    def methods_start(self) -> Any:
        """The start policy as methods get it."""
        return self.start

    def judges_start(self) -> Any:
        """The start policy for `belief`."""
        return self.methods_start()

    def judged(self, rows: slice) -> tuple[Batch, np.ndarray]:
        """`seen`, with the latent vectors of `judges_start`."""
        return self.seen(rows)

    def prepared(self, batch: Batch) -> Trials:
        """The trials that carry a method's `batch` out."""
        return Trials(batch.goals, batch.latents, np.empty((len(batch), 0)))

    def seen(self, rows: slice) -> tuple[Batch, np.ndarray]:
        """Trials that are done, and their outcomes, as methods are told of them."""
        return Batch(self.done.goals[rows], self.done.latents[rows]), self.outcomes[rows]

    def readings(self, rows: slice) -> np.ndarray:
        """`Batch.readings` of trials that are done, in the frame of `seen`."""
        return stacked(self._readings[rows])

    def _with_readings(self, batch: Batch, outcomes: np.ndarray) -> tuple[Batch, np.ndarray]:
        """The latest trials, with their readings if they have any."""
        readings = self.readings(slice(self.spent - len(batch), None))
        if readings.size:
            batch = copy.copy(batch)  # a skill's own kind of batch stays what it is
            object.__setattr__(batch, "readings", readings)
        return batch, outcomes

    def _current_batch(self, count: int) -> Batch:
        self._batch = self._batch or self.method.ask(count)
        return self._batch
