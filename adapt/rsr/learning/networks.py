"""Line 4 of Algorithm 1: the networks of the policy and of the value function."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.distributions import Normal

_HIDDEN = 128
_FILTERS = (32, 32, 32)


class Network(nn.Sequential):
    """A perceptron for vectors. For images (channels, H, W), the paper's Figure 3.

    That is three 3 x 3 convolutions of stride 2 and two dense layers, with ReLU and no pooling.
    """

    def __init__(self, shape: Sequence[int], outputs: int, output_gain: float = 1.0) -> None:
        if len(shape) == 1:
            layers = [nn.Linear(shape[0], _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, _HIDDEN)]
        else:
            layers, (channels, height, width) = [], shape
            for filters in _FILTERS:
                layers += [nn.Conv2d(channels, filters, 3, stride=2, padding=1), nn.ReLU()]
                channels, height, width = filters, (height + 1) // 2, (width + 1) // 2
            layers += [nn.Flatten(), nn.Linear(channels * height * width, _HIDDEN)]
        super().__init__(*layers, nn.ReLU(), nn.Linear(_HIDDEN, outputs))
        for layer in self:
            if isinstance(layer, nn.Linear | nn.Conv2d) and layer.bias is not None:
                nn.init.orthogonal_(layer.weight, output_gain if layer is self[-1] else 2**0.5)
                nn.init.zeros_(layer.bias)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        """(N, outputs), from vectors (N, size) or images (N, channels, H, W) of 0 to 255."""
        return super().forward(observations / 255 if observations.ndim == 4 else observations)


class Actor(nn.Module):
    """A Gaussian policy whose mean and variance both depend on the observation."""

    def __init__(self, shape: Sequence[int], dims: int) -> None:
        super().__init__()
        self.shape = tuple(shape)
        self.network = Network(shape, 2 * dims, output_gain=0.01)

    def forward(self, observations: torch.Tensor) -> Normal:
        """The distribution of the actions (N, dims) for N observations."""
        mean, spread = self.network(observations).chunk(2, dim=-1)
        # The floor keeps some exploration, and the ratio of PPO's objective finite.
        return Normal(mean, 0.1 + 0.9 * torch.sigmoid(spread), validate_args=False)
