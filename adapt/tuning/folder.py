"""A log on disk. A killed process, a full disk or two commands at once lose no told trial."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from copy import replace
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock

from adapt.errors import SimadaptError
from adapt.methods.catalogue import CONFIGS
from adapt.storage import Stored, load_stored, save_stored
from adapt.tuning.log import Log

FORMAT_VERSION = 2


class TuningFolder:
    """`tuning.json` is the log, and `start/` holds the policy before any trial.

    Args:
        path: The folder.
        upgrade: Rewrites the content of a log of an older format version as that of today's.
    """

    def __init__(self, path: Path, upgrade: Callable[[Stored], None] = lambda _: None) -> None:
        self.path, self._upgrade = path, upgrade

    @property
    def exists(self) -> bool:
        return (self.path / "tuning.json").is_file()

    def check_unused(self, *names: str) -> None:
        """Refuse to begin where anything of a user's would be replaced: `start`, or `names`."""
        if self.path.is_file():
            raise SimadaptError(f"{self.path} is a file, and the trials need a folder")
        if self.exists:
            raise SimadaptError(
                f"{self.path} is already a tuning folder; go on with it, or choose another"
            )
        for name in ("start", *names):
            if (self.path / name).exists(follow_symlinks=False):
                raise SimadaptError(
                    f"{self.path / name} is in the way of a tuning folder's own: move it, or "
                    "choose another folder"
                )

    def create(self, log: Log, save_start: Callable[[Path], object] | None) -> None:
        """Begin with `log`. `save_start` writes the start policy to the folder that it is given."""
        self.path.mkdir(parents=True, exist_ok=True)
        with self.lock(), tempfile.TemporaryDirectory(prefix=".", dir=self.path) as scratch:
            self.check_unused()
            if save_start:
                save_start(Path(scratch, "start"))
                Path(scratch, "start").move_into(self.path)
            self.save(log)

    def load(self) -> Log:
        meta, _ = load_stored(self.path, "tuning", FORMAT_VERSION)
        if meta["version"] < FORMAT_VERSION:
            self._upgrade(meta)
        log = meta.read_all(Log)
        if log.settings is None and log.method not in CONFIGS:
            return log
        if log.method not in CONFIGS:
            raise meta.damaged("method", f"is {log.method!r}, which this simadapt does not have")
        return replace(log, settings=meta.read("settings", CONFIGS[log.method]))

    def save(self, log: Log) -> None:
        """One atomic write: a change is in the log whole, or not at all."""
        save_stored(self.path, "tuning", FORMAT_VERSION, asdict(log))

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        """Hold this from `load` to `save`."""
        with FileLock(self.path / ".lock"):
            yield
