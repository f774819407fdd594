"""The columns of a recording that hold orientations."""

import re
from collections import defaultdict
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
        """The rotations in rows of all the fitted columns, (T, D) or (D,)."""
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


def plain_columns(count: int, orientations: list[OrientationColumns]) -> list[int]:
    """Of `count` columns, those that are not part of an orientation."""
    return [k for k in range(count) if all(k not in each.indices for each in orientations)]


def axis_groups(names: list[str], axes: str) -> list[list[int]]:
    """The columns whose names differ only in a letter, one for each of `axes`, in that order."""
    groups = defaultdict(list)
    for k, name in enumerate(map(_bare, names)):
        for letter in re.finditer(f"[{axes}]", name):
            groups[name[: letter.start()], name[letter.end() :]].append((axes.index(letter[0]), k))
    whole = (sorted(each) for each in groups.values() if len(each) == len(dict(each)) == len(axes))
    return [[k for _, k in each] for each in whole]


def find_orientations(
    recordings: list[Recording], options: ReadOptions
) -> list[OrientationColumns]:
    """The columns that `options` names, or else those that can only be orientations."""
    first = recordings[0]
    if options.orientation is None:
        groups = _quaternions(np.concatenate([each.y for each in recordings]), first.names)
        while vector := _rotation_vector(recordings, {k for each in groups for k in each}):
            groups.append(vector)
    else:
        named = [
            [find_column("orientation", each, first.file.names) for each in group]
            for group in options.orientations
        ]
        if len({k for group in named for k in group} & set(first.indices)) < sum(map(len, named)):
            raise SimadaptError("orientation must name different columns, all among those fitted")
        groups = [[first.indices.index(k) for k in group] for group in named]
    found = []
    for indices in sorted(groups):
        scalar_first = options.scalar_first
        if scalar_first is None:
            scalar_first = _scalar_first([first.names[k] for k in indices])
        found.append(OrientationColumns(indices, scalar_first))
        for each in recordings:
            for row in found[-1].not_unit(each.y)[:1]:
                values = each.y[row, indices].tolist()
                raise SimadaptError(f"{each.file.place(row)}: {values} is not a unit quaternion")
    return found


def _bare(name: str) -> str:
    """A name in lower case, without the unit of `q_w [-]`. The index of `q[0]` stays."""
    return re.sub(r"( [(\[]1| *[(\[](?![0-3wxyz][)\]])[^()[\]]*)[)\]]$", "", name.lower())


def _scalar_first(names: list[str]) -> bool:
    if lettered := axis_groups(names, "wxyz"):
        return lettered[0][0] == 0
    return bool(re.search(r"(w|q[_[(]?0[])]?|scalar|real)$", _bare(names[0])))


def _quaternions(y: np.ndarray, names: list[str]) -> list[list[int]]:
    """Fours of unit length: those named w, x, y and z wherever they stand, then neighbours."""

    def error(four: list[int]) -> float:
        return float(np.median(np.abs(np.linalg.norm(y[:, four], axis=1) - 1)))

    named: list[list[int]] = []
    taken: set[int] = set()
    for w, *xyz in axis_groups(names, "wxyz"):
        if error([w, *xyz]) < UNIT_TOLERANCE / 2 and taken.isdisjoint([w, *xyz]):
            named.append([w, *xyz] if w < xyz[0] else [*xyz, w])
            taken.update([w, *xyz])

    # best[k] is the choice among columns k and up with the most fours, and then the least error.
    best: defaultdict[int, tuple[int, float, list[list[int]]]] = defaultdict(lambda: (0, 0.0, []))
    for k in reversed(range(y.shape[1] - 3)):
        four, values, best[k] = list(range(k, k + 4)), y[:, k : k + 4], best[k + 1]
        if not taken.isdisjoint(four) or (off := error(four)) >= UNIT_TOLERANCE / 2:
            continue
        lettered = {_bare(names[each])[-1:] for each in four} == set("wxyz")
        # A circle in two of the columns might be a mere position.
        moving = (np.ptp(values, axis=0) > 20 * off + 1e-6).sum() >= 3
        if lettered or moving or (values[1:] * values[:-1]).sum(1).min() < -0.9:
            count, score, chosen = best[k + 4]
            best[k] = max(best[k], (count + 1, score - off, [four, *chosen]))
    return named + best[0][2]


def _rotation_vector(recordings: list[Recording], taken: set[int]) -> list[int]:
    """Three neighbours that jump by a whole turn while the rotation they stand for goes on."""
    for y in (each.y for each in recordings if each.y.shape[1] >= 3):
        steps = np.sqrt(sliding_window_view(np.diff(y, axis=0) ** 2, 3, axis=1).sum(-1))
        found = []
        for k in np.flatnonzero((steps > 5).any(0) & (np.median(steps, axis=0) < 1)).tolist():
            if not taken.isdisjoint(range(k, k + 3)):
                continue
            rows = np.flatnonzero(steps[:, k] > 5)
            before, after = (Rotation.from_rotvec(y[rows + shift, k : k + 3]) for shift in (0, 1))
            turn = (before.inv() * after).magnitude().max()
            lengths = np.linalg.norm(y[rows, k : k + 3], axis=1)
            if turn < 3 * np.delete(steps[:, k], rows).max() and np.allclose(lengths, np.pi, 0.1):
                found.append((turn, [k, k + 1, k + 2]))
        if found:
            return min(found)[1]
    return []
