"""One self-contained HTML page of findings, tables and figures. All text is escaped."""

import base64
import mimetypes
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from adapt.storage import write_atomically


@dataclass(frozen=True)
class Section:
    """A heading with any of: a paragraph, a table (its first row the header), pictures, code."""

    title: str
    text: str = ""
    table: Sequence[Sequence[object]] = ()
    images: Sequence[Path] = ()
    code: str = ""


def write_report(path: Path, title: str, finding: str, sections: Sequence[Section]) -> None:
    """Write one HTML page, with its pictures inside it.

    Args:
        path: the file to write.
        title: the page's heading.
        finding: the main result in a sentence or two, shown under the heading.
        sections: what follows, in order.
    """
    pages = jinja2.Environment(loader=jinja2.PackageLoader("adapt", "."), autoescape=True)
    pages.filters["data_uri"] = _data_uri
    page = pages.get_template("report.html").render(title=title, finding=finding, sections=sections)
    write_atomically(path, page)


def format_table(table: Sequence[Sequence[object]]) -> str:
    """The same table for a terminal: the first column to the left, the others to the right."""
    rows = [[str(cell) for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)])
        for row in rows
    )


def _data_uri(image: Path) -> str:
    encoded = base64.b64encode(image.read_bytes()).decode()
    return f"data:{mimetypes.guess_type(image)[0]};base64,{encoded}"
