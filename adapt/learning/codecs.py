"""Codecs: between the parameters of a motion and a latent space, both normalised to [-1, 1]."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from adapt.learning.boxes import Box
from adapt.learning.network import Network
from adapt.storage import Stored

CODECS = ("autoencoder", "pca", "none")


@dataclass(frozen=True)
class Codec:
    """An autoencoder's two halves, or single linear layers for PCA and for the identity."""

    values: Box
    """The range of each of the parameters in the database."""
    latents: Box
    """The range of the encoder's outputs there."""
    encoder: Network
    decoder: Network

    @classmethod
    def spanning(cls, values: np.ndarray, encoder: Network, decoder: Network) -> Codec:
        """The codec of networks that work on `values` (N, P) once those are normalised."""
        box = Box.around(values)
        return cls(box, Box.around(encoder(box.normalise(values))), encoder, decoder)

    def encode(self, values: np.ndarray) -> np.ndarray:
        """(N, P) parameters to (N, L) latent vectors."""
        return self.latents.normalise(self.encoder(self.values.normalise(values)))

    def decode(self, latents: np.ndarray) -> np.ndarray:
        """(N, L) latent vectors to (N, P) parameters."""
        return self.values.restore(self.decoder(self.latents.restore(latents)))


def packed(parts: dict[str, Network | Box]) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Named networks and boxes as the facts and the arrays of a stored folder."""
    networks = {name: part for name, part in parts.items() if isinstance(part, Network)}
    arrays = {name: network.parameters for name, network in networks.items()}
    for name, part in parts.items():
        if isinstance(part, Box):
            arrays[f"{name}_box"] = np.array([part.low, part.high])
    return {"sizes": {name: network.sizes for name, network in networks.items()}}, arrays


def stored_network(meta: Stored, arrays: Stored, name: str) -> Network:
    """The network that `packed` stored under `name`."""
    sizes = meta.read("sizes", dict[str, tuple[int, ...]]).get(name, ())
    if sum((a + 1) * b for a, b in itertools.pairwise(sizes)) != arrays[name].size:
        raise meta.damaged(f"sizes.{name}", "is missing" if not sizes else "fits no stored weights")
    return Network(sizes, arrays[name])


def stored_codec(meta: Stored, arrays: Stored) -> Codec:
    """The codec whose fields `packed` stored under their own names."""
    halves = (stored_network(meta, arrays, name) for name in ("encoder", "decoder"))
    return Codec(Box(*arrays["values_box"]), Box(*arrays["latents_box"]), *halves)


def principal_components(data: np.ndarray, count: int) -> tuple[Network, Network]:
    """The linear encoder and decoder that lose least of `data` (N, D)."""
    mean = data.mean(0)
    axes = np.linalg.svd(data - mean, full_matrices=False)[2][:count]
    axes *= np.sign(axes.sum(1, keepdims=True))  # the same on every LAPACK
    return (
        Network.from_layers([np.vstack([axes.T, -mean @ axes.T])]),
        Network.from_layers([np.vstack([axes, mean])]),
    )


def pca_codec(values: np.ndarray, latent_size: int) -> Codec:
    """The codec of the `latent_size` principal components of `values` (N, P)."""
    normalised = Box.around(values).normalise(values)
    return Codec.spanning(values, *principal_components(normalised, latent_size))


def identity_codec(values: np.ndarray) -> Codec:
    """The codec whose latent space is `values` (N, P) themselves, normalised."""
    same = Network.from_layers([np.eye(values.shape[1] + 1, values.shape[1])])
    return Codec.spanning(values, same, same)
