"""Cache the pipeline's finished stages, so that an interrupted run goes on where it stopped."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from adapt.cache import cached

T = TypeVar("T")


def stage(
    name: str, settings: Any, build: Callable[[Path], object], load: Callable[[Path], T]
) -> T:
    """`load(folder)`, after `build(folder)` unless this code has already run with `settings`."""
    return cached(f"rsr_{name}", [_code_digest(), settings], build, load)


@functools.cache
def _code_digest() -> str:
    """A score from before a change to the code must never pass for one from after it."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()
