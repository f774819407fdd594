"""The paper's learner: PPO on its own network, from stacked images and a reward alone."""

import functools
from collections.abc import Sequence
from copy import replace
from typing import ClassVar

import numpy as np

from adapt.rsr.baselines.checkpoints import Checkpoints
from adapt.rsr.baselines.config import CompareConfig
from adapt.rsr.baselines.demonstrations import expert_directions, training_layout
from adapt.rsr.baselines.training_worlds import TrainingWorld, target_number
from adapt.rsr.learning.networks import Actor
from adapt.rsr.learning.training import run_ppo
from adapt.rsr.planning import FreeSpace
from adapt.rsr.simulation import STACKED_FRAMES, Problems, Simulation, Situation
from adapt.rsr.worlds.episode import Episode

_STARTS_A_LAYOUT = 64


def observation(images: Sequence[np.ndarray], target: int, targets: int) -> np.ndarray:
    """The images, newest first, as channels. Where there is a choice, planes name the target."""
    named = np.eye(targets, dtype=np.uint8)[target, : targets * (targets > 1)]
    planes = np.broadcast_to(255 * named, (*images[0].shape[:2], len(named)))
    return np.dstack([*images, planes]).transpose(2, 0, 1)


def reinforce(actor: Actor, place: TrainingWorld, sense: str, config: CompareConfig) -> Checkpoints:
    """Train on from the weights of `actor`, and give those at each of `SHARES`."""
    rng, checkpoints = place.world.rng(6), Checkpoints()
    episodes = [training_layout(place, index) for index in range(config.simulation.layouts)]
    view = _Pictures(place, sense, episodes, config.ppo.copies, rng)
    # These learners see rendered frames of where the robot is, and predict nothing.
    prompt = replace(config.simulation, delay_steps=0)
    simulation = Simulation(_problems(episodes, rng), prompt, config.ppo.copies, rng, view)
    ppo = replace(config.ppo, steps=config.learner.frames)
    run_ppo(simulation, ppo, place.world.seed, actor, checkpoints.keep)
    return checkpoints


def _problems(episodes: list[Episode], rng: np.random.Generator) -> Problems:
    # Nothing tells a deployed image policy that it has arrived, so it must learn to stay.
    task = replace(episodes[0].task, arrival_m=1e-3)
    heights = np.stack([episode.heights for episode in episodes])
    space = FreeSpace(task, task.grid, heights, task.agent_radius_m + task.margin_m)
    layouts = np.repeat(np.arange(len(episodes)), _STARTS_A_LAYOUT)
    starts = np.vstack(
        [expert_directions(episode, _STARTS_A_LAYOUT, rng)[0] for episode in episodes]
    )
    goals = np.stack([episode.goal for episode in episodes])[layouts]
    return Problems(
        space, layouts, starts, goals, space.clearance_along(starts, goals, layouts) < 0
    )


class _Pictures:
    """A `View` that poses the training world's robot where each ball is."""

    slows_near_goal: ClassVar[bool] = False

    def __init__(
        self,
        place: TrainingWorld,
        sense: str,
        episodes: list[Episode],
        copies: int,
        rng: np.random.Generator,
    ) -> None:
        self._world, self._episodes = place.world, episodes

        @functools.lru_cache(maxsize=2 * STACKED_FRAMES * copies)
        def image(layout: int, *position: float) -> np.ndarray:
            frame = place.frame(episodes[layout], np.array(position), rng)
            return place.canvas.image(sense, frame, place.world.calibration)

        self._image = image

    def observe(self, situation: Situation) -> np.ndarray:
        return np.stack(
            [
                observation(
                    [self._image(layout, *position) for position in trail],
                    target_number(self._world, self._episodes[layout]),
                    len(self._world.targets),
                )
                for layout, trail in zip(situation.layouts, situation.trails, strict=True)
            ]
        )

    def axes(self, situation: Situation) -> np.ndarray:
        return np.ones(len(situation.goals), complex)
