"""Marks in the folders of a sweep's jobs, by which a sweep that was cut short goes on."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from adapt.cache import fingerprint, source_fingerprint

_PREFIX = ".finished-"


class Marks:
    """Which jobs an earlier run of a sweep completed before it was cut short.

    A mark is a file that holds the job's metric. It is named by a fingerprint of all that the
    results depend on, so a job whose settings, inputs or code have changed finds no mark.

    Args:
        out: the sweep's folder. Marks that no longer hold are removed from it.
        versions: those of the libraries.
        inputs: the files and folders that the jobs' configs name.

    Attributes:
        metrics: of each completed job, by the names of its folder and its mark.
    """

    def __init__(self, out: Path, versions: dict[str, str], inputs: Iterable[Path]) -> None:
        self._out = out
        stamps = [stamp for path in sorted(set(inputs)) for stamp in _stamps(path, out.resolve())]
        self._shared = fingerprint([versions, source_fingerprint("adapt", "dmp"), stamps])
        self.metrics: dict[tuple[str, str], float | None] = {}
        for mark in self._all():
            with contextlib.suppress(OSError, ValueError):
                # Another command may have put its results there since.
                if mark.name == self.name(mark.with_name("config.yaml").read_text("utf-8")):
                    text = mark.read_text()
                    metric = None if text == self.content(None) else float(text)
                    self.metrics[mark.parent.name, mark.name] = metric
                    continue
            mark.unlink()

    def name(self, config: str) -> str:
        """The name of the mark of the job whose `config.yaml` holds this text."""
        return _PREFIX + fingerprint([self._shared, config])

    @staticmethod
    def content(metric: float | None) -> str:
        """What the mark of a job with this metric holds."""
        return "none" if metric is None else str(float(metric))

    def clear(self) -> None:
        """Once a sweep has reached its end, the same command starts afresh."""
        for mark in self._all():
            mark.unlink()

    def _all(self) -> list[Path]:
        return list(self._out.glob(f"*/{_PREFIX}*"))


def _stamps(path: Path, out: Path) -> Iterator[tuple[str, int, int]]:
    """The name, size and time of each file at `path`, but for those that running a job writes."""
    if path.is_file():
        files = [path]
    else:
        files = [file for file in sorted(path.rglob("*")) if not file.resolve().is_relative_to(out)]
    for file in files:
        if file.is_file() and file.suffix != ".pyc":
            yield str(file), (status := file.stat()).st_size, status.st_mtime_ns
