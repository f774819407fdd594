"""A table: its rows as one rectangle of cells, and their values."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from adapt.errors import SimadaptError
from adapt.tables.files import WORKBOOKS, check_size, read_text, read_workbook
from adapt.tables.header import split_header
from adapt.tables.rows import Row, find_separator, number, split_lines, split_rows, ungrouped

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True, eq=False)
class Table:
    """The data rows of a file.

    Attributes:
        path: The file.
        names: The header's stripped cells, or None without a header.
        values: (rows, columns); NaN wherever a cell is not a finite number.
        lines: The line of the file, from 1, on which each row starts.
        cells: Each row's stripped text, one string per column.
        blank_lines: The lines of the empty rows between the header and the last row.
        preamble: The cells of the rows above the header, such as a title or export details.
    """

    path: Path
    names: list[str] | None
    values: NDArray[np.float64]
    lines: list[int]
    cells: list[list[str]]
    blank_lines: list[int] = field(default_factory=list)
    preamble: list[list[str]] = field(default_factory=list)

    def numbers(self, columns: Iterable[int]) -> NDArray[np.float64]:
        """The values of these columns, refusing the first cell that is not a finite number."""
        columns = list(columns)
        values = self.values[:, columns]
        for row, k in np.argwhere(np.isnan(values))[:1]:
            cell = self.cells[row][columns[k]]
            name = self.names[columns[k]] if self.names else ""
            column = f"column {name!r}" if name else f"cell {columns[k] + 1}"
            fault = f"holds {cell[:40]!r}, which is not a finite number" if cell else "is empty"
            raise SimadaptError(f"{self.path} line {self.lines[row]}: {column} {fault}")
        return values


def read_table(path: str | Path, *, text: bool = False) -> Table:
    """Read a table of numbers, or with `text=True` one that may hold words and empty cells.

    `path` is a text file or a workbook, in any of the forms that docs/tables.md lists.

    Raises:
        SimadaptError: The file is missing, too large, ambiguous or has a bad cell.
    """
    path = Path(path)
    workbook = path.suffix.lower() in WORKBOOKS
    lines = split_lines(path, read_workbook(path) if workbook else read_text(path))
    separator = "\t" if workbook else find_separator(lines)
    rows, blank = split_rows(path, lines, separator)
    header, body = split_header(path, lines, rows, separator) if rows else (None, [])
    if not body:
        raise SimadaptError(f"{path} has no rows of data")
    kept, width = _rectangle(path, header, body, pad=text)
    for row in rows if len(kept) < width else ():
        if len(row.cells) == width:
            row.cells[:] = [row.cells[k] for k in kept]
    names, cells = header.cells if header else None, [row.cells for row in body]
    parsed = (number(cell) for row in cells for cell in row)
    values = np.fromiter((math.nan if x is None else x for x in parsed), np.float64)
    values = np.where(np.isfinite(values), values, math.nan).reshape(len(cells), -1)
    first = (header or body[0]).line
    blank = [line for line in blank if first < line < body[-1].line]
    preamble = [row.cells for row in rows if row.line < first]
    table = Table(path, names, values, [row.line for row in body], cells, blank, preamble)
    _check_decimal_marks(table, separator)
    if not text:
        table.numbers(range(values.shape[1]))
    return table


def _rectangle(path: Path, header: Row | None, body: list[Row], pad: bool) -> tuple[list[int], int]:
    """Give all rows one width. Returns the columns that have a name or a value, and that width."""
    model = header or body[0]
    width = len(model.cells)
    check_size(path, len(body), width)
    used = max(k for k, cell in enumerate(model.cells, 1) if cell)
    for line, cells in body:
        if len(cells) == width:
            continue
        if any(cells[width:]) or (len(cells) < used and not pad):
            raise SimadaptError(
                f"{path} line {line} has {len(cells)} cells, but line {model.line} has {width}"
            )
        cells[:] = (cells + [""] * width)[:width]
    return [k for k in range(width) if model.cells[k] or any(row.cells[k] for row in body)], width


def _check_decimal_marks(table: Table, separator: str) -> None:
    """Refuse a comma or point that may be grouping thousands."""

    def marked(mark: str) -> Iterable[tuple[int, str]]:
        for line, cells in zip(table.lines, table.cells, strict=True):
            if mark in "".join(cells):
                found = (c for c in cells if mark in c and mark in ungrouped(c))
                yield from ((line, c) for c in found if number(c) is not None)

    if not (comma := next(iter(marked(",")), None)):
        return
    if point := next(iter(marked(".")), None):
        raise SimadaptError(
            f"{table.path} has {comma[1]} on line {comma[0]} but {point[1]} on line {point[0]}: "
            "use one decimal mark, and no thousands separators"
        )
    if separator != ";" and all(_THOUSANDS.fullmatch(cell) for _, cell in marked(",")):
        raise SimadaptError(
            f"{table.path} line {comma[0]}: the comma in {comma[1]} may mark decimals or "
            "thousands; use a decimal point, and no thousands separators"
        )
