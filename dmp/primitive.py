"""The discrete (point-to-point) movement primitive."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dmp.arrays import Array, cast, finite, first_tensor, namespace, positive, spread
from dmp.basis import START, Basis, check_count, discrete_basis
from dmp.errors import DMPError
from dmp.motion import Motion, sample_times, superpose


@dataclass(frozen=True, eq=False)
class Primitive:
    """A motion from a start to a goal in D dimensions, or a batch of them.

    A rollout is linear in ``weights``, ``start``, ``goal`` and the velocities. If any field is a
    torch tensor, the rollout is made of tensors and is differentiable.

    Attributes:
        weights: The forcing term's weights, in the units of the positions: (..., D, n_weights).
        start: The first position: (..., D).
        goal: The last position: (..., D). Fitted weights arrive exactly at ``duration``;
            any others settle there afterwards.
        duration: Seconds: one number, or one for each primitive of a batch.
        start_velocity: (..., D), or None for a start at rest.
        goal_velocity: (..., D), or None to arrive at whatever velocity the weights give.
        times: The demonstration's times from zero, which a rollout uses by default.
    """

    weights: Array
    start: Array
    goal: Array
    duration: float
    start_velocity: Array | None = None
    goal_velocity: Array | None = None
    times: Array | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        """Check the fields, and broadcast them to one batch shape."""
        names = ("start", "goal", "start_velocity", "goal_velocity")
        points = {name: value for name in names if (value := getattr(self, name)) is not None}
        like = first_tensor(self.weights, self.duration, *points.values())
        weights = finite("weights", self.weights, like)
        if weights.ndim < 2 or 0 in weights.shape:
            raise DMPError(f"weights must have shape (..., D, n_weights), not {weights.shape}")
        check_count(weights.shape[-1])
        checked: dict[str, Any] = {
            name: finite(name, value, like) for name, value in points.items()
        }
        single = isinstance(self.duration, float | int)
        duration: Any = (
            positive("duration", self.duration)
            if single
            else finite("duration", self.duration, like)
        )
        shape = tuple(weights.shape[:-1])
        if not single or any(value.shape != shape for value in checked.values()):
            shapes = {name: tuple(value.shape) for name, value in checked.items()}
            if not single:
                positive("duration", duration.min().item())
                shapes["duration"] = (*duration.shape, 1)
            shape = _batch_shape(shape, shapes)
            weights = spread("weights", weights, (*shape, weights.shape[-1]), like)
            checked = {name: spread(name, value, shape, like) for name, value in checked.items()}
            if not single and like is None and duration.ndim == 0:
                duration = float(duration)
            elif not single and duration.ndim:
                duration = spread("duration", duration, shape[:-1], like)
        vars(self).update(checked, weights=weights, duration=duration)

    @property
    def basis(self) -> Basis:
        """The curves that ``coefficients`` multiply."""
        return discrete_basis(self.weights.shape[-1])

    @property
    def coefficients(self) -> Array:
        """The weights, then the attractor's four terms: (..., D, n_weights + 4)."""
        xp = namespace(self.weights)
        start_slope = goal_slope = xp.zeros_like(self.start)
        if self.start_velocity is not None:
            start_slope = self.start_velocity * _per_dimension(self.duration)
        if self.goal_velocity is not None:
            own = self.weights @ cast(self.basis.end[1, :START], self.weights)
            goal_slope = self.goal_velocity * _per_dimension(self.duration) - own
        terms = (self.start, self.goal - self.start, start_slope, goal_slope)
        joined: Array = xp.concatenate([self.weights, *(term[..., None] for term in terms)], -1)
        return joined

    def retarget(
        self,
        *,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        duration: ArrayLike | None = None,
        start_velocity: ArrayLike | None = None,
        goal_velocity: ArrayLike | None = None,
    ) -> "Primitive":
        """Return the same shape of motion with other end conditions. None keeps a value.

        A new duration plays the same path faster or slower, so it rescales the velocities that
        are kept. A batch of goals, (N, D), makes a batch of one primitive.
        """
        given: dict[str, Any] = {
            "start": start,
            "goal": goal,
            "start_velocity": start_velocity,
            "goal_velocity": goal_velocity,
        }
        changes = {name: value for name, value in given.items() if value is not None}
        primitive = self
        if duration is not None:
            primitive = replace(self, duration=duration)  # type: ignore[arg-type]
            old, new = (_per_dimension(each.duration) for each in (self, primitive))
            for name in ("start_velocity", "goal_velocity"):
                if (velocity := getattr(primitive, name)) is not None:
                    changes.setdefault(name, velocity * cast(old, velocity) / new)
        return replace(primitive, **changes) if changes else primitive

    def rollout(
        self,
        t: ArrayLike | None = None,
        *,
        dt: float | None = None,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        duration: ArrayLike | None = None,
        start_velocity: ArrayLike | None = None,
        goal_velocity: ArrayLike | None = None,
    ) -> Motion:
        """Sample the motion, with the end conditions of :meth:`retarget`.

        Args:
            t: Seconds from the start, (T,), in any order. After ``duration`` the motion settles
                at the goal. By default, the demonstration's times, stretched to the duration.
            dt: Sample every ``dt`` seconds instead, until the duration is covered.
            start: A new first position.
            goal: A new last position.
            duration: A new duration in seconds.
            start_velocity: A new first velocity.
            goal_velocity: A new last velocity.
        """
        chosen = self.retarget(
            start=start,
            goal=goal,
            duration=duration,
            start_velocity=start_velocity,
            goal_velocity=goal_velocity,
        )
        like = first_tensor(chosen.weights, t)
        span = chosen.duration
        span = span if isinstance(span, float) else cast(span, like)
        seconds, s = sample_times(t, dt, chosen.times, span, like)
        return superpose(chosen.basis, cast(chosen.coefficients, like), seconds, s, span)


def _per_dimension(duration: Any) -> Any:
    return duration if isinstance(duration, float) else duration[..., None]


def _batch_shape(shape: tuple[int, ...], others: dict[str, tuple[int, ...]]) -> tuple[int, ...]:
    """Broadcast the batch axes of (..., D) shapes. D itself is fixed by the weights."""
    for name, other in others.items():
        if other and other[-1] != shape[-1] and name != "duration":
            raise DMPError(f"{name} needs {shape[-1]} values, one per dimension, not {other[-1]}")
        try:
            shape = np.broadcast_shapes(shape, other)
        except ValueError:
            raise DMPError(
                f"{name} is a batch of shape {other[:-1]}, but the rest has {shape[:-1]}"
            ) from None
    return shape
