"""From a table file to rows of cells: its text, comments, separator and numbers."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from statistics import median_high
from typing import NamedTuple

from bs4.dammit import UnicodeDammit

from adapt.errors import SimadaptError

MAX_BYTES = 64_000_000
SEPARATORS = "\t;, "  # In order of preference: numbers may hold commas, and notes spaces.

# A spreadsheet's #N/A or #DIV/0! is a bad cell. Skipping it as a comment would lose a row.
_MARK = r"(?:#(?!N/A|[A-Z/0]+[!?])|%|//|```)"
_COMMENT = re.compile(rf"^[ \t]*\"?{_MARK}.*", re.MULTILINE)
_REMARK = re.compile(rf"^([-\u2212+\d \t.,;eE]*\d) +{_MARK} .*", re.MULTILINE)
_SCRAP = re.compile(r"\d*[ \t;][-+\d \t;]*")  # What is left of 1,5 2,5 cut at its commas.


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_text(path: Path) -> str:
    """The file's text, with every kind of line end as a newline."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SimadaptError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > MAX_BYTES:
        raise SimadaptError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
    if not content.strip(codecs.BOM_UTF8 + codecs.BOM_UTF16):
        return ""  # The decoder logs a warning when there is no text.
    encodings = ["utf-8", "windows-1252", "latin-1"]  # After a byte-order mark, which decides.
    text = UnicodeDammit(content, user_encodings=encodings).unicode_markup or ""
    if "\0" in text:
        raise SimadaptError(f"{path} is not a text table: save it as CSV")
    return io.StringIO(text, newline=None).read()


def number(cell: str) -> float | None:
    """The value of a cell with a decimal point or comma, or None if it is not a number."""
    if "_" in cell or cell.endswith(","):  # Python reads 1_2 as 12.
        return None
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


def count_numbers(cells: list[str]) -> int:
    return sum(number(cell) is not None for cell in cells)


def split_rows(path: Path, text: str) -> tuple[list[Row], str]:
    """The rows that are neither empty nor comments, and the separator between their cells."""
    text = _COMMENT.sub("", text)
    if " #" in text or " %" in text or " //" in text:
        text = _REMARK.sub(r"\1", text)
    lines = text.split("\n")
    sample = [line for line in lines if line.strip(SEPARATORS)][-30:]
    rows = []
    end = 0
    try:
        separator = max(SEPARATORS, key=lambda each: _plausibility(sample, each))
        reader = csv.reader(
            _prepared(lines, separator), delimiter=separator, skipinitialspace=True, strict=True
        )
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                rows.append(Row(end + 1, cells))
            end = reader.line_num
    except csv.Error as error:
        raise SimadaptError(
            f"{path} line {end + 1} has a stray quote or an overlong cell ({error})"
        ) from error
    return rows, separator


def split_line(line: str, separator: str) -> list[str]:
    reader = csv.reader(_prepared([line], separator), delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in next(reader)]


def _prepared(lines: list[str], separator: str) -> Iterator[str]:
    for line in lines:
        yield (line.replace("\t", " ").strip() if separator == " " else line.rstrip(" ")) + "\n"


def _plausibility(sample: list[str], separator: str) -> tuple[bool, int, bool]:
    """The right separator lays bare the most numbers in a typical row, and leaves no scraps."""
    rows = [split_line(line, separator) for line in sample]
    scores = []
    for cells in rows:
        if numbers := count_numbers(cells):
            others = [cell for cell in cells if cell and number(cell) is None]
            # Cutting notes into words also frees numbers, so between spaces a word is a scrap.
            scraps = others if separator == " " else list(filter(_SCRAP.fullmatch, others))
            scores.append(numbers - len(scraps))
    return bool(scores), median_high(scores or [0]), bool(rows) and len(rows[-1]) > 1
