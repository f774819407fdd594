"""Progress bars, on a terminal's stderr only."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, label: str, total: int | None = None) -> tqdm:
    """A bar that is erased when it is full.

    Args:
        items: what to iterate over, or None for a bar that the caller advances with `update`.
        label: the words before the bar.
        total: the number of steps, where `items` has no length.
    """
    return tqdm(items, desc=label, total=total, leave=False, disable=None, dynamic_ncols=True)
