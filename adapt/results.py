"""Output folders that are never half written, and lose neither an input nor an earlier result."""

import contextlib
import filecmp
import functools
import itertools
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from adapt.errors import SimadaptError

type Stage = Callable[..., contextlib.AbstractContextManager[Path]]
"""`staged_results`, or what stands for it on a machine that cannot reach `out`."""

_inputs: list[set[Path]] = []
"""For each open `staged_results`, the files that it was told of or has seen being read."""


def timestamp() -> str:
    """The local time to the millisecond, as a file name that sorts by date."""
    return datetime.now().strftime("%Y-%m-%d_%H-%M-%S.%f")[:-3]


@contextlib.contextmanager
def staged_results(
    out: Path, inputs: Iterable[Path] = (), done: Callable[[Path], object] | None = None
) -> Iterator[Path]:
    """A scratch folder whose entries move into `out` if the block succeeds.

    An entry of `out` that has a result's name moves to `out/earlier/TIME/`, unless it is or holds
    an input. Then the result takes a numbered name, such as `pose_2.txt`. A folder or a stored
    file is found by its name, so in that case all the results go to `out/results_TIME/`.
    A line on stderr tells of each of these.

    Args:
        out: the folder for the results. It is made if it is missing.
        inputs: files and folders that must stay. Files that the block opens are added to them,
            such as the image that a map's YAML names.
        done: called with the folder that received the results.
    """
    if out.exists() and not out.is_dir():
        raise SimadaptError(f"out={out} is a file, and results need a folder")
    # The nearest folder that exists is on the same file system, so that moving is renaming.
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.is_dir())
    if nearest == out:
        _watch_reads()
    with tempfile.TemporaryDirectory(prefix=".simadapt-", dir=nearest) as scratch:
        _inputs.append(set(inputs))
        try:
            yield Path(scratch)
        finally:
            read = set().union(*_inputs)
            _inputs.pop()
        folder = _publish(sorted(Path(scratch).iterdir()), out, read)
    if done:
        done(folder)


def set_aside(entries: list[Path]) -> None:
    """Move entries of one folder to its `earlier/TIME/`, and name them on stderr."""
    if entries:
        earlier = entries[0].parent / "earlier" / timestamp()
        earlier.mkdir(parents=True)
        for entry in entries:
            entry.move_into(earlier)
        names = ", ".join(entry.name for entry in entries)
        print(f"To make room for the results, {names} moved to {earlier}", file=sys.stderr)


@functools.cache
def _watch_reads() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _inputs:
            path, mode, _ = arguments
            if mode and "r" in mode and not isinstance(path, int):
                _inputs[-1].add(Path(os.fsdecode(path)))

    sys.addaudithook(note)


def _publish(results: list[Path], out: Path, inputs: set[Path]) -> Path:
    """Move the results into `out`, or into a new folder in it. Gives that folder."""
    out.mkdir(parents=True, exist_ok=True)
    taken = [result for result in results if os.path.lexists(out / result.name)]
    needed = _entries_holding(inputs, out) if taken else set()
    replacing = [result for result in taken if result.name not in needed]
    copies = [r for r in taken if r.name in needed and _same_content(r, out / r.name)]
    clashing = [result for result in taken if result not in replacing + copies]

    blocking = [r.name for r in clashing if r.is_dir() or r.suffix in (".json", ".npz")]
    if replacing and (out / "earlier").is_file():
        blocking.append("earlier")
    if blocking:
        folder = out / f"results_{timestamp()}"
        folder.mkdir()
        for result in results:
            result.move_into(folder)
        print(f"{out / blocking[0]} stays, so the results went to {folder}", file=sys.stderr)
        return folder

    set_aside([out / result.name for result in replacing])
    for result in results:
        if result not in clashing + copies:
            result.move_into(out)
    for result in clashing:
        names = (out / f"{result.stem}_{number}{result.suffix}" for number in itertools.count(2))
        free = result.move(next(name for name in names if not os.path.lexists(name)))
        print(f"{out / result.name} is an input and stays; the result is {free}", file=sys.stderr)
    return out


def _entries_holding(inputs: set[Path], out: Path) -> set[str]:
    """The names in `out` that are, hold or link to one of the inputs."""
    paths = {step.resolve() for path in inputs for step in (path, *path.parents)}
    paths |= {parent for path in paths for parent in path.parents}
    return {entry.name for entry in out.iterdir() if entry.resolve() in paths}


def _same_content(result: Path, entry: Path) -> bool:
    if result.is_dir():
        return all(_same_content(child, entry / child.name) for child in result.iterdir())
    return entry.is_file() and filecmp.cmp(result, entry, shallow=False)
