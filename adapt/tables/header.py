"""Where a table's data starts, and which line above it, if any, names the columns.

A sniffer, such as DuckDB's, decides by widths and types alone. It takes a padded title or a first
row with one bad cell for the header, and skips a header that is narrower than the data.
"""

import re
from collections import Counter
from itertools import takewhile
from pathlib import Path

from adapt.errors import SimadaptError
from adapt.tables.rows import Row, count_numbers, number, split_line

MAX_PREAMBLE_ROWS = 200

TIME_NAME = re.compile(
    r"(?:t|_*time|times|time[ _]?stamps?|stamp|secs?|seconds|elapsed|elapsed[ _]time)"
    r"(?:[ _/]*[(\[]? *(?P<unit>s|secs?|seconds|ms|us|[µμ]s|ns|min) *[)\]]?)?",
    re.IGNORECASE,
)
"""Matches the name of a column of times, with any `unit` that it gives."""
_UNIT_CELL = re.compile(r"[(\[].*[)\]]|-?|(?:[cm]?m|in|ft|[mun]?s|rad|deg|°)(?:/s(?:\^?2)?)?")
_SYMBOL = re.compile(r"[^\W\d]{0,2}|\S*[\d_]\S*")


def split_header(
    path: Path, lines: list[str], rows: list[Row], separator: str
) -> tuple[Row | None, list[Row]]:
    """The header and the data rows. Titles and export details above them are dropped."""
    sample = [row.cells for row in rows[-50:]]
    widths = [len(cells) for cells in sample if count_numbers(cells)] or [len(sample[-1])]
    width = Counter(reversed(widths)).most_common(1)[0][0]

    above = list(takewhile(lambda row: not _is_data(row.cells, width), rows[:MAX_PREAMBLE_ROWS]))
    if len(above) == MAX_PREAMBLE_ROWS and not any(count_numbers(row.cells) for row in above):
        raise SimadaptError(f"{path} has no numbers in its first {MAX_PREAMBLE_ROWS} rows")
    filled = max(_filled(cells) for cells in sample if len(cells) == width)
    candidates = [row for row in above if _may_name(row.cells, width, filled, separator)]
    if candidates:
        names = [row for row in candidates if not _is_units(row)] or candidates
        header = _choose(path, names, width)
        body = rows[rows.index(header) + 1 :]
        if body and _is_units(body[0]):
            for k, cell in enumerate(body.pop(0).cells[: len(header.cells)]):
                header.cells[k] += f" [{unit}]" if (unit := cell.strip("()[]-")) else ""
        return header, body

    # A first row with one bad cell is data, to be reported, and not a title to be skipped.
    half = (len(row.cells) == width <= 2 * count_numbers(row.cells) for row in above)
    body = rows[[*half, True].index(True) :]
    if not body:
        return None, []
    under_one_name = separator == "," and width == 2 and above and _filled(above[-1].cells) == 1
    if under_one_name and all(cell.lstrip("-").isdigit() for row in body for cell in row.cells):
        raise SimadaptError(
            f"{path} line {body[0].line}: {','.join(body[0].cells)} may be one number or two; "
            "use a decimal point, or name both columns"
        )
    return _commented(lines, body[0].line, width, separator), body


def _is_units(row: Row) -> bool:
    return any(row.cells) and all(_UNIT_CELL.fullmatch(cell) for cell in row.cells)


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _is_data(cells: list[str], width: int) -> bool:
    if cells[:2] == ["", "ID"]:  # Motive numbers its bodies above their names.
        return False
    numbers = count_numbers(cells)
    opens_with_number = number(next(filter(None, cells))) is not None
    return (
        numbers == _filled(cells)
        or 2 * numbers > max(width, len(cells))
        or (opens_with_number and len(cells) == width)
    )


def _may_name(cells: list[str], width: int, filled: int, separator: str) -> bool:
    if count_numbers(cells):
        return False
    if separator == " " or width == 1:
        return len(cells) == width or (separator != " " and _filled(cells) > 1)
    if len(cells) == width < 2 * _filled(cells) and _names_time(cells):
        return True
    if _filled(cells) >= filled or (len(cells) == width == _filled(cells) + 1 and not cells[0]):
        return True
    # Too few names are an error to report, unless they read as a title with a comma in it.
    return _filled(cells) > 1 and not any(" " in cell for cell in cells)


def _choose(path: Path, candidates: list[Row], width: int) -> Row:
    """The last line if it names time, or else the last of the fullest as wide as the data."""
    candidates = [row for row in candidates if len(row.cells) == width] or candidates
    if _names_time(candidates[-1].cells):
        return candidates[-1]
    most = max(_filled(row.cells) for row in candidates)
    *others, last = (row for row in candidates if _filled(row.cells) == most)
    if others and others[-1].line == last.line - 1 and not _names_time(last.cells):
        if width == 1 and " " not in others[0].cells[0]:
            return others[0]  # One column of words, under its name.
        if width > 1:
            raise SimadaptError(
                f"{path} lines {last.line - 1} and {last.line} both look like column names: "
                "delete one, or start it with #"
            )
    return last


def _names_time(cells: list[str]) -> bool:
    return any(TIME_NAME.fullmatch(cell) and not cell.lower().startswith("sec") for cell in cells)


def _commented(lines: list[str], first_line: int, width: int, separator: str) -> Row | None:
    """NumPy, ROS and gnuplot put the names in a comment. A sentence there names nothing."""
    comment = re.match(r'\s*("?)[#%]+ *(.{1,100000})$', lines[first_line - 2])
    if first_line == 1 or comment is None:
        return None
    for each in (separator, " "):
        cells = split_line(comment[1] + comment[2], each)
        symbols = all(_SYMBOL.fullmatch(cell) for cell in cells)
        if len(cells) == width and not count_numbers(cells) and (symbols or _names_time(cells)):
            return Row(first_line - 1, cells)
    return None
