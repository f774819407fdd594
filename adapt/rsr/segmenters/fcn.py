"""A trained FCN as a segmenter: running it, storing it and loading it."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np
import torch

from adapt.errors import SimadaptError
from adapt.rsr.camera import Camera, Frame, resize_nearest
from adapt.rsr.segmenters import NetworkFactory
from adapt.rsr.segmenters.config import SegmenterConfig
from adapt.rsr.segmenters.inputs import network_input, working_images
from adapt.rsr.segmenters.morphology import clean_mask
from adapt.rsr.segmenters.networks import STRIDE, build_network, for_inference, load_weights
from adapt.storage import load_stored, save_stored

_VERSION = 1


class FcnSegmenter:
    """Line 2 of Algorithm 1: the network, then dilation and erosion."""

    def __init__(
        self, network: torch.nn.Module, classes: Sequence[str], config: SegmenterConfig
    ) -> None:
        self.network, self.classes, self.config = network.cpu().eval(), tuple(classes), config
        self._run = for_inference(self.network)

    def __call__(self, frame: Frame, camera: Camera | None) -> np.ndarray:
        """Class ids, ``(H, W)`` uint8. One trained on colour alone needs no camera."""
        config = self.config
        if config.use_depth and camera is None:
            raise SimadaptError("this segmenter was trained with depth, so it needs a camera")
        x = network_input(
            *working_images(frame, camera if config.use_depth else None, config.width)
        )
        rows, columns = x.shape[:2]
        x = cv2.copyMakeBorder(x, 0, -rows % STRIDE, 0, -columns % STRIDE, cv2.BORDER_REFLECT)
        with torch.inference_mode():
            logits = self._run(torch.from_numpy(x)[None].permute(0, 3, 1, 2))
        mask = logits[0].permute(1, 2, 0).numpy()[:rows, :columns].argmax(axis=-1)
        mask = clean_mask(mask.astype(np.uint8), config.filter_px)
        return resize_nearest(mask, frame.rgb.shape[1], frame.rgb.shape[0])

    def save(self, folder: Path) -> None:
        """Write ``segmenter.json`` and ``segmenter.npz``."""
        weights = {name: value.numpy() for name, value in self.network.state_dict().items()}
        meta = {"classes": self.classes, "config": asdict(self.config)}
        save_stored(Path(folder), "segmenter", _VERSION, meta, weights)

    @classmethod
    def load(cls, folder: Path, own_network: NetworkFactory | None = None) -> FcnSegmenter:
        """Read what :meth:`save` wrote. One trained with `own_network` needs it again."""
        meta, weights = load_stored(Path(folder), "segmenter", _VERSION)
        classes, config = meta.read("classes", list[str]), meta.read("config", SegmenterConfig)
        network = build_network(config.network, len(classes), own_network)
        load_weights(network, weights)
        return cls(network, classes, config)
