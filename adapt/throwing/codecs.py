"""Codecs: between the 67 values of a throw and a latent space, both normalised to [-1, 1]."""

from dataclasses import dataclass

import numpy as np

from adapt.throwing.network import Network
from adapt.throwing.targets import Box

CODECS = ("autoencoder", "pca", "none")
LATENT_SIZE = 3


@dataclass(frozen=True)
class Codec:
    """An autoencoder's two halves, or single linear layers for PCA and for the identity."""

    values: Box
    """The range of each of the 67 values in the database."""
    latents: Box
    """The range of the encoder's outputs there."""
    encoder: Network
    decoder: Network

    @classmethod
    def spanning(cls, values: np.ndarray, encoder: Network, decoder: Network) -> Codec:
        """The codec of networks that work on `values` (N, 67) once those are normalised."""
        box = Box.around(values)
        return cls(box, Box.around(encoder(box.normalise(values))), encoder, decoder)

    def encode(self, values: np.ndarray) -> np.ndarray:
        return self.latents.normalise(self.encoder(self.values.normalise(values)))

    def decode(self, latents: np.ndarray) -> np.ndarray:
        return self.values.restore(self.decoder(self.latents.restore(latents)))


def principal_components(data: np.ndarray, count: int) -> tuple[Network, Network]:
    """The linear encoder and decoder that lose least of `data` (N, D)."""
    mean = data.mean(0)
    axes = np.linalg.svd(data - mean, full_matrices=False)[2][:count]
    axes *= np.sign(axes.sum(1, keepdims=True))  # the same on every LAPACK
    return (
        Network.from_layers([np.vstack([axes.T, -mean @ axes.T])]),
        Network.from_layers([np.vstack([axes, mean])]),
    )


def pca_codec(values: np.ndarray) -> Codec:
    normalised = Box.around(values).normalise(values)
    return Codec.spanning(values, *principal_components(normalised, LATENT_SIZE))


def identity_codec(values: np.ndarray) -> Codec:
    same = Network.from_layers([np.eye(values.shape[1] + 1, values.shape[1])])
    return Codec.spanning(values, same, same)
