"""Cache the pipeline's finished stages, so that an interrupted run goes on where it stopped."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from adapt.cache import cached, source_fingerprint


def cached_stage[T](
    name: str, settings: Any, build: Callable[[Path], object], load: Callable[[Path], T]
) -> T:
    """`load(folder)`, after `build(folder)` unless this code has already run with `settings`.

    A score from before a change to the code must never pass for one from after it.
    """
    return cached(f"rsr_{name}", [source_fingerprint("adapt.rsr"), settings], build, load)
