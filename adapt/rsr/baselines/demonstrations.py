"""Frames with the expert's directions. A frame is rendered once, for all that learn from it."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from adapt.rsr.baselines.training_worlds import TrainingWorld, target_number
from adapt.rsr.planning import FreeSpace, Planner, waypoint
from adapt.rsr.worlds.episode import Episode

FRAMES_A_LAYOUT = 4
_LABELS_A_LAYOUT = 128
_FIRST_REAL_LAYOUT = 1_000_000
_CANDIDATES, _ROUTE_NODES = 4, 12


@dataclass(frozen=True, eq=False)
class Demonstrations:
    """Frame `n` shows layout `n // FRAMES_A_LAYOUT`, with the agent at one of its first positions.

    Attributes:
        images: for each sense, (frames, resolution, resolution, 3).
        targets, goals: for each layout, the number of its target, and the goal.
        positions, directions: for each layout, the expert's directions.
    """

    images: dict[str, np.ndarray]
    targets: np.ndarray
    goals: np.ndarray
    positions: np.ndarray
    directions: np.ndarray


def training_layout(place: TrainingWorld, index: int) -> Episode:
    """The same for every look but `real`: fine-tuning meets layouts that are new to it."""
    return place.world.episode(index + _FIRST_REAL_LAYOUT * (place.look == "real"), "training")


def collect_demonstrations(
    place: TrainingWorld, senses: Collection[str], frames: int
) -> Demonstrations:
    """Render this many `frames`, keep each of `senses` of them, and ask the expert."""
    world, canvas = place.world, place.canvas
    shape = (frames, canvas.resolution, canvas.resolution, 3)
    images, labels = {sense: np.empty(shape, np.uint8) for sense in senses}, []
    for layout in range(math.ceil(frames / FRAMES_A_LAYOUT)):
        episode, rng = training_layout(place, layout), world.rng(5, layout)
        positions, directions = expert_directions(episode, _LABELS_A_LAYOUT, rng)
        labels.append((target_number(world, episode), episode.goal, positions, directions))
        numbers = range(frames)[layout * FRAMES_A_LAYOUT :][:FRAMES_A_LAYOUT]
        for number, position in zip(numbers, positions, strict=False):
            frame = place.frame(episode, position, rng)
            for sense, stack in images.items():
                stack[number] = canvas.image(sense, frame, world.calibration)
    return Demonstrations(images, *map(np.array, zip(*labels, strict=True)))


def expert_directions(
    episode: Episode, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Positions (count, dims) that are clear of obstacles, and the unit direction from each.

    The first is the episode's start. The others favour blocked lines and narrow room, where
    there is most to learn; they reach into the expert's margin, so that a network can recover.
    """
    task, goal = episode.task, episode.goal
    # A learner misjudges, so the expert keeps more room than a robot that follows it would need.
    space = FreeSpace(task, task.grid, episode.heights, task.agent_radius_m + 2 * task.margin_m)
    bare = FreeSpace(task, task.grid, episode.heights, task.agent_radius_m)
    points = rng.uniform(bare.low, bare.high, (_CANDIDATES * count, task.dims))
    points[:count] = bare.clip(goal + rng.normal(0, task.view_m / 3, (count, task.dims)))
    points = np.vstack([episode.start, points[bare.clearance(points) > 0]])

    room = space.clearance(np.vstack([points, goal]))
    wanted = 0.7 * np.minimum(room[:-1], min(room[-1], task.step_m))
    in_sight = space.clearance_along(points, goal) >= np.maximum(wanted, min(room[-1], 0) - 1e-3)
    routes, joined = Planner(space, goal).routes(points)
    weights = (joined | in_sight) * (1 + 2 * ~in_sight) * (1 + (room[:-1] < 2 * task.step_m)) + 1e-9
    chosen = np.append(0, rng.choice(len(points), count - 1, p=weights / weights.sum()))

    points = points[chosen]
    ahead = waypoint(space, points, routes[chosen, :_ROUTE_NODES], task.view_m / 2)
    offsets = np.where((in_sight | ~joined)[chosen, None], goal, ahead) - points
    return points, offsets / (np.linalg.norm(offsets, axis=-1, keepdims=True) + 1e-9)
