"""One report for many runs: what differs between their configs, beside their final scores."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from adapt.documents import read_document
from adapt.errors import SimadaptError
from adapt.report import Section, write_report
from adapt.storage import write_csv

Row = dict[str, str]
Table = list[list[str]]


def merge_runs(runs: Path, out: Path) -> list[Table]:
    """Write `report.html` and `summary.csv` for the runs under a folder.

    Args:
        runs: searched at any depth, apart from hidden folders and those named `earlier`.
        out: the folder for the two files.

    Returns:
        A table for each kind of run, with a header as its first row.
    """
    folders = _folders_with("config.yaml", runs)
    recorded = set(folders)
    tables, pictures = {}, []
    kinds = (
        ("Real-Sim-Real", "scores.csv", _real_sim_real),
        ("Adaptation", "curves.csv", _throwing),
    )
    for title, file, summarise in kinds:
        for folder in _folders_with(file, runs):
            if not recorded & {folder, *folder.parents}:
                raise SimadaptError(f"the run in {folder} has lost its config.yaml")
        found = [folder for folder in folders if (folder / file).is_file()]
        folders = [folder for folder in folders if folder not in found]
        rows = []
        for folder, label in zip(found, _labels(runs, found), strict=True):
            try:
                rows += [{"run": label} | row for row in summarise(_read_rows(folder / file))]
            except KeyError as error:
                raise SimadaptError(f"{folder / file} has lost its column {error}") from error
            except (ValueError, OverflowError, csv.Error) as error:
                raise SimadaptError(
                    f"{folder / file} is not as simadapt wrote it: {error}"
                ) from error
            pictures.append(Section(label, images=sorted(folder.glob("*.png"))[:3]))
        if rows:
            tables[title] = rows
    if not tables:
        raise SimadaptError(f"runs={runs} holds no results: no curves.csv or scores.csv under it")
    merged = [row for rows in tables.values() for row in rows]
    header = list(dict.fromkeys(key for row in merged for key in row))
    write_csv(out / "summary.csv", header, ([row.get(key, "") for key in header] for row in merged))
    shown = {
        title: [list(rows[0]), *(list(row.values()) for row in rows)]
        for title, rows in tables.items()
    }
    sections = [Section(title, table=table) for title, table in shown.items()]
    finding = f"{len(pictures)} runs under {runs}, each named by the settings that set it apart."
    write_report(out / "report.html", "Sweep", finding, sections + pictures)
    return list(shown.values())


def _folders_with(name: str, root: Path) -> list[Path]:
    return [
        file.parent
        for file in sorted(root.rglob(name), key=lambda path: (len(str(path)), path))
        if not any(part == "earlier" or part[0] == "." for part in file.relative_to(root).parts)
    ]


def _read_rows(file: Path) -> list[Row]:
    with file.open(newline="", encoding="utf-8-sig") as text:
        lines = [cells for cells in csv.reader(text) if any(cells)]
    if len(lines) < 2:
        raise ValueError("it has no rows")
    if len(set(map(len, lines))) > 1:
        raise ValueError("its rows differ in length")
    return [dict(zip(lines[0], cells, strict=True)) for cells in lines[1:]]


def _labels(root: Path, folders: list[Path]) -> list[str]:
    configs = [dict(_flattened(read_document(f / "config.yaml"))) for f in folders]
    keys = dict.fromkeys(key for config in configs for key in config if key != "out")
    varied = [key for key in keys if len({config.get(key) for config in configs}) > 1]
    return [
        " ".join([str(folder.relative_to(root)), *(f"{key}={config.get(key)}" for key in varied)])
        for folder, config in zip(folders, configs, strict=True)
    ]


def _flattened(node: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(node, dict):
        for key, child in node.items():
            yield from _flattened(child, f"{prefix}.{key}".lstrip("."))
    else:
        yield prefix, str(node)


def _grouped(rows: list[Row], *keys: str) -> dict[tuple[str, ...], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return groups


def _mean(rows: list[Row], key: str, scale: float) -> str:
    values = [float(row[key]) for row in rows if row[key]]
    return f"{scale * fmean(values):.2f}" if values else ""


def _throwing(rows: list[Row]) -> Iterator[Row]:
    """Each method at its last throw."""
    for (method,), curve in _grouped(rows, "method").items():
        last = max(_grouped(curve, "throws").values(), key=lambda group: int(group[0]["throws"]))
        yield {
            "method": method,
            "seeds": str(len(last)),
            "throws": last[0]["throws"],
            "mean error, mm": _mean(last, "mean_error_m", 1000),
            "max error, mm": _mean(last, "max_error_m", 1000),
            "misses": str(sum(int(row["misses"]) for row in last)),
        }


def _real_sim_real(rows: list[Row]) -> Iterator[Row]:
    for (method, world), seeds in _grouped(rows, "method", "world").items():
        yield {
            "method": method,
            "world": world,
            "seeds": str(len(seeds)),
            "success, %": _mean(seeds, "success", 100),
            "blocked success, %": _mean(seeds, "blocked_success", 100),
            "collisions": str(sum(int(row["collisions"]) for row in seeds)),
            "false arrivals": str(sum(int(row["false_arrivals"]) for row in seeds)),
        }
