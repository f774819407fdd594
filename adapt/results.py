"""Output folders that are never half written and never lose earlier results."""

import contextlib
import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from adapt.errors import SimadaptError


def timestamp() -> str:
    return datetime.now().strftime("%Y-%m-%d_%H-%M-%S.%f")[:-3]


@contextlib.contextmanager
def staged_results(out: Path) -> Iterator[Path]:
    """A scratch folder whose entries move into `out` if the block succeeds.

    Entries of `out` that have the same names move to `out/earlier/TIME/` first.
    """
    if out.exists() and not out.is_dir():
        raise SimadaptError(f"out={out} is a file, and results need a folder")
    # The nearest folder that exists is on the same file system, so that moving is renaming.
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.is_dir())
    with tempfile.TemporaryDirectory(prefix=".simadapt-", dir=nearest) as scratch:
        yield Path(scratch)
        out.mkdir(parents=True, exist_ok=True)
        earlier = out / "earlier" / timestamp()
        for entry in sorted(Path(scratch).iterdir()):
            if (out / entry.name).exists():
                earlier.mkdir(parents=True, exist_ok=True)
                (out / entry.name).move_into(earlier)
            entry.move_into(out)
        if earlier.exists():
            print(f"Earlier results were moved to {earlier}", file=sys.stderr)
