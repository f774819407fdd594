"""Obstacle avoidance, as a coupling term for a :class:`Stepper`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from dmp.arrays import Array, finite, positive, spread
from dmp.control.stepping import State
from dmp.errors import DMPError


@dataclass(frozen=True, eq=False)
class Obstacles:
    """Spheres to keep out of, by the least acceleration that satisfies a barrier on each.

    With ``h`` the distance to a surface, the coupling keeps ``h'' + 2 rate h' + rate**2 h >= 0``
    (a control barrier function), so ``h`` can approach zero no faster than a critically damped
    spring would. Elsewhere the coupling is zero, and the motion is untouched.

    Attributes:
        centers: (M, D) or (D,). With fewer than D coordinates, they act on the first dimensions.
        radii: One radius, or (M,). Include the robot's own size and a margin.
        rate: In 1/s. At speed ``v``, braking begins ``2 v / rate`` from a surface. Keep it well
            below the control rate.
    """

    centers: ArrayLike
    radii: ArrayLike
    rate: float = 20.0

    def __post_init__(self) -> None:
        """Check the fields."""
        centers = np.atleast_2d(finite("centers", self.centers))
        if centers.ndim != 2 or centers.shape[1] == 0:
            raise DMPError(f"centers must have shape (M, D), not {centers.shape}")
        radii = spread("radii", self.radii, centers.shape[:1])
        positive("radii", radii.min(initial=1.0))
        vars(self).update(centers=centers, radii=radii, rate=positive("rate", self.rate))

    def __call__(self, state: State) -> Array:
        """Return the acceleration to add at ``state``: (D,)."""
        size = np.shape(self.centers)[1]
        if state.y.ndim != 1 or len(state.y) < size:
            raise DMPError(f"obstacles in {size} dimensions cannot steer a shape {state.y.shape}")
        offsets, velocity = state.y[:size] - np.asarray(self.centers), state.yd[:size]
        distances = np.linalg.norm(offsets, axis=1).clip(np.finfo(float).eps)
        normals = offsets / distances[:, None]
        receding = normals @ velocity
        bending = (velocity @ velocity - receding**2) / distances
        gaps = distances - np.asarray(self.radii)
        needed = -(
            normals @ state.ydd[:size] + bending + self.rate * (2 * receding + self.rate * gaps)
        )

        push = np.zeros_like(state.y)
        if needed.max(initial=0.0) > 0:
            worst = needed.argmax()
            swerve = needed[worst] * _sideways(normals[worst], velocity)
            push[:size] = swerve + _least_push(normals, needed - normals @ swerve)
        return push


def _sideways(normal: Array, velocity: Array) -> Array:
    """Return a direction along the surface, as long as the approach is head-on.

    Braking alone would leave a motion that aims at a centre stalled in front of it.
    """
    approach, speed = -normal @ velocity, np.linalg.norm(velocity)
    if approach <= 0 or len(normal) == 1:
        return np.zeros_like(normal)
    along = velocity + approach * normal
    if np.linalg.norm(along) < 1e-9 * speed:
        axis = np.abs(normal).argmin()
        along = np.eye(len(normal))[axis] - normal[axis] * normal
    direction: Array = along / np.linalg.norm(along) * (approach / speed) ** 2
    return direction


def _least_push(normals: Array, needed: Array) -> Array:
    """Return the shortest ``push`` with ``normals @ push >= needed``, through the dual problem."""
    from scipy.optimize import nnls

    # A little slack keeps the problem solvable between two spheres that both push.
    slack = 1e-3
    system = np.vstack([normals.T, slack * np.eye(len(needed))])
    shares, _ = nnls(system, np.concatenate([np.zeros(normals.shape[1]), needed / slack]))
    push: Array = shares @ normals
    return push
