"""The log of an adaptation: its settings and every trial. All else is derived from it."""

from collections.abc import Mapping, Sequence
from copy import replace
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from adapt.errors import SimadaptError
from adapt.learning.change import History
from adapt.methods import MethodFactory, ModelMethod
from adapt.methods.catalogue import method_factory
from adapt.tuning.loop import Adaptation, Trials


@dataclass(frozen=True)
class Entry:
    """A trial as it was handed out, and once it is told, its outcome."""

    number: int
    """From 1. It names the trial for good: an outcome belongs to one number."""
    goal: list[float]
    latent: list[float]
    context: list[float]
    asked_after: int
    """How many trials had been told when it was asked for."""
    outcome: list[float] | None = None
    """None for a miss."""
    reading: list[float] = field(default_factory=list)
    """What else was measured, in the skill's own layout, such as the outcome's error."""


def trials_of(entries: Sequence[Entry]) -> Trials:
    """`entries`, of which there is at least one, as arrays."""
    return Trials(
        *(np.array([getattr(e, k) for e in entries]) for k in ("goal", "latent", "context"))
    )


def outcomes_of(entries: Sequence[Entry]) -> np.ndarray:
    """(N, G), NaN for a miss."""
    return np.array([entry.outcome or [np.nan] * len(entry.goal) for entry in entries])


@dataclass
class Log:
    method: str
    settings: Any
    """The method's config; None for a user's own, since a stored file never names code."""
    budget: int
    seed: int
    setup: dict[str, Any]
    """What the skill needs to remember."""
    told: list[Entry] = field(default_factory=list)
    waiting: list[Entry] = field(default_factory=list)
    """Handed out, and not yet told."""
    undone: list[Entry] = field(default_factory=list)
    """Outcomes that were taken back or corrected. Nothing learns from them."""
    exported: list[str] = field(default_factory=list)
    """The files that were written for waiting trials. No others are ever removed."""
    just_told: bool = False
    """Whether the last thing done was to tell an outcome, so that the same again is a slip."""

    def factory(self, own_methods: Mapping[str, MethodFactory]) -> MethodFactory:
        """Builds its method, which must be among `own_methods` if it is not built in."""
        if self.settings is not None:
            return method_factory(self.method, self.settings)
        if self.method not in own_methods:
            raise SimadaptError(
                f"this folder runs your own method {self.method!r}, and never stores code: give "
                f"+own_methods.{self.method}._target_= again"
            )
        return own_methods[self.method]

    def replayed[A: Adaptation](self, adaptation: A) -> A:
        """`adaptation`, after it is told the trials that it has not yet heard of."""
        unheard = self.told[adaptation.spent :]
        at_once = unheard and isinstance(adaptation.method, ModelMethod)
        for entries in [unheard] if at_once else ([entry] for entry in unheard):
            adaptation.tell(trials_of(entries), outcomes_of(entries), [e.reading for e in entries])
        return adaptation

    def hand_out(self, trials: Trials) -> None:
        """Number `trials`, which then wait for their outcomes."""
        first = max((entry.number for entry in self.told + self.waiting), default=0) + 1
        rows = zip(*(part.tolist() for part in vars(trials).values()), strict=True)
        self.waiting += [
            Entry(number, goal, latent, context, len(self.told))
            for number, (goal, latent, context) in enumerate(rows, first)
        ]

    def find(self, number: int) -> Entry | None:
        """The trial of this number, told or waiting."""
        return next((entry for entry in self.told + self.waiting if entry.number == number), None)

    def record(
        self, entry: Entry, outcome: list[float] | None, reading: Sequence[float] = ()
    ) -> Entry:
        """Give a waiting trial its outcome, or correct that of a told one."""
        recorded = replace(entry, outcome=outcome, reading=list(reading))
        if entry in self.waiting:
            self.waiting.remove(entry)
            self.told.append(recorded)
        else:
            self.told[self.told.index(entry)] = recorded
            self.undone.append(entry)
        self.just_told = True
        return recorded

    def undo(self, entry: Entry) -> None:
        """Take the outcome of a told trial back. The trial waits again."""
        if entry == self.told[-1]:  # trials that were chosen in the light of it go with it
            self.waiting = [e for e in self.waiting if e.asked_after < len(self.told)]
        self.told.remove(entry)
        self.undone.append(entry)
        self.waiting = sorted(
            [replace(entry, outcome=None, reading=[]), *self.waiting], key=lambda e: e.number
        )
        self.just_told = False

    def news(self, history: History, word: str = "trial") -> str | None:
        """What a user must hear of the `history` of the told trials, which are called `word`."""
        if history.surprise:
            return (
                f"{word.capitalize()} {self.told[history.doubted[-1]].number} fits no others. "
                f"Either it was wild, or the world has changed: the expected error is wider until "
                f"the next {word} tells which"
            )
        if history.since:
            return (
                f"The world has changed since {word} {self.told[history.since].number}: what "
                f"earlier {word}s taught is forgotten where it no longer holds"
            )
        return None
