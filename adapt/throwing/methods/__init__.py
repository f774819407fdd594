"""Adaptation methods. Each asks for throws, is told where they landed, and yields a policy.

A method works in the plane of the throw, where targets and landings are (x, z). It is built from
the start policy, its budget of throws and a random generator, and sees nothing else of the world.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from adapt.throwing.policy import Policy


@dataclass(frozen=True)
class Throws:
    targets: np.ndarray
    """(N, 2) what each is meant to hit; its landing is asked for at that height."""
    latents: np.ndarray


class Method(Protocol):
    def ask(self, count: int) -> Throws:
        """The next batch of throws: of the method's own size, or of `count` if it has no need.

        It is called once before each `tell`, while there is budget left.
        """
        ...

    def tell(self, throws: Throws, landings: np.ndarray) -> None:
        """The throws as executed, and their (x, z) landings (N, 2), NaN for a miss.

        A throw beyond the arm's limits was slowed first. A landing can be at any height.
        """
        ...

    def policy(self) -> Policy: ...


MethodFactory = Callable[[Policy, int, np.random.Generator], Method]
Steps = Generator[Throws, tuple[Throws, np.ndarray]]


class Procedure:
    """A method that reads top to bottom: `throws, landings = yield throws` executes them.

    Subclasses write `steps`, and keep `current` at their best policy whenever they yield.
    """

    def __init__(self, start: Policy, budget: int, rng: np.random.Generator) -> None:
        self.current, self.budget, self.rng = start, budget, rng
        self._steps = self.steps()
        self._next: Throws | None = None

    def steps(self) -> Steps:
        raise NotImplementedError

    def ask(self, count: int) -> Throws:
        self._next = self._next or next(self._steps)
        return self._next

    def tell(self, throws: Throws, landings: np.ndarray) -> None:
        self._next = self._steps.send((throws, landings))

    def policy(self) -> Policy:
        return self.current
