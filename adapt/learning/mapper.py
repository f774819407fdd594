"""The paper's DNN2, from a goal to a latent vector: [2-3-15-5-3] for a throw."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import pytorch_lightning as pl
import torch

from adapt.learning.codecs import principal_components
from adapt.learning.network import Network, levenberg_marquardt
from adapt.training import fit, full_batch

_EPOCHS = 300


class LevenbergMarquardt(torch.optim.Optimizer):
    """For the flat vector of one `Network`. It needs the residuals, which a loss does not give."""

    @torch.no_grad()
    def descend(
        self, sizes: tuple[int, ...], x: torch.Tensor, y: torch.Tensor, metric: torch.Tensor
    ) -> None:
        """Take one step of `levenberg_marquardt`."""
        (group,) = self.param_groups
        (vector,) = group["params"]
        network = Network(sizes, vector)
        network, group["damping"] = levenberg_marquardt(network, x, y, metric, group["damping"])
        vector.copy_(network.parameters)


class Mapper(pl.LightningModule):
    """Trained by Levenberg-Marquardt, a step an epoch, which so few parameters make cheap."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.sizes = network.sizes
        self.vector = torch.nn.Parameter(torch.tensor(network.parameters))

    def forward(self, goals: torch.Tensor) -> torch.Tensor:
        return Network(self.sizes, self.vector)(goals)

    def training_step(self, batch: Sequence[torch.Tensor]) -> None:
        optimiser = cast("LevenbergMarquardt", self.trainer.optimizers[0])
        optimiser.descend(self.sizes, *batch)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return LevenbergMarquardt([self.vector], {"damping": 0.1})


def train_mapper(
    goals: np.ndarray,
    latents: np.ndarray,
    metric: np.ndarray,
    rng: np.random.Generator,
    accelerator: str,
) -> Network:
    """Fit normalised `goals` to `latents`, with errors weighed by `metric` (N, K, latent)."""
    size = goals.shape[1]
    widths = (size + 1, max(15, 5 * size), size + 3)
    # The last hidden layer bounds the rank of the output, so wider outputs are fitted through
    # their principal components, which are folded into the last layer afterwards.
    project, expand = principal_components(latents, min(latents.shape[1], widths[-1]))
    axes, mean = expand.layers[0][:-1], expand.layers[0][-1]
    reduced_metric = np.linalg.qr(metric @ axes.T, mode="r")
    module = Mapper(Network.random((size, *widths, len(axes)), rng, gain=0.6))
    batch = tuple(map(torch.tensor, (goals, project(latents), reduced_metric)))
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
