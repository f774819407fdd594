"""The paper's DNN2, [2-3-15-5-3], from a target to a latent vector, as a Lightning module."""

import numpy as np
import pytorch_lightning as pl
import torch

from adapt.throwing.codecs import principal_components
from adapt.throwing.network import Network, levenberg_marquardt
from adapt.training import fit, full_batch

HIDDEN_SIZES = (3, 15, 5)
_EPOCHS = 300


class Mapper(pl.LightningModule):
    """Trained by Levenberg-Marquardt, a step an epoch, which 167 parameters make cheap."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.sizes, self.damping = network.sizes, 0.1
        self.vector = torch.nn.Parameter(torch.tensor(network.parameters))

    def forward(self, targets: torch.Tensor) -> torch.Tensor:
        return Network(self.sizes, self.vector)(targets)

    @torch.no_grad()
    def training_step(self, batch: tuple[torch.Tensor, torch.Tensor, torch.Tensor]) -> None:
        network = Network(self.sizes, self.vector)
        network, self.damping = levenberg_marquardt(network, *batch, self.damping)
        self.vector.copy_(network.parameters)

    def configure_optimizers(self) -> None:
        return None


def train_mapper(
    targets: np.ndarray,
    latents: np.ndarray,
    metric: np.ndarray,
    rng: np.random.Generator,
    accelerator: str,
) -> Network:
    """Fit normalised `targets` to `latents`, with errors weighed by `metric` (N, K, latent)."""
    # The last hidden layer bounds the rank of the output, so wider outputs are fitted through
    # their principal components, which are folded into the last layer afterwards.
    project, expand = principal_components(latents, min(latents.shape[1], HIDDEN_SIZES[-1]))
    axes, mean = expand.layers[0][:-1], expand.layers[0][-1]
    reduced_metric = np.linalg.qr(metric @ axes.T, mode="r")
    module = Mapper(Network.random((2, *HIDDEN_SIZES, len(axes)), rng, gain=0.6))
    batch = tuple(map(torch.tensor, (targets, project(latents), reduced_metric)))
    fit(
        module,
        full_batch(batch),
        epochs=_EPOCHS,
        label="DNN2",
        accelerator=accelerator,
    )
    *hidden, last = Network(module.sizes, module.vector.detach().cpu().numpy()).layers
    last = last @ axes
    last[-1] += mean
    return Network.from_layers([*hidden, last])
