"""What the pipeline asks of a segmenter."""

from typing import Protocol

import numpy as np

from adapt.rsr.camera import Camera, Frame

UNLABELLED = 255
"""The label of a pixel that counts neither in training nor in a score."""


class Segmenter(Protocol):
    """Maps a frame to a class for each pixel."""

    @property
    def classes(self) -> tuple[str, ...]:
        """The name of each class id. Id 0 is the background, the support plane included."""

    def __call__(self, frame: Frame, camera: Camera) -> np.ndarray:
        """Class ids, ``(H, W)`` uint8 at the frame's size. The support plane is at z = 0."""
