"""A primitive together with the columns of the recording that it was fitted to."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

import dmp
from adapt.errors import SimadaptError
from adapt.recordings.orientation import OrientationColumns, plain_columns


@contextmanager
def reporting_dmp_errors() -> Iterator[None]:
    """`dmp` knows nothing of `adapt`, but its refusals are a user's mistakes too."""
    try:
        yield
    except dmp.DMPError as error:
        raise SimadaptError(str(error)) from error


@dataclass(frozen=True, eq=False)
class Skill:
    """What `dmp.json` holds.

    Attributes:
        primitive: Its position is made of the columns outside `orientation`.
        names: Every column, in the recording's order.
        ends: The first and last rows, (2, D). They fix the sign of a quaternion.
        orientation: The columns that hold one, if any.
    """

    primitive: dmp.Primitive | dmp.OrientationPrimitive | dmp.PosePrimitive
    names: list[str]
    ends: np.ndarray
    orientation: OrientationColumns | None = None

    def save(self, path: Path) -> None:
        orientation = self.orientation and asdict(self.orientation)
        metadata = {"names": self.names, "ends": self.ends, "orientation": orientation}
        with reporting_dmp_errors():
            dmp.save(self.primitive, path, metadata=metadata)

    @classmethod
    def load(cls, path: str | Path) -> Skill:
        """Read a `dmp.json`, or the one in a folder. `dmp.save` of a `Primitive` serves too."""
        path = Path(path, "dmp.json") if Path(path).is_dir() else Path(path)
        if not path.exists():
            raise SimadaptError(f"there is no {path}; `simadapt dmp fit` writes one")
        with reporting_dmp_errors():
            primitive, metadata = dmp.load_with_metadata(path)
        try:
            if isinstance(metadata, dict) and "ends" in metadata:
                turning = metadata["orientation"] and OrientationColumns(**metadata["orientation"])
                skill = cls(primitive, metadata["names"], np.array(metadata["ends"]), turning)
            else:
                ends = np.array([primitive.start, primitive.goal], float)
                skill = cls(primitive, [f"y{k}" for k in range(ends.shape[-1])], ends)
            skill._check()
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise SimadaptError(
                f"{path} does not hold one motion with its columns, as `simadapt dmp fit` writes"
            ) from error
        return skill

    @property
    def parts(self) -> tuple[dmp.Primitive | None, dmp.OrientationPrimitive | None]:
        """The primitives of the plain columns and of the orientation."""
        if isinstance(self.primitive, dmp.PosePrimitive):
            return self.primitive.position, self.primitive.orientation
        if isinstance(self.primitive, dmp.OrientationPrimitive):
            return None, self.primitive
        return self.primitive, None

    @property
    def duration(self) -> float:
        primitive = self.primitive
        if isinstance(primitive, dmp.PosePrimitive):
            return primitive.position.duration
        return (primitive if isinstance(primitive, dmp.Primitive) else primitive.tangent).duration

    def _check(self) -> None:
        position, turning = self.parts
        plain = plain_columns(len(self.names), self.orientation)
        indices = self.orientation.indices if self.orientation else []
        count = len(indices)
        if not (
            (position.goal.shape if position else (0,)) == (len(plain),)
            and count in ((3, 4) if turning else (0,))
            and self.ends.shape == (2, len(plain) + count) == (2, len(self.names))
            and all(isinstance(index, int) for index in indices)
            and np.isfinite(self.ends).all()
            and all(isinstance(name, str) for name in self.names)
        ):
            raise ValueError("the columns do not match the primitive")
