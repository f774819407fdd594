"""Segmenters turn a frame into the paper's semantic image. Importing this loads no torch.

Others use the `Segmenter` protocol and what follows it: `geometric`, which needs no labels, and
`fcn`, which `training` fits to labelled frames. `metrics` scores them.
"""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from adapt.rsr.camera import Camera, Frame
from adapt.rsr.segmenters.config import SegmenterConfig

__all__ = ["UNLABELLED", "NetworkFactory", "Segmenter", "SegmenterConfig"]

UNLABELLED = 255
"""The label of a pixel that counts neither in training nor in a score."""

type NetworkFactory = Callable[[int], Any]
"""From the number of classes to a torch module, as `networks` describes it."""


class Segmenter(Protocol):
    """Maps a frame to a class for each pixel."""

    @property
    def classes(self) -> tuple[str, ...]:
        """The name of each class id. Id 0 is the background, the support plane included."""

    def __call__(self, frame: Frame, camera: Camera) -> np.ndarray:
        """Class ids, ``(H, W)`` uint8 at the frame's size. The support plane is at z = 0."""
