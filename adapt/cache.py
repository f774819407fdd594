"""Results of slow stages, kept by their settings and shared safely between processes."""

import functools
import hashlib
import json
import os
import shutil
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock

from adapt.errors import SimadaptError


def cache_folder(kind: str) -> Path:
    """The folder for one `kind` of entry, such as `databases`.

    It is under `SIMADAPT_CACHE` if that is set, else in the checkout, else in the user's cache.
    """
    if root := os.environ.get("SIMADAPT_CACHE"):
        return Path(root) / kind
    checkout = Path(__file__).parents[1]
    if (checkout / "databases" / "README.md").is_file():
        return checkout / kind if kind == "databases" else checkout / ".cache" / kind
    return platformdirs.user_cache_path("simadapt") / kind


def fingerprint(settings: Any) -> str:
    """A short name for any nest of dataclasses, arrays and plain values."""
    text = json.dumps(
        settings, sort_keys=True, default=lambda a: a.tolist() if hasattr(a, "tolist") else vars(a)
    )
    return hashlib.sha256(text.encode()).hexdigest()[:20]


@functools.cache
def source_fingerprint(*packages: str) -> str:
    """Changes with the code of these packages, so that a key with it never gives a stale entry."""
    digest = hashlib.sha256()
    for package in packages:
        for file in sorted(Path(str(resources.files(package))).rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:20]


def cached[T](
    kind: str, settings: Any, build: Callable[[Path], object], load: Callable[[Path], T]
) -> T:
    """Load the entry for `settings`, after building it if it is missing or damaged.

    Args:
        kind: the name of the cache, such as `databases`.
        settings: everything that the result depends on, as `fingerprint` takes it.
        build: writes the entry into the empty folder that it is given. Other processes that want
            the same entry wait for it.
        load: reads the entry from its folder, and raises `SimadaptError` if it cannot, as
            `load_stored` does.
    """
    folder = cache_folder(kind) / fingerprint(settings)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        try:
            return load(folder)
        except SimadaptError, KeyError:
            shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        build(folder)
        return load(folder)
