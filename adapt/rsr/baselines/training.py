"""Train the image methods. Each method and seed is a job that is kept once it is done."""

import contextlib
import functools
import io
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from adapt.cores import available_cores
from adapt.progress import progress
from adapt.rsr.baselines.canvas import Canvas
from adapt.rsr.baselines.config import RECIPES, SHARES, CompareConfig
from adapt.rsr.baselines.demonstrations import Demonstrations, collect_demonstrations
from adapt.rsr.baselines.keypoints import KeypointNetwork
from adapt.rsr.baselines.reinforcement import observation, reinforce
from adapt.rsr.baselines.training_worlds import TrainingWorld
from adapt.rsr.cache import cached_stage
from adapt.rsr.learning.networks import Actor
from adapt.rsr.simulation import STACKED_FRAMES
from adapt.rsr.worlds.world import World
from adapt.storage import load_stored, save_stored

Network = KeypointNetwork | Actor


def training_world(config: CompareConfig, seed: int, look: str) -> TrainingWorld:
    """The test world of `seed`, in one of the looks of `TrainingWorld`."""
    canvas = Canvas(config.task, config.learner.resolution)
    return TrainingWorld(World(config.task, config.world, seed), look, canvas)


def training_settings(config: CompareConfig, seed: int, method: str) -> list:
    """All that a method's networks depend on."""
    ppo = [config.ppo, config.simulation] if config.learner.kind == "ppo" else []
    return [method, seed, config.task, config.world, config.learner, *ppo]


def train_all(
    config: CompareConfig, methods: Sequence[str], seeds: Sequence[int]
) -> dict[tuple[str, int], list[Network]]:
    """The networks of each method and seed, at each of `SHARES`. A core takes a look at a time."""
    needed = [m for m in RECIPES if m in methods or any(RECIPES[n].after == m for n in methods)]
    # What starts from another's network comes last, so that it seldom has to wait for it.
    looks = dict.fromkeys(
        RECIPES[m].look for m in sorted(needed, key=lambda m: bool(RECIPES[m].after))
    )
    jobs = [(s, [m for m in needed if RECIPES[m].look == look]) for look in looks for s in seeds]
    pool = Parallel(max(1, min(available_cores(), len(jobs))), return_as="generator_unordered")
    networks = {}
    with progress(None, "Training the image methods", len(needed) * len(seeds)) as bar:
        for trained in pool(delayed(_job)(config, *job) for job in jobs):
            networks.update(trained)
            bar.update(len(trained))
    return networks


def _job(
    config: CompareConfig, seed: int, methods: list[str]
) -> dict[tuple[str, int], list[Network]]:
    """Methods that share a look, and so its frames."""
    place = training_world(config, seed, RECIPES[methods[0]].look)
    senses = {RECIPES[method].sense for method in methods}
    demos = functools.cache(lambda: collect_demonstrations(place, senses, config.learner.frames))
    # One thread gives the same sums whatever the number of cores. Only the caller draws a bar.
    with threadpool_limits(1), contextlib.redirect_stderr(io.StringIO()):
        return {(method, seed): _trained(config, place, method, demos) for method in methods}


def _trained(
    config: CompareConfig, place: TrainingWorld, method: str, demos: Callable[[], Demonstrations]
) -> list[Network]:
    recipe, seed = RECIPES[method], place.world.seed

    def build(folder: Path) -> None:
        from adapt.rsr.baselines.imitation import imitate  # Lightning is slow to import

        if config.learner.kind == "imitation":
            demos()  # meanwhile, another core may finish the network to start from
        network = _untrained(config, place)
        if recipe.after:
            network = _job(config, seed, [recipe.after])[recipe.after, seed][-1]
        if isinstance(network, Actor):
            checkpoints = reinforce(network, place, recipe.sense, config)
        else:
            checkpoints = imitate(network, demos(), recipe.sense, config.learner, seed)
        arrays = {
            name: torch.stack([w[name] for w in checkpoints]).numpy() for name in checkpoints[0]
        }
        save_stored(folder, "networks", 1, {}, arrays)

    def load(folder: Path) -> list[Network]:
        _, arrays = load_stored(folder, "networks", 1)
        networks = [_untrained(config, place).eval() for _ in SHARES]
        for index, network in enumerate(networks):
            network.load_state_dict({name: torch.tensor(a[index]) for name, a in arrays.items()})
        return networks

    return cached_stage("baselines", training_settings(config, seed, method), build, load)


def _untrained(config: CompareConfig, place: TrainingWorld) -> Network:
    """Every method of a seed starts from the same weights."""
    size, targets = config.learner.resolution, len(place.world.targets)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(place.world.seed)
        if config.learner.kind == "imitation":
            return KeypointNetwork(place.canvas, targets)
        blank = [np.zeros((size, size, 3), np.uint8)] * STACKED_FRAMES
        return Actor(observation(blank, 0, targets).shape, config.task.dims)
