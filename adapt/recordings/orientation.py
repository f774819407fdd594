"""The columns of a recording that hold an orientation."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.transform import Rotation

from adapt.errors import SimadaptError
from adapt.recordings.columns import find_column
from adapt.recordings.reading import ReadOptions, Recording
from dmp.orientation.rotations import continuous

UNIT_TOLERANCE = 0.01  # Quaternions that were typed or saved with two decimals pass.


@dataclass(frozen=True)
class OrientationColumns:
    """Four columns of a quaternion, or three of a rotation vector, among the fitted ones."""

    indices: list[int]
    scalar_first: bool = False

    @property
    def is_quaternion(self) -> bool:
        return len(self.indices) == 4

    def not_unit(self, y: np.ndarray) -> np.ndarray:
        """The rows of (T, D) whose quaternion is no rotation."""
        lengths = np.linalg.norm(y[:, self.indices], axis=1)
        return np.flatnonzero(self.is_quaternion & (np.abs(lengths - 1) > UNIT_TOLERANCE))

    def read(self, y: np.ndarray) -> Rotation:
        if self.is_quaternion:
            return Rotation.from_quat(y[..., self.indices], scalar_first=self.scalar_first)
        return Rotation.from_rotvec(y[..., self.indices])

    def write(self, rotations: Rotation, near: np.ndarray) -> np.ndarray:
        """The (T, 3 or 4) values of a path, with no jumps, that begin on the branch of `near`."""
        if self.is_quaternion:
            return continuous(rotations.as_quat(scalar_first=self.scalar_first), near)
        vectors = rotations.as_rotvec()
        angles = np.linalg.norm(vectors, axis=1)
        axes = continuous(vectors / angles.clip(1e-300)[:, None])
        turned = np.unwrap((vectors * axes).sum(1))
        turned += 2 * np.pi * np.round((near @ axes[0] - turned[0]) / (2 * np.pi))
        return axes * turned[:, None]


def plain_columns(count: int, orientation: OrientationColumns | None) -> list[int]:
    """Of `count` columns, those that are not part of the orientation."""
    return [k for k in range(count) if not orientation or k not in orientation.indices]


def find_orientation(
    recordings: list[Recording], options: ReadOptions
) -> OrientationColumns | None:
    """The columns that `options` names, or else those whose values can only be an orientation."""
    first = recordings[0]
    if options.orientation is None:
        y = np.concatenate([each.y for each in recordings])
        indices = _quaternion(y, first.names) or _rotation_vector(recordings)
    else:
        named = [find_column("orientation", each, first.file.names) for each in options.orientation]
        if len(set(named) & set(first.indices)) < len(named):
            raise SimadaptError("orientation must name different columns, all among those fitted")
        indices = [first.indices.index(k) for k in named]
    if not indices:
        return None
    scalar_first = options.scalar_first
    if scalar_first is None:
        scalar_first = first.names[indices[0]].lower().endswith(("w", "q0"))
    found = OrientationColumns(indices, scalar_first)
    for each in recordings:
        for row in found.not_unit(each.y)[:1]:
            values = each.y[row, indices].tolist()
            raise SimadaptError(f"{each.file.place(row)}: {values} is not a unit quaternion")
    return found


def _quaternion(y: np.ndarray, names: list[str]) -> list[int]:
    """Four neighbours of unit length. A circle in two of them might be a mere position."""
    found = []
    for k in range(y.shape[1] - 3):
        four = y[:, k : k + 4]
        error = np.median(np.abs(np.linalg.norm(four, axis=1) - 1))
        named = {name[-1].lower() for name in names[k : k + 4]} == set("wxyz")
        moving = (np.ptp(four, axis=0) > 20 * error + 1e-6).sum() >= 3
        flips = (four[1:] * four[:-1]).sum(1).min() < -0.9
        if error < UNIT_TOLERANCE / 2 and (named or moving or flips):
            found.append((error, list(range(k, k + 4))))
    return min(found)[1] if found else []


def _rotation_vector(recordings: list[Recording]) -> list[int]:
    """Three neighbours that jump by a whole turn while the rotation they stand for goes on."""
    for y in (each.y for each in recordings if each.y.shape[1] >= 3):
        steps = np.sqrt(sliding_window_view(np.diff(y, axis=0) ** 2, 3, axis=1).sum(-1))
        found = []
        for k in np.flatnonzero((steps > 5).any(0) & (np.median(steps, axis=0) < 1)).tolist():
            rows = np.flatnonzero(steps[:, k] > 5)
            before, after = (Rotation.from_rotvec(y[rows + shift, k : k + 3]) for shift in (0, 1))
            turn = (before.inv() * after).magnitude().max()
            lengths = np.linalg.norm(y[rows, k : k + 3], axis=1)
            if turn < 3 * np.delete(steps[:, k], rows).max() and np.allclose(lengths, np.pi, 0.1):
                found.append((turn, [k, k + 1, k + 2]))
        if found:
            return min(found)[1]
    return []
