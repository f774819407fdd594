"""Progress bars, on a terminal's stderr only."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, label: str, total: int | None = None) -> tqdm:
    """Iterate over `items` with a bar, or pass None and call `update` on the result."""
    return tqdm(items, desc=label, total=total, leave=False, disable=None, dynamic_ncols=True)
