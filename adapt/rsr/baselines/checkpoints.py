"""A network's weights part of the way through its training, for the learning curves."""

import copy

import torch

from adapt.rsr.baselines.config import SHARES


class Checkpoints(list[dict[str, torch.Tensor]]):
    """The weights at each of `SHARES`."""

    def keep(self, network: torch.nn.Module, done: float) -> None:
        """Copy the weights for each share that `done` is the first to reach."""
        for share in SHARES[len(self) :]:
            if share <= done:
                self.append(copy.deepcopy(network).cpu().state_dict())
