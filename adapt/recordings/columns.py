"""A recording's file as columns, from a text table or a NumPy array."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from adapt.errors import SimadaptError
from adapt.recordings.loggers import Logger, recognise
from adapt.tables import MAX_BYTES, Table, read_table

MAX_VALUES = MAX_BYTES // 8


@dataclass(frozen=True, eq=False)
class Columns:
    """One demonstration's (rows, columns) `values`, and the `table` if they came from text."""

    source: str
    values: np.ndarray
    table: Table | None = None
    logger: Logger = field(default_factory=Logger)

    @property
    def header(self) -> list[str] | None:
        return self.table.names if self.table else None

    @property
    def names(self) -> list[str]:
        """A column with no name is called after its index: y0, y1, ..."""
        header = self.header or [""] * self.values.shape[1]
        return [" ".join(name.split()) or f"y{k}" for k, name in enumerate(header)]

    def place(self, row: int) -> str:
        """Where a row is, for a message."""
        return f"{self.source} " + (f"line {self.table.lines[row]}" if self.table else f"row {row}")

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """These columns, refusing the first cell that is not a finite number."""
        if self.table:
            return self.table.numbers(columns)
        values = self.values[:, columns]
        for row, k in np.argwhere(~np.isfinite(values))[:1]:
            raise SimadaptError(f"{self.place(row)}: column {columns[k]} holds {values[row, k]}")
        return values

    def samples(self, columns: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Values (T, D), and which were sampled. Where a logger left none, the last one stands."""
        if not (self.table and self.logger.sparse):
            return self.numbers(columns), np.ones((len(self.values), len(columns)), bool)
        values = self.values[:, columns]
        seen = np.isfinite(values)
        for row, k in np.argwhere(~seen):
            if (cell := self.table.cells[row][columns[k]]).lower() not in ("", "nan"):
                name = self.names[columns[k]]
                raise SimadaptError(f"{self.place(row)}: {name} holds {cell[:40]!r}, not a number")
        for k in np.flatnonzero(~seen.any(0)):
            raise SimadaptError(f"{self.source}: column {self.names[columns[k]]!r} is empty")
        rows = np.where(seen, np.arange(len(seen))[:, None], seen.argmax(0))
        return np.take_along_axis(values, np.maximum.accumulate(rows), 0), seen


def find_column(key: str, wanted: Any, names: Sequence[str]) -> int:
    """The index of a column, given as an index from 0, or as a name in any letter case."""
    if isinstance(wanted, int) and not isinstance(wanted, bool):
        if not 0 <= wanted < len(names):
            raise SimadaptError(f"{key}: there is no column {wanted}, only 0 to {len(names) - 1}")
        return wanted
    text = str(wanted)
    found = [k for k, name in enumerate(names) if name == text]
    found = found or [k for k, name in enumerate(names) if name.casefold() == text.casefold()]
    if len(found) > 1:
        raise SimadaptError(f"{key}: columns {found} are all named {text!r}; give an index")
    if not found:
        raise SimadaptError(f"{key}: there is no column {text!r}; choose from {', '.join(names)}")
    return found[0]


def read_columns(path: Path) -> list[Columns]:
    """The file's demonstrations: one, or the N of an (N, T, D) array."""
    if path.suffix.lower() != ".npy":
        table, logger = recognise(read_table(path, text=True))
        return [Columns(str(path), table.values, table, logger)]
    try:
        array = np.lib.format.open_memmap(path, mode="r")  # It never unpickles.
    except OSError as error:
        raise SimadaptError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise SimadaptError(f"{path} is not a NumPy array of numbers: {error}") from error
    if array.size > MAX_VALUES:
        raise SimadaptError(f"{path} is larger than the limit of {MAX_VALUES:,} numbers")
    if array.dtype.kind not in "fiu" or not 1 <= array.ndim <= 3 or array.size == 0:
        raise SimadaptError(
            f"{path} holds {array.dtype} of shape {array.shape}, not numbers as (T, D) or (N, T, D)"
        )
    values = np.array(array, float)
    if values.ndim == 3:
        return [Columns(f"{path}[{k}]", each) for k, each in enumerate(values)]
    return [Columns(str(path), values.reshape(len(values), -1))]
