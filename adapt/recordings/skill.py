"""The primitives of a recording together with its columns: what `dmp.json` holds."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import replace
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import dmp
from adapt.errors import SimadaptError
from adapt.recordings.orientation import OrientationColumns, plain_columns
from adapt.storage import Stored
from dmp.files import decode

_KEYS = {"names", "ends", "orientation"}  # The metadata of version 1.
_LATER_KEYS = {"version", "turns", "more_orientations"}


@contextmanager
def reporting_dmp_errors() -> Iterator[None]:
    """`dmp` knows nothing of `adapt`, but its refusals are a user's mistakes too."""
    try:
        yield
    except dmp.DMPError as error:
        raise SimadaptError(str(error)) from error


@dataclass(frozen=True, eq=False)
class Skill:
    """A motion of D named columns, some of which may make up orientations.

    Attributes:
        names: Every column, in the recording's order.
        ends: The first and last rows, (2, D). They fix the sign of a quaternion.
        position: The primitive of the columns outside the orientations, if there are any.
        orientations: The columns of each orientation.
        rotations: The primitive of each orientation.
        turns: For each column, the whole turn at which its recording wrapped, or else zero.
    """

    names: list[str]
    ends: np.ndarray
    position: dmp.Primitive | None
    orientations: list[OrientationColumns] = field(default_factory=list)
    rotations: list[dmp.OrientationPrimitive] = field(default_factory=list)
    turns: list[float] = field(default_factory=list)

    @property
    def primitive(self) -> dmp.Primitive | dmp.OrientationPrimitive | dmp.PosePrimitive:
        """The position and the first orientation, as `dmp.load` reads them from `dmp.json`."""
        if self.position and self.rotations:
            return dmp.PosePrimitive(self.position, self.rotations[0])
        return self.position or self.rotations[0]

    @property
    def plain(self) -> list[int]:
        """The columns of `position`."""
        return plain_columns(len(self.names), self.orientations)

    @property
    def clock(self) -> dmp.Primitive:
        """A primitive with the duration and the times that all of them share."""
        return self.position or self.rotations[0].tangent

    @property
    def duration(self) -> float:
        """Seconds, as recorded."""
        return self.clock.duration

    def rows(self, phases: np.ndarray) -> np.ndarray:
        """The columns, (T, D), at rising fractions of the duration, (T,)."""
        t, rows = phases * self.duration, np.empty((len(phases), len(self.names)))
        if self.position:
            rows[:, self.plain] = self.position.rollout(t).y
        for columns, primitive in zip(self.orientations, self.rotations, strict=True):
            near = self.ends[0, columns.indices]
            rows[:, columns.indices] = columns.write(primitive.rollout(t).rotation, near)
        return rows

    def retarget(self, first: np.ndarray, last: np.ndarray) -> Skill:
        """The same motion between other rows, (D,) each.

        A wrapping angle's goal may be given as its sensor reads it. If whole turns bring its travel
        within a quarter turn of the recorded one, they are added.
        """
        last = last.copy()
        for k in np.flatnonzero(self.turns):
            short = (self.ends[1, k] - self.ends[0, k] - last[k] + first[k]) / self.turns[k]
            last[k] += self.turns[k] * round(short) * (abs(short - round(short)) < 0.25)
        plain = self.plain
        position = self.position and self.position.retarget(start=first[plain], goal=last[plain])
        rotations = [
            primitive.retarget(start=columns.read(first), goal=columns.read(last))
            for columns, primitive in zip(self.orientations, self.rotations, strict=True)
        ]
        return replace(self, ends=np.array([first, last]), position=position, rotations=rotations)

    def save(self, path: Path) -> None:
        """Write `primitive` as `dmp.save` does, with all the rest as its metadata."""
        columns = [asdict(each) for each in self.orientations]
        metadata = {
            "version": 2,
            "names": self.names,
            "ends": self.ends,
            "turns": self.turns,
            "orientation": columns[0] if columns else None,
            "more_orientations": list(zip(columns[1:], self.rotations[1:], strict=True)),
        }
        with reporting_dmp_errors():
            dmp.save(self.primitive, path, metadata=metadata)

    @classmethod
    @reporting_dmp_errors()
    def load(cls, path: str | Path) -> Skill:
        """Read a `dmp.json`, or the one in a folder. `dmp.save` of a `Primitive` serves too."""
        path = Path(path, "dmp.json") if Path(path).is_dir() else Path(path)
        if not path.exists():
            raise SimadaptError(f"there is no {path}; `simadapt dmp fit` writes one")
        primitive, metadata = dmp.load_with_metadata(path)
        position, rotations = primitive, []
        if isinstance(primitive, dmp.PosePrimitive):
            position, rotations = primitive.position, [primitive.orientation]
        elif isinstance(primitive, dmp.OrientationPrimitive):
            position, rotations = None, [primitive]
        elif not isinstance(primitive, dmp.Primitive) or primitive.start.ndim != 1:
            raise SimadaptError(f"{path}: primitive is a batch or a rhythm, and not one motion")
        keys = set(metadata) if isinstance(metadata, dict) else set()
        if len(keys & _KEYS) < 2:
            if rotations:
                raise SimadaptError(f"{path}: metadata does not name the columns of a recording")
            names = [f"y{k}" for k in range(len(position.start))]
            return cls(names, np.array([position.start, position.goal]), position)
        if not keys & (_LATER_KEYS - {"version"}):
            metadata |= {"version": 1, "turns": [], "more_orientations": []}
        stored = Stored({f"metadata.{key}": value for key, value in metadata.items()}, path)
        return cls._read(stored, position, rotations)

    @classmethod
    def _read(cls, stored: Stored, position: Any, rotations: list[Any]) -> Skill:
        def require(holds: object, key: str) -> None:
            if not holds:
                raise stored.damaged(f"metadata.{key}", "does not match the rest of the file")

        require(stored.read("metadata.version", int) <= 2, "version")
        names = stored.read("metadata.names", list[str])
        ends = stored.read("metadata.ends", tuple[list[float], list[float]])
        turns = stored.read("metadata.turns", list[float])
        first = stored.read("metadata.orientation", OrientationColumns | None)
        require(bool(first) == bool(rotations), "orientation")
        orientations = [first] if first else []
        more = stored.read("metadata.more_orientations", list[tuple[OrientationColumns, Any]])
        for k, (columns, content) in enumerate(more):
            orientations.append(columns)
            rotations.append(decode(content, stored.path, f"metadata.more_orientations.{k}.1"))
            require(isinstance(rotations[-1], dmp.OrientationPrimitive), "more_orientations")
        indices = [k for each in orientations for k in each.indices]
        count = len(indices) + (len(position.start) if position else 0)
        require(all(len(each.indices) in (3, 4) for each in orientations), "orientation")
        require(len(names) == count, "names")
        require(len(set(indices) & set(range(count))) == len(indices), "orientation")
        require({*map(len, ends)} == {count} and np.isfinite(ends).all(), "ends")
        require(len(turns) in (0, count) and np.isfinite(turns).all(), "turns")
        return cls(names, np.array(ends), position, orientations, rotations, turns)
