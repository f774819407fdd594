"""From a file to text, within limits on its size. A workbook becomes tab-separated text."""

import io
import logging
import re
import zipfile
from datetime import timedelta
from pathlib import Path
from typing import Any

from bs4.dammit import UnicodeDammit

from adapt.errors import SimadaptError

MAX_BYTES = 64_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 16_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # It warns of a file that holds no text.


def check_size(path: Path, rows: int, columns: int) -> None:
    """Refuse a table that is too wide, or that would be too large with its short rows filled."""
    if columns > MAX_COLUMNS:
        raise SimadaptError(f"{path} has a row longer than the limit of {MAX_COLUMNS:,} cells")
    if rows * columns > MAX_CELLS:
        raise SimadaptError(f"{path} is larger than the limit of {MAX_CELLS:,} cells")


def read_text(path: Path) -> str:
    """The text of a file of up to `MAX_BYTES`, with every kind of line end as a newline."""
    text = UnicodeDammit(_read_bytes(path), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise SimadaptError(f"{path} is not a text table: save it as CSV")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_workbook(path: Path) -> str:
    """The one visible sheet that holds a table, with a line for each of its rows."""
    from python_calamine import CalamineError, SheetVisibleEnum, load_workbook

    file, sheets = io.BytesIO(_read_bytes(path)), {}
    try:
        if zipfile.is_zipfile(file):
            _check_unpacked_size(path, zipfile.ZipFile(file))
        file.seek(0)
        workbook = load_workbook(file)
        for each in workbook.sheets_metadata:
            sheet = workbook.get_sheet_by_name(each.name, load_merged_cells=False)
            if each.visible == SheetVisibleEnum.Visible and sheet.end:
                check_size(path, sheet.end[0] + 1, sheet.end[1] + 1)
                sheets[each.name] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except (CalamineError, zipfile.BadZipFile, OSError) as error:
        raise SimadaptError(f"{path} cannot be read as a workbook: {error}") from error
    numeric = [
        name for name, rows in sheets.items() if any({int, float} & {*map(type, r)} for r in rows)
    ]
    if len(names := numeric or list(sheets)) > 1:
        raise SimadaptError(
            f"{path} has tables in the sheets {' and '.join(map(repr, names))}: "
            "hide all but one, or save that one as CSV"
        )
    return "\n".join("\t".join(map(_quoted, row)) for name in names for row in sheets[name])


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SimadaptError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > MAX_BYTES:
        raise SimadaptError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
    return content


def _check_unpacked_size(path: Path, archive: zipfile.ZipFile) -> None:
    """Calamine fills the whole rectangle about a sheet's cells, however few they are."""
    if sum(each.file_size for each in archive.infolist()) > 4 * MAX_BYTES:
        raise SimadaptError(f"{path} unpacks to more than the limit of {4 * MAX_BYTES // 10**6} MB")
    for name in (name for name in archive.namelist() if "worksheets/" in name):
        rows, letters = 0, set()
        for cell in _FILLED_CELL.finditer(archive.read(name)):
            rows = max(rows, int(cell[2]))
            letters.add(cell[1])
        columns = (sum((c - 64) * 26**k for k, c in enumerate(each[::-1])) for each in letters)
        check_size(path, rows, max(columns, default=0))


def _quoted(cell: Any) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    text = str(getattr(cell, "value", cell))  # An error, such as #DIV/0!, has a value.
    return '"' + " ".join(text.split()).replace('"', '""') + '"'
