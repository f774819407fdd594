"""Frames with the teacher's advice. A frame is rendered once, for all that learn from it."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from adapt.rsr.baselines.teacher import advice
from adapt.rsr.baselines.training_worlds import Studio, target_number
from adapt.rsr.worlds.episode import Episode

FRAMES_A_LAYOUT = 4
_ADVICE_A_LAYOUT = 128
_FIRST_REAL_LAYOUT = 1_000_000


@dataclass(frozen=True, eq=False)
class Lessons:
    """Frame `n` shows layout `n // FRAMES_A_LAYOUT`, with the agent at one of its first positions.

    Attributes:
        images: for each sense, (frames, resolution, resolution, 3).
        targets, goals: for each layout, the number of its target, and the goal.
        positions, directions: for each layout, the teacher's advice.
    """

    images: dict[str, np.ndarray]
    targets: np.ndarray
    goals: np.ndarray
    positions: np.ndarray
    directions: np.ndarray


def training_layout(studio: Studio, index: int) -> Episode:
    """The same for every look but `real`: fine-tuning meets layouts that are new to it."""
    return studio.world.episode(index + _FIRST_REAL_LAYOUT * (studio.look == "real"), "training")


def prepare_lessons(studio: Studio, senses: Collection[str], frames: int) -> Lessons:
    world, canvas = studio.world, studio.canvas
    shape = (frames, canvas.resolution, canvas.resolution, 3)
    images, labels = {sense: np.empty(shape, np.uint8) for sense in senses}, []
    for layout in range(math.ceil(frames / FRAMES_A_LAYOUT)):
        episode, rng = training_layout(studio, layout), world.rng(5, layout)
        positions, directions = advice(episode, _ADVICE_A_LAYOUT, rng)
        labels.append((target_number(world, episode), episode.goal, positions, directions))
        numbers = range(frames)[layout * FRAMES_A_LAYOUT :][:FRAMES_A_LAYOUT]
        for number, position in zip(numbers, positions, strict=False):
            frame = studio.frame(episode, position, rng)
            for sense, stack in images.items():
                stack[number] = canvas.image(sense, frame, world.calibration)
    return Lessons(images, *map(np.array, zip(*labels, strict=True)))
