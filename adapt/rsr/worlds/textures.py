"""Procedural textures: boards, tiles, stripes, stains and speckle, in random colours."""

import colorsys

import cv2
import numpy as np

COUNT, SIZE = 50, 64


def random_textures(rng: np.random.Generator) -> np.ndarray:
    """(COUNT, SIZE, SIZE, 3) uint8."""
    return np.stack([_texture(index % 5, rng) for index in range(COUNT)])


def random_colour(rng: np.random.Generator, saturation: float, darkest: float = 0.3) -> np.ndarray:
    """RGB in [0, 1] of any hue, up to this saturation."""
    return np.array(colorsys.hsv_to_rgb(*rng.uniform((0, 0, darkest), (1, saturation, 1))))


def _texture(kind: int, rng: np.random.Generator) -> np.ndarray:
    def noise(rows: int, columns: int, smooth: bool) -> np.ndarray:
        method = cv2.INTER_CUBIC if smooth else cv2.INTER_NEAREST
        return cv2.resize(rng.random((rows, columns)), (SIZE, SIZE), interpolation=method)

    count = int(rng.choice([2, 4, 8]))
    y, x = np.indices((SIZE, SIZE)) * count // SIZE
    pattern = (
        0.7 * noise(2 * count, 2, False) + 0.3 * noise(SIZE, 4, True),
        (x + y) % 2,
        x % 2,
        noise(count + 2, count + 2, True),
        noise(SIZE // 2, SIZE // 2, False),
    )[kind]
    first = random_colour(rng, 0.55)
    second = first + rng.uniform(0.3, 1) * (random_colour(rng, 0.55) - first)
    image = first + pattern[..., None] * (second - first) + rng.normal(0, 0.02, (SIZE, SIZE, 1))
    return (255 * np.clip(image, 0, 1)).astype(np.uint8)
