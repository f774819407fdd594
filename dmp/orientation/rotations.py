"""Rotations as continuous vectors about a reference, and the rates that those vectors imply."""

from collections.abc import Sequence
from math import factorial

import numpy as np
from numpy.polynomial import Polynomial
from scipy.spatial.transform import Rotation

from dmp.arrays import Array
from dmp.errors import DMPError

MAX_ANGLE = np.radians(330)  # At a full turn, a rotation vector loses its direction.

# (1 - cos a) / a**2 and (a - sin a) / a**3 as series in a**2, which have no trouble at a = 0.
_A, _B = (Polynomial([(-1) ** k / factorial(2 * k + n) for k in range(30)]) for n in (2, 3))


def continuous(quaternions: Array, near: Array | None = None) -> Array:
    """Flip signs in (T, 4), so that each is near the one before, and the first near ``near``."""
    before = np.vstack([quaternions[0] if near is None else near, quaternions[:-1]])
    flips = np.where((before * quaternions).sum(-1) < 0, -1.0, 1.0)
    return quaternions * np.cumprod(flips)[:, None]


def vector_near(rotation: Rotation, near: Array) -> Array:
    """Of the rotation vectors of one ``rotation``, whole turns apart, return the nearest."""
    vector = rotation.as_rotvec()
    angle = np.linalg.norm(vector)
    axis = vector if angle > 1e-9 else near
    axis = axis / np.maximum(np.linalg.norm(axis), 1e-300)
    nearest: Array = vector + axis * 2 * np.pi * np.round((near @ axis - angle) / (2 * np.pi))
    return nearest


def unroll(paths: Sequence[Rotation]) -> tuple[Rotation, list[Array]]:
    """Write each path as ``reference * exp(r)``, with ``r`` (T, 3) continuous.

    The reference is the sample from which the farthest one is nearest, where ``r`` distorts least.
    """
    anchor = paths[0][0].as_quat()
    quaternions = [continuous(path.as_quat(), anchor) for path in paths]
    samples = np.concatenate(quaternions)
    candidates = samples[np.linspace(0, len(samples) - 1, 33).astype(int)]
    reach = np.array([(samples @ candidate).min() for candidate in candidates])
    best = np.flatnonzero(reach >= reach.max() - 1e-9)[0]  # Rounding must not break a tie.
    if reach[best] < np.cos(MAX_ANGLE / 2):
        raise DMPError(
            f"the orientation turns more than {np.degrees(MAX_ANGLE):.0f} degrees from its middle: "
            "split the motion, or fit the angle itself"
        )
    reference = Rotation.from_quat(candidates[best])
    vectors = []
    for path, signed in zip(paths, quaternions, strict=True):
        short = (reference.inv() * path).as_rotvec()
        angles = np.linalg.norm(short, axis=-1, keepdims=True)
        # Past half a turn, the path is the long way round, which only the sign remembers.
        long_way = (signed @ candidates[best] < 0)[:, None]
        vectors.append(short * np.where(long_way, 1 - 2 * np.pi / angles.clip(1e-9), 1))
    return reference, vectors


def angular_rates(r: Array, rd: Array, rdd: Array) -> tuple[Array, Array]:
    """Return the angular velocity ``J(r) rd`` of ``exp(r)``, and its derivative in time."""
    square = (r * r).sum(-1, keepdims=True)
    square_rate = 2 * (r * rd).sum(-1, keepdims=True)
    a, b = _A(square), _B(square)
    once = np.cross(r, rd)
    twice = np.cross(r, once)
    once_rate = np.cross(r, rdd)
    twice_rate = np.cross(rd, once) + np.cross(r, once_rate)
    stretching = square_rate * (_A.deriv()(square) * once + _B.deriv()(square) * twice)
    return rd + a * once + b * twice, rdd + a * once_rate + b * twice_rate + stretching
