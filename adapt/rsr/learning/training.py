"""Lines 5 to 11 of Algorithm 1: train a policy with PPO in the simulation of a scene."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np
from threadpoolctl import threadpool_limits

from adapt.errors import SimadaptError, check_choice, check_range
from adapt.progress import progress
from adapt.rsr.scene import Scene
from adapt.rsr.simulation import Problems, Simulation, SimulationConfig
from adapt.rsr.task import Task

if TYPE_CHECKING:
    from adapt.rsr.learning.networks import Actor
    from adapt.rsr.learning.policy import Policy

CURVE_COLUMNS = ("steps", "mean_return", "success", "blocked_success")


@dataclass
class PpoConfig:
    """Settings of PPO.

    Attributes:
        steps: simulation steps in all, rounded up to whole iterations.
        copies, rollout_steps: each iteration steps this many episodes this many times.
        decay: whether both learning rates fall linearly to zero.
        accelerator: `cpu`, `cuda`, or `auto` for a GPU where there is one.
    """

    steps: int = 1_200_000
    copies: int = 256
    rollout_steps: int = 32
    epochs: int = 3
    batch_size: int = 512
    policy_learning_rate: float = 1e-3
    value_learning_rate: float = 1e-3
    decay: bool = True
    discount: float = 0.98
    gae_lambda: float = 0.9
    clip: float = 0.2
    accelerator: str = "cpu"

    def __post_init__(self) -> None:
        for key in ("steps", "copies", "rollout_steps", "epochs"):
            check_range(f"ppo.{key}", getattr(self, key), 1)
        check_choice("ppo.accelerator", self.accelerator, ("cpu", "cuda", "auto"))
        check_range("ppo.batch_size", self.batch_size, 2, self.copies * self.rollout_steps)
        for key in (
            "policy_learning_rate",
            "value_learning_rate",
            "discount",
            "gae_lambda",
            "clip",
        ):
            check_range(f"ppo.{key}", getattr(self, key), 0, 1)


def train_policy(
    scene: Scene, task: Task, simulation: SimulationConfig, config: PpoConfig, seed: int
) -> Policy:
    """A policy for variations of `scene`, with its learning curve.

    Args:
        simulation: how the scene is varied, seen and rewarded.
        seed: fixes the layouts, the initial weights and the exploration.
    """
    from adapt.rsr.learning.policy import Policy

    rng = np.random.default_rng(seed)
    problems = Problems.around(scene, task, simulation.layouts, rng)
    # A second thread does not speed the perceptron up, and would change its sums.
    with threadpool_limits(1 if simulation.view.kind == "polar" else None):
        actor, curve = run_ppo(Simulation(problems, simulation, config.copies, rng), config, seed)
    return Policy(task, scene, simulation.view, actor, curve)


def run_ppo(
    simulation: Simulation,
    config: PpoConfig,
    seed: int,
    start: Actor | None = None,
    watch: Callable[[Actor, float], object] = lambda *_: None,
) -> tuple[Actor, np.ndarray]:
    """The actor, and a row of `CURVE_COLUMNS` for each iteration.

    Args:
        start: the actor whose weights it begins with, in place of random ones.
        watch: is shown the actor, and the share of the training that is done, before the first
            iteration and after each.
    """
    import torch
    from stable_baselines3.common.callbacks import BaseCallback
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.vec_env import VecNormalize

    from adapt.rsr.learning.ppo import ActorCritic, TwoRatePPO
    from adapt.rsr.learning.vec_env import BatchedEnv

    if config.accelerator == "cuda" and not torch.cuda.is_available():
        raise SimadaptError("ppo.accelerator is cuda, and torch finds no GPU")
    env = BatchedEnv(simulation)
    iteration_steps = config.copies * config.rollout_steps
    iterations = math.ceil(config.steps / iteration_steps)
    curve: list[tuple[float, ...]] = []

    class Recorder(BaseCallback):
        def _on_step(self) -> bool:
            return True

        def _on_rollout_start(self) -> None:
            watch(actor, len(curve) / iterations)

        def _on_rollout_end(self) -> None:
            curve.append((ppo.num_timesteps, *_summary(env.episodes)))
            env.episodes.clear()
            bar.set_postfix_str(f"success {curve[-1][2]:.0%}", refresh=False)
            bar.update()

    with (
        torch.random.fork_rng(devices=[]),
        progress(None, "Training the policy", iterations) as bar,
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "You have specified a mini-batch size")
        ppo = TwoRatePPO(
            ActorCritic,  # type: ignore[arg-type]
            VecNormalize(env, norm_obs=False, gamma=config.discount),
            # The schedule is read after each rollout, and the last one should still count.
            learning_rate=(lambda left: left + 1 / iterations) if config.decay else 1.0,
            n_steps=config.rollout_steps,
            batch_size=config.batch_size,
            n_epochs=config.epochs,
            gamma=config.discount,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip,
            policy_kwargs={"rates": [config.policy_learning_rate, config.value_learning_rate]},
            seed=seed,
            device=config.accelerator,
        )
        ppo.set_logger(Logger(None, []))
        actor = cast(ActorCritic, ppo.policy).actor
        if start:
            actor.load_state_dict(start.state_dict())
        ppo.learn(iterations * iteration_steps, Recorder())
    watch(actor, 1.0)
    return actor.cpu(), np.array(curve)


def _summary(episodes: list[tuple[float, bool, bool]]) -> list[float]:
    returns, succeeded, blocked = np.array(episodes).reshape(-1, 3).T
    return [v.mean() if len(v) else np.nan for v in (returns, succeeded, succeeded[blocked > 0])]
