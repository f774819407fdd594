"""A skill, as a user describes it: its goals, its parameters, and a cheap simulation."""

from collections.abc import Callable, Mapping
from copy import copy
from typing import Any

import numpy as np

from adapt.errors import SimadaptError
from adapt.learning.boxes import Box

Simulate = Callable[[np.ndarray, np.ndarray, dict[str, float]], Any]
Physics = dict[str, tuple[float, float]]
"""By name, the value of a constant and its standard deviation."""

MAX_GOALS, MAX_PARAMETERS, MAX_CONSTANTS = 20, 500, 100


class Skill:
    """Something that a robot does with P parameters, to bring about a goal of G numbers.

    Args:
        goals: The lower and the upper corner of the goals, G numbers each.
        parameters: The same for the parameters. No trial and no simulation leaves these bounds.
        simulate: From `parameters` (N, P), `goals` (N, G) and a dict of the constants, the
            outcomes (N, G) in the units of the goals. A row of NaN is a miss. It needs no
            gradients, but must give the same outcomes for the same arguments.
        physics: By name, the value and standard deviation of each constant that is uncertain.
    """

    def __init__(
        self,
        goals: Any,
        parameters: Any,
        simulate: Simulate,
        physics: Mapping[str, tuple[float, float]] | None = None,
    ) -> None:
        self.goals = _box("goals", goals, MAX_GOALS)
        self.parameters = _box("parameters", parameters, MAX_PARAMETERS)
        if not callable(simulate):
            raise SimadaptError("simulate must be a function of (parameters, goals, physics)")
        self.simulate = simulate
        self.physics = {name: _constant(name, pair) for name, pair in (physics or {}).items()}
        if len(self.physics) > MAX_CONSTANTS:
            raise SimadaptError(f"physics has more than {MAX_CONSTANTS} constants")
        self.step = 0.004
        """Of finite differences, as a share of half the bounds."""

    def blurred(self, width: float) -> Skill:
        """This skill, averaged over parameters within `width`, as a share of half the bounds.

        A simulation that ends on a whole time step is a sawtooth, whose slope says nothing.
        """
        size = len(self.parameters.low)
        offsets = width * np.random.default_rng(0).uniform(-1, 1, (8, size))
        offsets = np.vstack([offsets, -offsets]) * self.parameters.size / 2

        def simulate(parameters: np.ndarray, goals: np.ndarray, physics: dict[str, float]) -> Any:
            near = (parameters[:, None] + offsets).reshape(-1, size)
            outcomes = self._checked(near, np.repeat(goals, len(offsets), axis=0), physics)
            return outcomes.reshape(len(goals), len(offsets), -1).mean(1)

        blurred = copy(self)
        blurred.simulate, blurred.step = simulate, max(self.step, width)
        return blurred

    def constants(self, deviations: np.ndarray) -> dict[str, float]:
        """The constants that lie `deviations` (K,) standard deviations from their stated values."""
        return {
            name: value + deviation * float(step)
            for (name, (value, deviation)), step in zip(
                self.physics.items(), deviations, strict=True
            )
        }

    def outcomes(
        self, parameters: np.ndarray, goals: np.ndarray, deviations: np.ndarray | None = None
    ) -> np.ndarray:
        """`simulate`, checked: (N, G), where a row with anything but finite numbers is all NaN.

        `deviations` are as for `constants`, and zero by default.
        """
        if not len(goals):
            return np.empty(goals.shape)
        physics = self.constants(np.zeros(len(self.physics)) if deviations is None else deviations)
        return self._checked(parameters, goals, physics)

    def _checked(
        self, parameters: np.ndarray, goals: np.ndarray, physics: dict[str, float]
    ) -> np.ndarray:
        try:
            with np.errstate(all="ignore"):  # a square root of less than zero is how a miss arises
                returned = self.simulate(self.parameters.clip(parameters), goals.copy(), physics)
        except SimadaptError:
            raise
        except Exception as error:
            cause = " ".join(str(error).split())
            raise SimadaptError(f"simulate raised {type(error).__name__}: {cause}") from error
        try:
            outcomes = np.array(returned, float)
        except (TypeError, ValueError) as error:
            raise SimadaptError(f"simulate must return an array of numbers: {error}") from error
        if goals.shape[1] == 1 and outcomes.shape == (len(goals),):
            outcomes = outcomes[:, None]
        if outcomes.shape != goals.shape:
            raise SimadaptError(
                f"simulate returned the shape {outcomes.shape}, and must return {goals.shape}: "
                "for each row of parameters, one outcome as long as a goal"
            )
        outcomes[~np.isfinite(outcomes).all(1)] = np.nan
        return outcomes

    def checked_goals(self, goals: Any) -> np.ndarray:
        """`goals` as (N, G). Any outside the skill's are refused, as nothing was learned there."""
        box = self.goals
        try:
            array = np.array(goals, float, ndmin=2)
        except (TypeError, ValueError) as error:
            raise SimadaptError(f"goals must be an array of numbers: {error}") from error
        if len(box.low) == 1 and np.ndim(goals) == 1:
            array = array.T
        if array.shape[1:] != box.low.shape:
            raise SimadaptError(f"goals must have the shape (N, {len(box.low)}), not {array.shape}")
        slack = 1e-6 * (box.size + np.abs(box.centre))
        inside = (np.abs(array - box.clip(array)) <= slack).all(1)
        if not inside.all():
            raise SimadaptError(
                f"the goal {spelled(array[inside.argmin()])} is outside the skill's goals, from "
                f"{spelled(box.low)} to {spelled(box.high)}"
            )
        return array


def spelled(point: np.ndarray) -> str:
    """A point for a message."""
    return f"[{', '.join(f'{value:.4g}' for value in point + 0.0)}]"


def _box(name: str, corners: Any, limit: int) -> Box:
    form = f"{name} must be (lower corner, upper corner), two lists of as many finite numbers"
    try:
        low, high = np.array([np.atleast_1d(corner) for corner in corners], float)
    except (TypeError, ValueError) as error:
        raise SimadaptError(form) from error
    if low.ndim != 1 or not len(low) or not np.isfinite([low, high]).all():
        raise SimadaptError(form)
    if len(low) > limit:
        raise SimadaptError(f"{name} has {len(low)} dimensions, and at most {limit} are supported")
    if (low > high).any():
        raise SimadaptError(f"{name}: the lower corner {spelled(low)} exceeds {spelled(high)}")
    return Box(low, high)


def _constant(name: str, pair: Any) -> tuple[float, float]:
    form = f"physics[{name!r}] must be (value, standard deviation), finite and the second from 0"
    try:
        value, deviation = map(float, pair)
    except (TypeError, ValueError) as error:
        raise SimadaptError(form) from error
    if not (np.isfinite([value, deviation]).all() and deviation >= 0):
        raise SimadaptError(form)
    return value, deviation
