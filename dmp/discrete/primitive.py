"""The discrete (point-to-point) movement primitive."""

from copy import replace
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import ArrayLike

from dmp.arrays import Array, cast, first_tensor, namespace
from dmp.core.fields import checked_fields, per_dimension
from dmp.core.motion import Motion, sample_times, superpose
from dmp.discrete.basis import START, Basis, check_peaks, discrete_basis
from dmp.discrete.via import via_weights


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
        kernel_peaks: When each kernel peaks, from 0 to 1: (n_weights,). None is evenly.
    """

    weights: Array
    start: Array
    goal: Array
    duration: float
    start_velocity: Array | None = None
    goal_velocity: Array | None = None
    times: Array | None = field(default=None, repr=False)
    kernel_peaks: Array | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        """Check the fields, and broadcast them to one batch shape."""
        vars(self).update(checked_fields(self, "duration"))
        if self.kernel_peaks is not None:
            vars(self)["kernel_peaks"] = check_peaks(self.kernel_peaks, self.weights.shape[-1])

    @property
    def basis(self) -> Basis:
        """The curves that ``coefficients`` multiply."""
        return discrete_basis(self.weights.shape[-1], self.kernel_peaks)

    @property
    def coefficients(self) -> Array:
        """The weights, then the attractor's four terms: (..., D, n_weights + 4)."""
        xp = namespace(self.weights)
        start_slope = goal_slope = xp.zeros_like(self.start)
        if self.start_velocity is not None:
            start_slope = self.start_velocity * per_dimension(self.duration)
        if self.goal_velocity is not None:
            own = self.weights @ cast(self.basis.end[1, :START], self.weights)
            goal_slope = self.goal_velocity * per_dimension(self.duration) - own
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
    ) -> Primitive:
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
            primitive = replace(self, duration=duration)
            old, new = (per_dimension(each.duration) for each in (self, primitive))
            for name in ("start_velocity", "goal_velocity"):
                if (velocity := getattr(primitive, name)) is not None:
                    changes.setdefault(name, velocity * cast(old, velocity) / new)
        return replace(primitive, **changes) if changes else primitive

    def via(self, t: ArrayLike, y: ArrayLike, yd: ArrayLike | None = None) -> Primitive:
        """Return the motion bent to pass ``y`` at times ``t``, with velocities ``yd`` if given.

        Give one time with (..., D), or M times with (..., M, D). The ends keep their positions
        and velocities. Retarget first, since a later change of goal moves the via points too.
        """
        return replace(self, weights=via_weights(self, t, y, yd))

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
        seconds, s = sample_times(t, dt, chosen.times, chosen.duration, like)
        return superpose(chosen.basis, cast(chosen.coefficients, like), seconds, s, chosen.duration)
