"""Train the FCN with Lightning."""

import math
from collections.abc import Iterable, Iterator, Sequence
from copy import replace
from itertools import repeat
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from threadpoolctl import threadpool_limits
from torch.nn import functional
from torch.utils.data import DataLoader, Sampler

from adapt.errors import SimadaptError
from adapt.rsr.camera import Camera, Frame, resize_nearest
from adapt.rsr.segmenters import UNLABELLED, NetworkFactory
from adapt.rsr.segmenters.config import SegmenterConfig
from adapt.rsr.segmenters.crops import Crops, Example
from adapt.rsr.segmenters.fcn import FcnSegmenter
from adapt.rsr.segmenters.inputs import working_images
from adapt.rsr.segmenters.networks import STRIDE, Vgg16Fcn, build_network, channels_last
from adapt.training import fit

_STEPS_PER_EPOCH = 10
_PRETRAINED_RATE = 0.01


def train_segmenter(
    frames: Iterable[Frame],
    masks: Iterable[np.ndarray],
    camera: Camera | Iterable[Camera | None] | None,
    classes: Sequence[str],
    config: SegmenterConfig | None = None,
    seed: int = 0,
    own_network: NetworkFactory | None = None,
) -> FcnSegmenter:
    """Learn ``masks``, of class ids or ``UNLABELLED``, from ``frames``.

    ``camera`` is one for all frames, one for each, or None to learn from colour alone.
    Frames are read once and kept only at the working size, so they may come from a generator.
    ``own_network`` takes the place of the network that ``config`` names.
    """
    config = config or SegmenterConfig()
    config = replace(
        config,
        network="own" if own_network else config.network,
        use_depth=config.use_depth and camera is not None,
        crop_px=STRIDE * math.ceil(config.crop_px / STRIDE),
    )
    cameras = camera if isinstance(camera, Iterable) else repeat(camera)
    examples: list[Example] = []
    for (frame, mask), view in zip(zip(frames, masks, strict=True), cameras, strict=False):
        rgb, heights = working_images(frame, view if config.use_depth else None, config.width)
        labels = resize_nearest(mask.astype(np.uint8), rgb.shape[1], rgb.shape[0])
        examples.append((rgb, heights, labels))
    largest = max((int(m[m != UNLABELLED].max(initial=0)) for *_, m in examples), default=0)
    if not largest:
        raise SimadaptError(
            f"the labels mark nothing but background; note that {UNLABELLED} means 'ignore', so "
            "a black and white mask needs its white changed to 1"
        )
    if largest >= len(classes):
        raise SimadaptError(f"the labels hold the id {largest}, past the {len(classes)} classes")

    # One thread gives one network for a seed on any machine's cores, and costs a small one little.
    threads = 1 if config.network == "small" else None
    with torch.random.fork_rng(devices=[]), threadpool_limits(threads):
        torch.manual_seed(seed)
        network = build_network(config.network, len(classes), own_network)
        if isinstance(network, Vgg16Fcn):
            network.load_imagenet_weights(config.weights)
        channels_last(network)
        epoch = _Onwards(_STEPS_PER_EPOCH * config.batch_size)
        fit(
            _Learner(network, config),
            DataLoader(Crops(examples, config, seed), config.batch_size, sampler=epoch),
            epochs=math.ceil(config.steps / _STEPS_PER_EPOCH),
            label="Training the segmenter",
            accelerator=config.accelerator,
            max_steps=config.steps,
        )
    return FcnSegmenter(network, classes, config)


def segmentation_loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Cross-entropy plus one minus the mean soft IoU, in which a small class counts in full."""
    log_p = functional.log_softmax(logits.contiguous(), dim=1)
    labelled = (labels != UNLABELLED)[:, None]
    truth = (labels[:, None] == torch.arange(log_p.shape[1]).to(labels)[:, None, None]).to(log_p)
    cross_entropy = -(log_p * truth).sum() / labelled.sum().clamp(min=1)
    p, pixels = log_p.exp() * labelled, (0, 2, 3)
    both = (p * truth).sum(pixels)
    iou = (both + 1) / (p.sum(pixels) + truth.sum(pixels) - both + 1)
    return cross_entropy + 1 - iou.mean()


class _Onwards(Sampler[int]):
    """Gives every epoch new indices, and so new crops. Lightning calls ``set_epoch``."""

    def __init__(self, size: int) -> None:
        self.indices = range(size)

    def set_epoch(self, epoch: int) -> None:
        self.indices = range(epoch * len(self), (epoch + 1) * len(self))

    def __iter__(self) -> Iterator[int]:
        return iter(self.indices)

    def __len__(self) -> int:
        return len(self.indices)


class _Learner(pl.LightningModule):
    def __init__(self, network: torch.nn.Module, config: SegmenterConfig) -> None:
        super().__init__()
        self.network, self.config = network, config

    def training_step(self, batch: list[torch.Tensor]) -> torch.Tensor:
        inputs, labels = batch
        return segmentation_loss(self.network(inputs.permute(0, 3, 1, 2)), labels)

    def configure_optimizers(self) -> Any:
        named, rate = list(self.network.named_parameters()), self.config.learning_rate
        groups = [
            {"params": [p for name, p in named if name.startswith("pretrained") == pretrained]}
            for pretrained in (False, True)
        ]
        optimizer = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, [rate, rate * _PRETRAINED_RATE], self.config.steps, pct_start=0.15
        )
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]
