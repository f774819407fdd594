"""Primitives for orientations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from dmp.arrays import Array
from dmp.control.stepping import State
from dmp.core.motion import Motion
from dmp.discrete.fitting import fit, fit_many
from dmp.discrete.primitive import Primitive
from dmp.errors import DMPError
from dmp.orientation.rotations import angular_rates, unroll, vector_near


@dataclass(frozen=True, eq=False)
class OrientationMotion:
    """Rotations at seconds ``t``, and their rates in the fixed frame: (T, 3), rad/s and rad/s^2."""

    t: Array | float
    rotation: Rotation
    angular_velocity: Array
    angular_acceleration: Array


@dataclass(frozen=True, eq=False)
class OrientationPrimitive:
    """The rotation ``reference * exp(r)``, where the vector ``r`` follows ``tangent``.

    Attributes:
        tangent: A primitive of three dimensions, in radians.
        reference: One rotation. Fitting takes it from the middle of the demonstration.
    """

    tangent: Primitive
    reference: Rotation

    def __post_init__(self) -> None:
        """Check the fields."""
        if self.tangent.start.shape != (3,):
            raise DMPError(f"tangent must have 3 dimensions, not {self.tangent.start.shape}")
        _single("reference", self.reference)

    @property
    def start(self) -> Rotation:
        """The first orientation."""
        return self.reference * Rotation.from_rotvec(self.tangent.start)

    @property
    def goal(self) -> Rotation:
        """The last orientation."""
        return self.reference * Rotation.from_rotvec(self.tangent.goal)

    def coordinates(self, rotation: Rotation, near: ArrayLike | None = None) -> Array:
        """Return the ``r`` of one rotation that is nearest to ``near``, by default to the goal."""
        near = self.tangent.goal if near is None else np.asarray(near)
        return vector_near(self.reference.inv() * _single("rotation", rotation), near)

    def lift(self, motion: Motion | State) -> OrientationMotion:
        """Turn a motion of ``tangent``, or a state of its :class:`Stepper`, into rotations."""
        rates = map(self.reference.apply, angular_rates(motion.y, motion.yd, motion.ydd))
        rotation = self.reference * Rotation.from_rotvec(np.array(motion.y))
        return OrientationMotion(motion.t, rotation, *rates)

    def retarget(
        self,
        *,
        start: Rotation | None = None,
        goal: Rotation | None = None,
        duration: float | None = None,
    ) -> OrientationPrimitive:
        """Return the motion with other end conditions. A new start carries the path with it."""
        moved = self
        if start is not None:
            carried = _single("start", start) * self.start.inv() * self.reference
            moved = OrientationPrimitive(self.tangent, carried)
        end = None
        if start is not None or goal is not None:
            end = moved.coordinates(self.goal if goal is None else _single("goal", goal))
        tangent = self.tangent.retarget(goal=end, duration=duration)
        return OrientationPrimitive(tangent, moved.reference)

    def via(self, t: ArrayLike, rotations: Rotation) -> OrientationPrimitive:
        """Return the motion bent through ``rotations`` at times ``t``."""
        planned = self.tangent.rollout(np.atleast_1d(t)).y
        wanted = Rotation.from_quat(np.atleast_2d(rotations.as_quat()))
        if len(wanted) != len(planned):
            raise DMPError(f"there are {len(planned)} via times for {len(wanted)} rotations")
        points = [self.coordinates(wanted[k], near) for k, near in enumerate(planned)]
        return OrientationPrimitive(self.tangent.via(np.atleast_1d(t), points), self.reference)

    def rollout(
        self, t: ArrayLike | None = None, *, dt: float | None = None, **changes: Any
    ) -> OrientationMotion:
        """Sample as :meth:`Primitive.rollout` does, after the ``changes`` of :meth:`retarget`."""
        chosen = self.retarget(**changes)
        return chosen.lift(chosen.tangent.rollout(t, dt=dt))


def fit_orientation(
    t: Any, rotations: Rotation | Sequence[Rotation], n_weights: int = 20, **options: Any
) -> OrientationPrimitive:
    """Fit T ``rotations`` at times ``t``; or, given lists of both, several demonstrations.

    Quaternion signs and whole turns of rotation vectors do not matter.

    Args:
        t: Seconds, (T,), or a list of such arrays.
        rotations: One SciPy ``Rotation`` of length T, or a list of them.
        n_weights: Kernels for each of the three dimensions of ``r``.
        options: Those of :func:`fit`, for ``r``: ``start_velocity=0.0`` starts at rest.
    """
    paths = rotations if isinstance(rotations, list | tuple) else [rotations]
    if not paths or not all(isinstance(p, Rotation) and p.as_quat().ndim == 2 for p in paths):
        raise DMPError("rotations must be one scipy Rotation of length T for each demonstration")
    reference, vectors = unroll(paths)
    if isinstance(rotations, Rotation):
        return OrientationPrimitive(fit(t, vectors[0], n_weights, **options), reference)
    return OrientationPrimitive(fit_many(t, vectors, n_weights, **options), reference)


def _single(name: str, rotation: Rotation) -> Rotation:
    if not isinstance(rotation, Rotation) or not rotation.single:
        raise DMPError(f"{name} must be a single scipy Rotation")
    return rotation
