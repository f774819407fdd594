"""Primitives for poses: a position and an orientation on one clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from dmp.core.motion import Motion
from dmp.discrete.fitting import fit, fit_many
from dmp.discrete.primitive import Primitive
from dmp.errors import DMPError
from dmp.orientation.primitive import OrientationMotion, OrientationPrimitive, fit_orientation


@dataclass(frozen=True, eq=False)
class PoseMotion(Motion, OrientationMotion):
    """Positions ``y`` with their rates, and ``rotation`` with its rates, at times ``t``."""


@dataclass(frozen=True, eq=False)
class PosePrimitive:
    """An ``orientation``, and a ``position`` of any size, such as x, y, z and a gripper."""

    position: Primitive
    orientation: OrientationPrimitive

    def __post_init__(self) -> None:
        """Check that the parts belong together."""
        if self.position.start.ndim != 1:
            raise DMPError("a pose has one position, not a batch")
        if self.position.duration != self.orientation.tangent.duration:
            raise DMPError("the position and the orientation of a pose need the same duration")

    def retarget(
        self,
        *,
        start_rotation: Rotation | None = None,
        goal_rotation: Rotation | None = None,
        duration: float | None = None,
        **changes: Any,
    ) -> PosePrimitive:
        """Return the motion with other end conditions. ``changes`` apply to the position."""
        return PosePrimitive(
            self.position.retarget(duration=duration, **changes),
            self.orientation.retarget(start=start_rotation, goal=goal_rotation, duration=duration),
        )

    def rollout(
        self, t: ArrayLike | None = None, *, dt: float | None = None, **changes: Any
    ) -> PoseMotion:
        """Sample as :meth:`Primitive.rollout` does, after the ``changes`` of :meth:`retarget`."""
        chosen = self.retarget(**changes)
        position = chosen.position.rollout(t, dt=dt)
        return PoseMotion(**(vars(chosen.orientation.rollout(position.t)) | vars(position)))


def fit_pose(
    t: Any, y: Any, rotations: Rotation | Sequence[Rotation], n_weights: int = 20, **options: Any
) -> PosePrimitive:
    """Fit positions (T, D) and T rotations; or, given lists of all three, several demonstrations.

    Args:
        t: Seconds, (T,).
        y: Positions, (T, D).
        rotations: One SciPy ``Rotation`` of length T.
        n_weights: Kernels per dimension.
        options: Those of :func:`fit`. They apply to both parts.
    """
    orientation = fit_orientation(t, rotations, n_weights, **options)
    fit_position = fit if isinstance(rotations, Rotation) else fit_many
    return PosePrimitive(fit_position(t, y, n_weights, **options), orientation)
