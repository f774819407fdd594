"""Running a primitive one control step at a time."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dmp.arrays import Array, positive, spread
from dmp.core.spring import OMEGA, free_response
from dmp.discrete.primitive import Primitive
from dmp.errors import DMPError
from dmp.rhythmic.primitive import Rhythmic

_ANCHOR = -3  # In both kinds of primitive, the coefficient that follows the goal or the centre.


class State(NamedTuple):
    """Seconds since the start; then position, velocity and uncoupled acceleration: (..., D)."""

    t: float
    y: Array
    yd: Array
    ydd: Array


type Coupling = Callable[[State], ArrayLike]
"""Gives an acceleration to add to the primitive's own, which is ``state.ydd``."""


class Stepper:
    """A primitive as a dynamical system that can be pushed, and whose goal can move.

    The state is the planned motion plus a deviation, on which the spring acts. Both are advanced
    in closed form, so a step of any length is exact for a coupling that is constant during it.
    """

    def __init__(self, primitive: Primitive | Rhythmic) -> None:
        """Start at the beginning of ``primitive``, which may be a batch with one duration."""
        if isinstance(primitive, Primitive):
            span, anchor = primitive.duration, primitive.goal
        elif isinstance(primitive, Rhythmic):
            span, anchor = primitive.period, primitive.center
        else:
            raise DMPError(f"a Stepper runs a Primitive or a Rhythmic, not {type(primitive)}")
        if not isinstance(span, float) or not isinstance(anchor, np.ndarray):
            raise DMPError("a Stepper needs a primitive of NumPy arrays with a single duration")
        self._span, self._basis = span, primitive.basis
        self._anchor, self._shape = anchor.flatten(), anchor.shape
        self._coefficients = primitive.coefficients.reshape(anchor.size, -1).T.copy()
        self._per_second = span ** -np.arange(3.0)[:, None]
        self._settle(0.0, np.zeros((3, anchor.size)))

    @property
    def state(self) -> State:
        """Where the motion is now."""
        return self._state

    def step(
        self,
        dt: float,
        *,
        goal: ArrayLike | None = None,
        coupling: ArrayLike | Coupling | None = None,
        y: ArrayLike | None = None,
        yd: ArrayLike | None = None,
    ) -> State:
        """Advance by ``dt`` seconds, and return the new state.

        Args:
            dt: Seconds. It may differ from step to step.
            goal: The goal, or a rhythmic primitive's centre, from now on. Position and velocity
                stay continuous.
            coupling: An acceleration added during this step, or a function that gives it.
            y: A measured position to continue from, instead of the last one returned.
            yd: A measured velocity, likewise.
        """
        dt = positive("dt", dt)
        # Everything is checked before anything changes, so a refused step can be tried again.
        push = None if coupling is None or callable(coupling) else self._flat("coupling", coupling)
        if goal is not None or y is not None or yd is not None:
            self._correct(self._flat("goal", goal), self._flat("y", y), self._flat("yd", yd))
            if callable(coupling):
                self._settle(self._state.t, _transition(0.0, self._span) @ self._deviation)
        if callable(coupling):
            push = self._flat("coupling", coupling(self._state))
        if push is not None:
            self._deviation[2] = push
        self._settle(self._state.t + dt, _transition(dt, self._span).dot(self._deviation))
        return self._state

    def _flat(self, name: str, value: ArrayLike | None) -> Array | None:
        return None if value is None else spread(name, value, self._shape).flatten()

    def _correct(self, goal: Array | None, y: Array | None, yd: Array | None) -> None:
        """Move the plan or the state. The deviation takes up the difference."""
        if goal is not None:
            shift, self._anchor = goal - self._anchor, goal
            self._coefficients[_ANCHOR] += shift
            self._deviation[:2] -= self._curves[:2, _ANCHOR, None].dot(shift[None])
        if y is not None:
            self._deviation[0] += y - self._state.y.ravel()
        if yd is not None:
            self._deviation[1] += (yd - self._state.yd.ravel()) * self._span

    def _settle(self, t: float, deviation: Array) -> None:
        """Take on a time, and the offset, slope and curvature from the plan at that time."""
        self._curves = self._basis.at(t / self._span)
        state = (self._curves.dot(self._coefficients) + deviation) * self._per_second
        state = state.reshape(3, *self._shape)
        state.setflags(write=False)
        self._state = State(t, state[0], state[1], state[2])
        deviation[2] = 0  # From here on, this row holds the next step's push.
        self._deviation = deviation


@lru_cache(maxsize=64)
def _transition(dt: float, span: float) -> Array:
    """Return the map from offset, slope and push to offset, slope and curvature after ``dt``."""
    free = free_response(np.array(dt / span))
    # A constant push shifts the spring's resting point. It ends with the step.
    pushed = np.eye(3)[0] - free[:, 0]
    pushed[2] -= OMEGA**2
    return np.column_stack([free, pushed * (span / OMEGA) ** 2])
