"""Closed-form kinematics of three parallel joints, in the plane of the throw.

A *pose* is (x, z, pitch) of the ball's centre. Pitch is rotation about y from upright, so a
positive pitch leans towards +x. Arrays may have any leading axes.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Chain:
    """Link k has the pitch `cumsum(offsets + signs * q)[k]`; the last one ends at the ball."""

    origin: np.ndarray
    """(2,) x and z of the first joint."""
    lengths: np.ndarray
    signs: np.ndarray
    """+1 for an axis along +y, -1 for one along -y."""
    offsets: np.ndarray

    def pitches(self, q: np.ndarray) -> np.ndarray:
        return np.cumsum(self.offsets + self.signs * q, axis=-1)

    def forward(self, q: np.ndarray, qd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pose and its rate of change."""
        pitch, rate = self.pitches(q), np.cumsum(self.signs * qd, axis=-1)
        x, z = self.lengths * np.sin(pitch), self.lengths * np.cos(pitch)
        pose = [self.origin[0] + x.sum(-1), self.origin[1] + z.sum(-1), pitch[..., 2]]
        velocity = [(z * rate).sum(-1), -(x * rate).sum(-1), rate[..., 2]]
        return np.stack(pose, -1), np.stack(np.broadcast_arrays(*velocity), -1)

    def inverse(
        self, pose: np.ndarray, velocity: np.ndarray, near: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Joint positions and speeds, with the elbow bent as in `near`. NaN out of reach."""
        upper, fore, hand = self.lengths
        pitch, rate = pose[..., 2], velocity[..., 2]
        # NumPy's tangent is vectorised, and several times faster than a sine and a cosine.
        half = np.tan(pitch / 2)
        chord = 2 * hand / (1 + half * half)
        hand_x, hand_z = chord * half, chord - hand
        x, z = pose[..., 0] - hand_x - self.origin[0], pose[..., 1] - hand_z - self.origin[1]
        xd, zd = velocity[..., 0] - hand_z * rate, velocity[..., 1] + hand_x * rate
        side = np.sign(np.sin(self.offsets[1] + self.signs[1] * near[1]))
        with np.errstate(invalid="ignore", divide="ignore"):
            reach2 = x * x + z * z
            cos = (reach2 - upper**2 - fore**2) / (2 * upper * fore)
            sin = side * np.sqrt(1 - cos * cos)
            elbow = side * np.arccos(cos)
            along, across = upper + fore * cos, fore * sin
            shoulder = np.arctan2(x * along - z * across, z * along + x * across)
            elbow_rate = -(x * xd + z * zd) / (upper * fore * sin)
            shoulder_rate = (z * xd - x * zd - fore * (fore + upper * cos) * elbow_rate) / reach2
        # Stacked first and moved last: NumPy is slow along an axis of three.
        bends = np.moveaxis(np.array([shoulder, elbow, pitch - shoulder - elbow]), 0, -1)
        rates = np.moveaxis(
            np.array([shoulder_rate, elbow_rate, rate - shoulder_rate - elbow_rate]), 0, -1
        )
        return self.positions(bends, near), self.signs * rates

    def positions(self, bends: np.ndarray, near: np.ndarray) -> np.ndarray:
        """The joint positions, within half a turn of `near`, that bend the links by `bends`."""
        q = self.signs * (bends - self.offsets)
        return q - 2 * np.pi * np.round((q - near) / (2 * np.pi))
