"""The paper's autoencoder, [67-15-3-15-67] for a throw, as a Lightning module."""

import numpy as np
import pytorch_lightning as pl
import torch

from adapt.learning.boxes import Box
from adapt.learning.codecs import Codec, principal_components
from adapt.learning.network import Network
from adapt.training import fit, full_batch

HIDDEN_SIZE = 15
_SAMPLES = 512
_EPOCHS = 12
_ITERATIONS_PER_EPOCH = 25


class Autoencoder(pl.LightningModule):
    """Trained by full-batch L-BFGS on the squared error of its reconstruction."""

    def __init__(self, encoder: Network, decoder: Network) -> None:
        super().__init__()
        self.sizes = (encoder.sizes, decoder.sizes)
        self.halves = torch.nn.ParameterList(torch.tensor(n.parameters) for n in (encoder, decoder))

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        encoder, decoder = map(Network, self.sizes, self.halves, strict=True)
        return decoder(encoder(values))

    def training_step(self, values: torch.Tensor) -> torch.Tensor:
        # The logarithm keeps L-BFGS's absolute tolerances meaningful as the error nears zero.
        return torch.log(torch.nn.functional.mse_loss(self(values), values))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.LBFGS(
            self.parameters(),
            max_iter=_ITERATIONS_PER_EPOCH,
            history_size=10,
            line_search_fn="strong_wolfe",
        )


def train_autoencoder(
    values: np.ndarray, latent_size: int, rng: np.random.Generator, accelerator: str
) -> Codec:
    """The codec with `latent_size` values that best reconstructs a database's `values` (N, P)."""
    normalised = Box.around(values).normalise(values)
    module = Autoencoder(*_initial_halves(normalised, latent_size, rng))
    batch = torch.tensor(rng.permutation(normalised)[:_SAMPLES])
    fit(
        module,
        full_batch(batch),
        epochs=_EPOCHS,
        label="autoencoder",
        accelerator=accelerator,
    )
    trained = (half.detach().cpu().numpy() for half in module.halves)
    return Codec.spanning(values, *map(Network, module.sizes, trained, strict=True))


def _initial_halves(
    data: np.ndarray, latent_size: int, rng: np.random.Generator
) -> tuple[Network, Network]:
    """Random hidden layers, and output layers solved so that the halves start near PCA.

    L-BFGS then only has to polish, which takes about a second.
    """
    project, expand = principal_components(data, latent_size)
    hidden = max(HIDDEN_SIZE, 3 * latent_size)
    spread = Box.around(project(data))
    latents = spread.normalise(project(data))
    encoder = Network.random((data.shape[1], hidden, latent_size), rng, gain=0.1)
    encoder = _with_solved_output(encoder, data, latents)

    # Motions lie on a surface in the latent space. Beside it, decode as PCA does, so that a method
    # that strays from the surface gets a slightly different motion and not a wild one.
    decoder = Network.random((latent_size, hidden, data.shape[1]), rng, gain=0.3)
    nudge = rng.normal(0, 0.003, latents.shape)
    beside = data + (nudge * spread.size / 2) @ expand.layers[0][:-1]
    return encoder, _with_solved_output(decoder, encoder(data) + nudge, beside)


def _with_solved_output(network: Network, x: np.ndarray, y: np.ndarray) -> Network:
    hidden = np.column_stack([network.activations(x)[-2], np.ones(len(x))])
    output = np.linalg.lstsq(hidden, y, rcond=1e-6)[0]
    return Network.from_layers([*network.layers[:-1], output])
