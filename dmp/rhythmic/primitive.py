"""The rhythmic movement primitive."""

from copy import replace
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dmp.arrays import Array, cast, finite, first_tensor, namespace, positive
from dmp.core.fields import checked_fields, per_dimension
from dmp.core.motion import Motion, sample_times, superpose, time_grid
from dmp.errors import DMPError
from dmp.rhythmic.basis import RhythmicBasis, rhythmic_basis


@dataclass(frozen=True, eq=False)
class Rhythmic:
    """A limit cycle in D dimensions, or a batch of them. Fields may be torch tensors.

    Attributes:
        weights: The forcing term's weights, in the units of the positions: (..., D, n_weights).
        center: (..., D). With fitted weights, it is the mean position over a period.
        period: Seconds.
        start: The position at time zero, from which the motion joins the cycle; None is on it.
        start_velocity: The velocity at time zero; None is the cycle's own.
        times: The demonstration's times from zero, counted in periods.
    """

    weights: Array
    center: Array
    period: float
    start: Array | None = None
    start_velocity: Array | None = None
    times: Array | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        """Check the fields, and broadcast them to one batch shape."""
        vars(self).update(checked_fields(self, "period"))

    @property
    def basis(self) -> RhythmicBasis:
        """The curves that ``coefficients`` multiply."""
        return rhythmic_basis(self.weights.shape[-1])

    @property
    def coefficients(self) -> Array:
        """The weights, the centre, and the first offset and slope from the cycle."""
        xp = namespace(self.weights)
        cycle = xp.concatenate([self.weights, self.center[..., None]], -1)
        first = cycle @ cast(self.basis.cycle.at(0.0).T, cycle)
        offset = slope = xp.zeros_like(self.center)
        if self.start is not None:
            offset = self.start - first[..., 0]
        if self.start_velocity is not None:
            slope = self.start_velocity * per_dimension(self.period) - first[..., 1]
        joined: Array = xp.concatenate([cycle, offset[..., None], slope[..., None]], -1)
        return joined

    def retarget(self, *, amplitude: ArrayLike | None = None, **fields: Any) -> Rhythmic:
        """Return the cycle with new ``fields``, scaled about its centre by ``amplitude``.

        ``amplitude`` is one factor, or one per dimension.
        """
        chosen = replace(self, **{key: value for key, value in fields.items() if value is not None})
        if amplitude is None:
            return chosen
        like = first_tensor(chosen.weights, amplitude)
        factor = finite("amplitude", amplitude, like)
        if factor.ndim and factor.shape[-1] != chosen.center.shape[-1]:
            raise DMPError(f"amplitude needs one value, or {chosen.center.shape[-1]}")
        return replace(chosen, weights=cast(chosen.weights, like) * factor[..., None])

    def rollout(
        self,
        t: ArrayLike | None = None,
        *,
        dt: float | None = None,
        cycles: float | None = None,
        **changes: Any,
    ) -> Motion:
        """Sample the motion at ``t``, or over ``cycles`` periods, every ``dt`` seconds if given.

        Args:
            t: Seconds from the start, (T,). By default, the motion covers the demonstration.
            dt: Seconds between samples.
            cycles: How many periods to cover, in place of ``t``.
            changes: Those of :meth:`retarget`.
        """
        if t is not None and cycles is not None:
            raise DMPError("give t or cycles, not both")
        chosen, times = self.retarget(**changes), self.times
        if cycles is not None or times is None:
            cycles = positive("cycles", 1 if cycles is None else cycles)
            times = cycles * np.linspace(0, 1, len(time_grid(cycles, 0.01)))
        like = first_tensor(chosen.weights, t)
        cycles = float(times[-1])
        seconds, s = sample_times(t, dt, times, chosen.period * cycles, like)
        coefficients = cast(chosen.coefficients, like)
        return superpose(chosen.basis, coefficients, seconds, s * cycles, chosen.period)
