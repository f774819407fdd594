"""The one exception that a user's mistake raises, and the checks that configs share."""

import math
from collections.abc import Collection


class SimadaptError(ValueError):
    """Something the user can put right. The message is one line that names the cause."""


def check_choice(key: str, value: object, choices: Collection[str]) -> None:
    """Refuse a `value` that is not among `choices`. The message names `key`, and lists them."""
    if value not in choices:
        raise SimadaptError(f"{key}: there is no {value!r}; choose from {', '.join(choices)}")


def check_range(key: str, value: float, low: float, high: float = math.inf) -> None:
    """Refuse a `value` outside [`low`, `high`], or not finite. The message names `key`."""
    if not (low <= value <= high and abs(value) != math.inf):
        allowed = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:.10g}"
        raise SimadaptError(f"{key} must be {allowed}, not {value}")
