"""How many kernels a forcing term may have, how wide they are, and how finely it is integrated."""

import numpy as np

from dmp.errors import DMPError

WIDTH = 0.7  # In gaps between kernels. Narrower ones ripple; wider ones need huge, opposed weights.
MAX_WEIGHTS = 500


def check_count(n_weights: int) -> int:
    """Refuse a number of weights that no basis has."""
    if not isinstance(n_weights, int | np.integer) or not 2 <= n_weights <= MAX_WEIGHTS:
        raise DMPError(f"n_weights must be a whole number from 2 to {MAX_WEIGHTS}, not {n_weights}")
    return int(n_weights)


def count_pieces(gap: float) -> int:
    """Return how many quintic pieces closely follow the response to kernels ``gap`` apart."""
    return max(256, round(8 / gap))
