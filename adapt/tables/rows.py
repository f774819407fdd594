"""From text to rows of cells, by the `csv` module, and from a cell to a number."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from statistics import median_high
from typing import Any, NamedTuple

from adapt.errors import SimadaptError
from adapt.tables.files import MAX_COLUMNS, check_size

SEPARATORS = "\t;, "  # In order of preference: numbers may hold commas, and notes spaces.
MAX_LINE = 100 * MAX_COLUMNS  # Characters. Longer lines are refused before they are split.

# A spreadsheet's #N/A or #DIV/0! is a bad cell. Skipping it as a comment would lose a row.
_MARK = r"(?:#(?!N/A|[A-Z/0]+[!?])|%|//|```)"
COMMENT = re.compile(rf"[ \t]*\"?{_MARK}")
_REMARK = re.compile(rf"^([-\u2212+\d \t.,;eE]*\d) +{_MARK} .*", re.MULTILINE)
_QUOTED_OR_WITH_UNIT = re.compile(r'"([^"]*)"|(?<!\S)([^\W\d][^\s"]*+ ++[(\[][^\s"]*[)\]])(?!\S)')
_SCRAP = re.compile(r"\d*[ \t;][-+\d \t;]*")  # What is left of 1,5 2,5 cut at its commas.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,.'\u2019\xa0\u202f])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")


class Row(NamedTuple):
    """The stripped cells that start on a line of the file, counted from 1."""

    line: int
    cells: list[str]


def ungrouped(cell: str) -> str:
    """`1,200.5` as `1200.5`. Only a decimal mark after them shows that marks group thousands."""
    return cell.replace(match[1], "") if (match := _GROUPED.fullmatch(cell)) else cell


def number(cell: str) -> float | None:
    """The value of a cell with a decimal point or comma, or None if it is not a number."""
    if "_" in cell or cell.endswith(","):  # Python reads 1_2 as 12.
        return None
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        plain = ungrouped(cell.replace("\N{MINUS SIGN}", "-"))
        return None if plain == cell else number(plain)


def count_numbers(cells: Iterable[str]) -> int:
    """How many of the cells are numbers."""
    return sum(number(cell) is not None for cell in cells)


def split_lines(path: Path, text: str) -> list[str]:
    """The lines of a table, without the remarks that follow rows of numbers."""
    check_size(path, text.count("\n"), 2)
    if " #" in text or " %" in text or " //" in text:
        text = _REMARK.sub(r"\1", text)
    lines = text.removesuffix("\n").split("\n")
    if max(map(len, lines)) > MAX_LINE:
        check_size(path, 1, MAX_LINE)
    return lines


def find_separator(lines: list[str]) -> str:
    """The separator that lays bare the most numbers in a typical row, and leaves no scraps.

    The sniffers of `csv` and DuckDB take the decimal commas of `0,5;1,5` for separators.
    """
    sample = [each for each in lines[-500:] if each.strip(SEPARATORS) and not COMMENT.match(each)]

    def score(separator: str) -> tuple[bool, int, bool]:
        rows, scores = [split_line(line[:4000], separator) for line in sample[-30:]], []
        for cells in filter(count_numbers, rows):
            others = [cell for cell in cells if cell and number(cell) is None]
            # Cutting notes into words also frees numbers, so between spaces a word is a scrap.
            scraps = others if separator == " " else list(filter(_SCRAP.fullmatch, others))
            scores.append(count_numbers(cells) - len(scraps))
        return bool(scores), median_high(scores or [0]), bool(rows) and len(rows[-1]) > 1

    return max(SEPARATORS, key=score)


def split_rows(path: Path, lines: list[str], separator: str) -> tuple[list[Row], list[int]]:
    """The rows that hold something, and the lines of the empty ones. Comments are neither."""
    rows: list[Row] = []
    blank, end = [], 0
    reader = _reader(("" if COMMENT.match(line) else line for line in lines), separator, True)
    try:
        for cells in reader:
            check_size(path, len(rows), len(cells))
            if any(cells := [cell.strip() for cell in cells]):
                rows.append(Row(end + 1, cells))
            elif not COMMENT.match(lines[end]):
                blank.append(end + 1)
            end = reader.line_num
    except csv.Error as error:
        raise SimadaptError(
            f"{path} line {end + 1} has a stray quote or an overlong cell ({error})"
        ) from error
    return rows, blank


def split_line(line: str, separator: str) -> list[str]:
    """The stripped cells of one line."""
    return [cell.strip() for cell in next(_reader([line], separator, False))]


def _reader(lines: Iterable[str], separator: str, strict: bool) -> Any:
    if separator == " ":  # Between spaces, `time [s]` is one cell.
        lines = (line.replace("\t", " ").strip() for line in lines)
        lines = (_QUOTED_OR_WITH_UNIT.sub(r'"\1\2"', line) for line in lines)
    lines = (line.rstrip(" ") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
