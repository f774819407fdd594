"""Augmented training crops, drawn so that a rare class is seen as often as a common one."""

from collections.abc import Sequence

import cv2
import numpy as np
from torch.utils.data import Dataset

from adapt.rsr.segmenters import UNLABELLED
from adapt.rsr.segmenters.config import SegmenterConfig
from adapt.rsr.segmenters.inputs import network_input

Example = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Colour, heights and labels at the working size."""

_ANYWHERE = 0.3
_CENTRES_PER_CLASS = 32


class Crops(Dataset[tuple[np.ndarray, np.ndarray]]):
    """Endless pairs of input and labels, each a function of its index alone."""

    def __init__(self, examples: Sequence[Example], config: SegmenterConfig, seed: int) -> None:
        self._examples, self._config, self._seed = examples, config, seed
        rng = np.random.default_rng(seed)
        centres: dict[int, list[np.ndarray]] = {}
        for index, (_, _, labels) in enumerate(examples):
            for class_id in np.setdiff1d(labels, [UNLABELLED]):
                pixels = rng.choice(np.argwhere(labels == class_id), _CENTRES_PER_CLASS)
                centres.setdefault(int(class_id), []).append(np.insert(pixels, 0, index, axis=1))
        self._centres = [np.concatenate(centres[class_id]) for class_id in sorted(centres)]

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng([self._seed, index])
        centres = self._centres[0 if rng.random() < _ANYWHERE else rng.integers(len(self._centres))]
        example, v, u = centres[rng.integers(len(centres))]
        rgb, heights, labels = _warp(self._examples[example], u, v, self._config.crop_px, rng)
        if self._config.shadows and rng.random() < 0.5:
            rgb = _shade(rgb, self._config.shadows, rng)
        rgb = _relight(rgb, self._config.colour_jitter, rng)
        heights = heights * rng.uniform(0.95, 1.05) + rng.normal(0, 0.001)
        return network_input(rgb, heights), labels.astype(np.int64)


def _warp(example: Example, u: int, v: int, size: int, rng: np.random.Generator) -> Example:
    """A window somewhere around ``(u, v)``: turned, zoomed and perhaps mirrored."""
    rgb, heights, labels = example
    matrix = cv2.getRotationMatrix2D((0, 0), rng.uniform(-15, 15), np.exp(rng.uniform(-0.2, 0.2)))
    matrix[0] *= rng.choice([-1, 1])
    matrix[:, 2] = rng.uniform(0.15, 0.85, 2) * size - matrix[:, :2] @ (u, v)

    def warp(image: np.ndarray, flags: int) -> np.ndarray:
        return cv2.warpAffine(image, matrix, (size, size), None, flags, cv2.BORDER_REFLECT)

    nearest = cv2.INTER_NEAREST
    return warp(rgb, cv2.INTER_LINEAR), warp(heights, nearest), warp(labels, nearest)


def _shade(rgb: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Cast soft shadows, so that the dark patch beside an object is not taken for one."""
    side = rng.integers(3, 9)
    light = 1 - rng.uniform(0, strength) * (rng.random((side, side)) < 0.3)
    return (rgb * cv2.resize(light.astype(np.float32), rgb.shape[:2])[..., None]).astype(np.uint8)


def _relight(rgb: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Change exposure, white balance and gamma, but not hue, which may tell classes apart."""
    gain = np.exp(strength * (rng.uniform(-1, 0.7) + rng.normal(0, 0.15, 3)))
    gamma = np.exp(strength * rng.uniform(-0.6, 0.6))
    table = 255 * gain * (np.arange(256)[:, None, None] / 255) ** gamma
    return cv2.LUT(rgb, np.clip(table, 0, 255).astype(np.uint8))
