"""Settings of a segmenter and its training."""

from dataclasses import dataclass

from adapt.errors import check_choice, check_range


@dataclass
class SegmenterConfig:
    """How the FCN is built and trained.

    Attributes:
        network: ``small``, or the paper's pretrained ``vgg16``. A user's is stored as ``own``.
        weights: where ``vgg16`` gets its weights: a hub repository or a .safetensors file.
        use_depth: whether the network sees height above the support plane as well as colour.
        width: frames are scaled to this many pixels across.
        filter_px: holes and specks narrower than this, at that width, are removed.
        steps: optimiser steps, each on ``batch_size`` squares of side ``crop_px``.
        colour_jitter: the spread of exposure, gamma and white balance in training.
        shadows: the most light that a soft shadow, cast on half of the crops, takes away.
        accelerator: Lightning's, such as ``cpu`` or ``cuda``.
    """

    network: str = "small"
    weights: str = "timm/vgg16.tv_in1k"
    use_depth: bool = True
    width: int = 320
    filter_px: int = 2
    steps: int = 900
    batch_size: int = 16
    crop_px: int = 96
    learning_rate: float = 0.01
    colour_jitter: float = 0.4
    shadows: float = 0.0
    accelerator: str = "cpu"

    def __post_init__(self) -> None:
        check_choice("network", self.network, ("small", "vgg16", "own"))
        check_range("width", self.width, 32, 2048)
        check_range("filter_px", self.filter_px, 0, 31)
        check_range("steps", self.steps, 10, 10_000_000)
        check_range("batch_size", self.batch_size, 2, 1024)
        check_range("crop_px", self.crop_px, 32, 1024)
        check_range("learning_rate", self.learning_rate, 1e-8, 1)
        check_range("colour_jitter", self.colour_jitter, 0, 2)
        check_range("shadows", self.shadows, 0, 1)
