"""The paper's two networks, trained on a database from the cheap simulation."""

from collections.abc import Callable

import numpy as np

from adapt.errors import SimadaptError
from adapt.learning.codecs import Codec, identity_codec, pca_codec
from adapt.learning.network import Network

CodecFactory = Callable[[np.ndarray, np.random.Generator], Codec]
"""A user's own codec, from the database's parameters (N, P) and a random generator."""

_OFF_SURFACE = 0.15  # what a unit of latent error costs when it does not move the outcome


def fit_codec(
    kind: str | CodecFactory,
    values: np.ndarray,
    latent_size: int,
    rng: np.random.Generator,
    accelerator: str = "cpu",
) -> Codec:
    """A codec of the database's parameters `values` (N, P); `kind` is one of `CODECS`."""
    if callable(kind):
        if not isinstance(codec := kind(values, rng), Codec):
            raise SimadaptError("own_codec must return an adapt.learning.codecs.Codec")
        return codec
    if kind == "autoencoder":
        from adapt.learning.autoencoder import train_autoencoder

        return train_autoencoder(values, latent_size, rng, accelerator)
    return pca_codec(values, latent_size) if kind == "pca" else identity_codec(values)


def fit_mapper(
    inputs: np.ndarray,
    latents: np.ndarray,
    metric: np.ndarray,
    rng: np.random.Generator,
    accelerator: str = "cpu",
) -> Network:
    """DNN2, from normalised outcomes `inputs` (N, G) to the `latents` (N, L) that gave them."""
    from adapt.learning.mapper import train_mapper

    return train_mapper(inputs, latents, metric, rng, accelerator)


def outcome_metric(
    outcomes_of: Callable[[np.ndarray, np.ndarray], np.ndarray],
    latents: np.ndarray,
    goals: np.ndarray,
    step: float = 1e-5,
) -> np.ndarray:
    """(N, D + L, L): turns an error of `latents` into one of the outcome, and a cost of its own.

    `outcomes_of(latents, goals)` gives (N, D), and is differenced with `step`.
    """
    count, size = latents.shape
    nudged = (latents[:, None] + step * np.eye(size + 1, size)).reshape(-1, size)
    moved = outcomes_of(nudged, np.repeat(goals, size + 1, axis=0)).reshape(count, size + 1, -1)
    gradient = np.nan_to_num(moved[:, :-1] - moved[:, -1:]).mT / step
    itself = np.broadcast_to(_OFF_SURFACE * np.eye(size), (count, size, size))
    return np.concatenate([gradient, itself], axis=1)
