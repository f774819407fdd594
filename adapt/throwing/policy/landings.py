"""Where latent vectors land by ballistics alone. Targets and landings are (x, z) in the plane."""

import numpy as np

from adapt.learning.codecs import Codec
from adapt.learning.pretraining import outcome_metric
from adapt.throwing.ballistics import fly, launch_speed
from adapt.throwing.database.encoding import release_states


def kinematic_landings(codec: Codec, latents: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """(N,) the x at which these throws come down through `heights` in the kinematic domain."""
    return fly(*release_states(codec.decode(latents)), heights)[:, 0]


def landing_metric(codec: Codec, latents: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """(N, L + 1, L): turns a latent error into metres of landing error, and a cost of its own."""
    return outcome_metric(
        lambda nudged, at: kinematic_landings(codec, nudged, at[:, 1]), latents, targets
    )


def at_heights(
    codec: Codec, latents: np.ndarray, landings: np.ndarray, heights: np.ndarray
) -> np.ndarray:
    """Move `landings` to `heights`, along the throw's arc at the speed that they imply."""
    position, velocity = release_states(codec.decode(latents))
    moved = fly(position, velocity * launch_speed(position, velocity, landings)[:, None], heights)
    return np.where(landings[:, 1:] == heights[:, None], landings, moved)
