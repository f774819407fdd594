"""The fully convolutional networks. Each maps ``(N, 5, H, W)`` inputs to ``(N, C, H, W)`` logits.

Both sides of the input are multiples of ``STRIDE``.
"""

import copy
from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from adapt.errors import SimadaptError
from adapt.rsr.segmenters import NetworkFactory
from adapt.storage import Stored

STRIDE = 16
INPUT_CHANNELS = 5


def _layer(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class SmallFcn(nn.Module):
    """An encoder and a decoder with skips, sized for a few milliseconds on one core.

    No layer works at full resolution. Interpolating the logits still places edges to a pixel.
    """

    def __init__(self, n_classes: int) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                _layer(INPUT_CHANNELS, 16, stride=2),
                nn.Sequential(_layer(16, 24, stride=2), _layer(24, 24)),
                nn.Sequential(_layer(24, 40, stride=2), _layer(40, 40)),
                nn.Sequential(_layer(40, 56, stride=2), _layer(56, 40)),
            ]
        )
        self.up = nn.ModuleList([_layer(40, 24), _layer(24, 16)])
        self.head = nn.Sequential(
            nn.Conv2d(16, 24, 1, bias=False),
            nn.BatchNorm2d(24),
            nn.ReLU(inplace=True),
            nn.Conv2d(24, n_classes, 1),
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """Logits for each pixel."""
        skips = []
        for stage in self.down:
            x = stage(x)
            skips.append(x)
        for stage, skip in zip([*self.up, self.head], skips[-2::-1], strict=True):
            x = stage(functional.interpolate(x, scale_factor=2.0, mode="bilinear").add_(skip))
        return functional.interpolate(x, scale_factor=2.0, mode="bilinear")


class Vgg16Fcn(nn.Module):
    """The paper's network: VGG-16's 13 convolutions, scored at three depths as in FCN-8s."""

    _BLOCKS = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))
    _SCORED_LAYERS = (15, 22, 29)

    def __init__(self, n_classes: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        inputs = INPUT_CHANNELS
        for block in self._BLOCKS:
            for outputs in block:
                layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(inplace=True)]
                inputs = outputs
            layers.append(nn.MaxPool2d(2))
        self.pretrained = nn.Sequential(*layers[:-1])
        self.scores = nn.ModuleList(
            nn.Sequential(nn.BatchNorm2d(width), nn.Conv2d(width, n_classes, 1))
            for width in (256, 512, 512)
        )

    def load_imagenet_weights(self, source: str) -> None:
        """Take the convolutions from a hub repository or a folder, in torchvision's layout."""
        weights = {
            name.removeprefix("features."): tensor
            for name, tensor in _fetch(source).items()
            if name.startswith("features.")
        }
        # The height inputs start with no say, so that the colour features are ImageNet's.
        weights["0.weight"] = functional.pad(weights["0.weight"], (0, 0, 0, 0, 0, 2))
        self.pretrained.load_state_dict(weights)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """Logits for each pixel."""
        size, features = x.shape[-2:], []
        for index, layer in enumerate(self.pretrained):
            x = layer(x)
            if index in self._SCORED_LAYERS:
                features.append(x)
        scores = [
            functional.interpolate(score(feature), size, mode="bilinear")
            for score, feature in zip(self.scores, features, strict=True)
        ]
        return torch.stack(scores).sum(dim=0)


def channels_last(network: nn.Module) -> nn.Module:
    """Lay the weights out like images, in which order the CPU's convolutions are fastest."""
    return network.to(memory_format=torch.channels_last)


def for_inference(network: nn.Module) -> nn.Module:
    """A faster copy, with each batch normalisation folded into the convolution before it."""
    network = copy.deepcopy(network).eval()
    for block in [module for module in network.modules() if type(module) is nn.Sequential]:
        for index, (first, second) in enumerate(pairwise(list(block))):
            if type(first) is nn.Conv2d and type(second) is nn.BatchNorm2d:
                block[index] = nn.utils.fuse_conv_bn_eval(first, second)
                block[index + 1] = nn.Identity()
    return channels_last(network)


def _fetch(source: str) -> dict[str, torch.Tensor]:
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    try:
        local = source.endswith(".safetensors")
        return load_file(source if local else hf_hub_download(source, "model.safetensors"))
    except (OSError, ValueError) as error:
        raise SimadaptError(
            f"cannot get the VGG-16 weights '{source}' ({type(error).__name__}); "
            "set weights= to a hub repository or a .safetensors file"
        ) from error


NETWORKS: dict[str, NetworkFactory] = {"small": SmallFcn, "vgg16": Vgg16Fcn}


def build_network(name: str, n_classes: int, own: NetworkFactory | None = None) -> nn.Module:
    """An untrained network: one of `NETWORKS`, or for the name ``own`` what `own` builds."""
    if name in NETWORKS:
        return NETWORKS[name](n_classes)
    if own is None:
        raise SimadaptError("the segmenter's network is your own: give +own_network._target_=")
    size = (4 * STRIDE, 6 * STRIDE)
    try:
        network = own(n_classes)
        shape = tuple(network.eval()(torch.zeros(1, INPUT_CHANNELS, *size)).shape)
    except (TypeError, RuntimeError, AttributeError) as error:
        cause = str(error).partition("\n")[0]
        raise SimadaptError(f"own_network must take (N, 5, H, W) inputs: {cause}") from error
    if shape != (wanted := (1, n_classes, *size)):
        raise SimadaptError(f"own_network gave logits of shape {shape}, not {wanted}")
    return network.train()


def load_weights(network: nn.Module, weights: Stored) -> None:
    """Give `network` the stored arrays of its own names. Any that does not fit is refused."""
    state = network.state_dict()
    for name in state.keys() | weights.keys():
        if name not in state or weights[name].shape != state[name].shape:
            raise weights.damaged(name, "does not fit the network that the settings describe")
    network.load_state_dict({name: torch.tensor(weights[name]) for name in state})
