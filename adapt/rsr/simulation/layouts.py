"""Variations of one scene: its obstacles moved and reshaped, and others invented."""

import cv2
import numpy as np

from adapt.rsr.scene import Scene
from adapt.rsr.task import Task

_CIRCLE = np.exp(2j * np.pi * np.arange(16) / 16) / 2
_SQUARE = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2
_CORNER = np.array([-2 - 2j, 2 - 2j, 2 - 1j, -1 - 1j, -1 + 2j, -2 + 2j]) / 4

Prism = tuple[np.ndarray, float]
"""An outline about its own centre, as x + iy in metres, and a height."""


def random_layouts(scene: Scene, task: Task, count: int, rng: np.random.Generator) -> np.ndarray:
    """Height maps (count, rows, columns), of which the first is the scene itself.

    Of every eight, one adds to the scene as it stands. One is a thicket of posts, which teaches
    narrow passages. Three hold one to five obstacles, seen or invented, placed anew, and each of
    those has a twin with one obstacle more.
    """
    seen = _outlines(scene)
    layouts = np.zeros((count, *scene.grid.shape), np.float32)
    layouts[::8] = scene.blocked
    for index in range(1, count):
        if index % 8 == 0:
            prisms = [_invented(task, rng) for _ in range(rng.integers(3))]
        elif index % 8 == 1:
            prisms = [_post(task, rng) for _ in range(rng.integers(8, task.most_posts))]
        elif index % 2:
            layouts[index], prisms = layouts[index - 1], [_invented(task, rng)]
        else:
            prisms = [
                _varied(seen, rng) if seen and rng.random() < 0.4 else _invented(task, rng)
                for _ in range(rng.integers(1, 6))
            ]
        for outline, height in prisms:
            center = complex(*rng.uniform(0, scene.grid.shape[::-1]))
            corners = center + outline * np.exp(2j * np.pi * rng.random()) / scene.grid.cell_m
            pixels = np.column_stack([corners.real, corners.imag]).astype(np.int32)
            footprint = cv2.fillPoly(np.zeros_like(layouts[index]), [pixels], height)
            np.maximum(layouts[index], footprint, out=layouts[index])
    return layouts


def twin_layouts(count: int) -> np.ndarray:
    """For each of `random_layouts`, its twin, or itself if it has none."""
    index = np.arange(count)
    return np.where((index % 8 > 1) & (index ^ 1 < count), index ^ 1, index)


def _outlines(scene: Scene) -> list[Prism]:
    prisms = []
    for obstacle in scene.obstacles:
        footprint = np.zeros(scene.grid.shape, np.uint8)
        footprint[obstacle.cells] = 1
        (contour,), _ = cv2.findContours(footprint, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        corners = contour[:, 0] @ [1, 1j] * scene.grid.cell_m
        prisms.append((corners - corners.mean(), obstacle.height_m))
    return prisms


def _varied(seen: list[Prism], rng: np.random.Generator) -> Prism:
    outline, height = seen[rng.integers(len(seen))]
    x, y, z = rng.uniform(0.7, 1.2, 3)
    return outline.real * x + 1j * outline.imag * y, height * z


def _invented(task: Task, rng: np.random.Generator) -> Prism:
    outline = (_CIRCLE, _SQUARE, _SQUARE, _CORNER)[rng.integers(4)]
    low, high = task.obstacle_size_m
    length = rng.uniform(low, high)
    width = rng.uniform(low, max(low, 0.7 * length))
    return outline.real * length + 1j * outline.imag * width, _height(task, rng)


def _post(task: Task, rng: np.random.Generator) -> Prism:
    width = task.obstacle_size_m[0] * rng.uniform(0.3, 1.2)
    return _CIRCLE * width, _height(task, rng)


def _height(task: Task, rng: np.random.Generator) -> float:
    low, high = task.obstacle_height_m
    return rng.uniform(low, high)
