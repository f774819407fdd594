"""A network that a CPU can train from pixels: convolutions, soft-argmax, then dense layers."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from adapt.rsr.baselines.canvas import Canvas

_FILTERS, _FEATURES, _HIDDEN = 32, 2, 128
_RINGS = np.append(0, np.outer(np.geomspace(1 / 10, 1, 6), 1j ** (np.arange(16) / 4)))


@dataclass(frozen=True)
class Detection:
    """What the convolutions make of N images.

    Attributes:
        features: (N, channels, rows, columns), from which the way is judged.
        logits: (N, 2, cells), where the agent and where the goal seem to be.
        votes: (N, 2, cells, dims), the position that each cell would give them, in metres.
    """

    features: torch.Tensor
    logits: torch.Tensor
    votes: torch.Tensor

    def points(self, sharpness: float) -> torch.Tensor:
        """The soft-argmax: the agent and the goal, (N, 2, dims)."""
        return ((sharpness * self.logits).softmax(-1)[..., None] * self.votes).sum(-2)


class KeypointNetwork(nn.Module):
    """Finds the agent and the goal, then reads its features on rings that face the goal.

    The paper's network flattens its features, and so must learn each situation anew at every
    place in the image.
    """

    _size: torch.Tensor
    _middle: torch.Tensor
    _rings: torch.Tensor

    def __init__(self, canvas: Canvas, targets: int) -> None:
        super().__init__()
        self.task = task = canvas.task
        layers: list[nn.Module] = []
        for inputs, outputs, stride, dilation in (
            (3, _FILTERS // 2, 2, 1),
            (_FILTERS // 2, _FILTERS, 2, 1),
            (_FILTERS, _FILTERS, 1, 1),
            (_FILTERS, _FILTERS, 1, 2),
        ):
            convolution = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
            layers += [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
        self.encoder = nn.Sequential(*layers)
        self.features = nn.Sequential(nn.Conv2d(_FILTERS, 4 * _FEATURES, 1), nn.PixelShuffle(2))
        self.keypoints = nn.Conv2d(_FILTERS, (1 + targets) * (1 + task.dims), 1)
        # What stands above the plane seems displaced, by an affine map of its own.
        self.parallax = nn.Parameter(torch.zeros(1 + targets, 3, task.dims))
        self.dense = nn.Sequential(
            nn.Linear(_FEATURES * len(_RINGS) + 3 * task.dims, _HIDDEN),
            nn.ReLU(),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.ReLU(),
            nn.Linear(_HIDDEN, task.dims),
        )
        low, high = np.column_stack([canvas.bounds, task.z or (0, 1)])[:, : task.dims]
        # Half the extent; negative in y, which runs up the image.
        size = (high - low) / 2 * (1, -1, 1)[: task.dims]
        rings = task.view_m * np.stack([_RINGS.real, _RINGS.imag], -1)
        for name, value in {"_size": size, "_middle": (low + high) / 2, "_rings": rings}.items():
            self.register_buffer(name, torch.tensor(value, dtype=torch.float32), persistent=False)
        self.to(memory_format=torch.channels_last)

    def look(self, images: torch.Tensor, targets: torch.Tensor) -> Detection:
        """From (N, rows, columns, 3) uint8 images, and the number of each one's target."""
        encoded = self.encoder(images.permute(0, 3, 1, 2) / 128 - 1)
        count, _, rows, columns = encoded.shape
        kinds = torch.stack([0 * targets, 1 + targets], 1)
        maps = self.keypoints(encoded).reshape(count, -1, 1 + self.task.dims, rows * columns)
        maps = maps[torch.arange(count)[:, None], kinds].mT
        identity = torch.eye(2, 3, device=images.device)[None]
        cells = F.affine_grid(identity, [1, 1, rows, columns], align_corners=False).view(-1, 2)
        shifts = 0.1 * F.pad(cells, (0, 1), value=1) @ self.parallax[kinds] + maps[..., 1:] / rows
        votes = self._middle + self._size * (F.pad(cells, (0, self.task.dims - 2)) + shifts)
        return Detection(self.features(encoded), maps[..., 0], votes)

    def steer(
        self, features: torch.Tensor, positions: torch.Tensor, goals: torch.Tensor
    ) -> torch.Tensor:
        """The direction to take from each of (N, K, dims) positions, towards (N, dims) goals."""
        task, offsets = self.task, goals[:, None] - positions
        ahead = F.normalize(offsets[..., :2], dim=-1)
        frame = torch.stack([ahead, torch.stack([-ahead[..., 1], ahead[..., 0]], -1)], -2)
        spots = positions[..., None, :2] + self._rings @ frame
        grid = (spots - self._middle[:2]) / self._size[:2]
        rings = F.grid_sample(features, grid, align_corners=False).permute(0, 2, 1, 3).flatten(2)
        place = (positions - self._middle) / self._size
        distance = offsets[..., :2].norm(dim=-1, keepdim=True)
        near = torch.cat([distance, offsets[..., 2:]], -1) / task.view_m
        slope = F.normalize(offsets, dim=-1)
        output = self.dense(torch.cat([rings, place, slope, near, (4 * near[..., :1]).tanh()], -1))
        turned = (output[..., None, :2] @ frame)[..., 0, :]
        return slope + torch.cat([turned, output[..., 2:]], -1)
