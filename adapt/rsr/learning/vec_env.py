"""The batched simulation as Stable-Baselines3 sees it, with no loop over copies."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from adapt.rsr.simulation import Simulation


class BatchedEnv(VecEnv):
    """Resets each copy as it ends, and keeps a record of every finished episode.

    Attributes:
        episodes: for each, its return, whether it succeeded, and whether it was blocked.
    """

    render_mode = None

    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation
        self.episodes: list[tuple[float, bool, bool]] = []
        self._returns = np.zeros(len(simulation.steps))
        super().__init__(len(simulation.steps), *simulation.spaces())

    def reset(self) -> np.ndarray:
        copies = np.arange(self.num_envs)
        self.simulation.reset(copies)
        # If all ran out of time at once, the learning curve would show only successes until then.
        self.simulation.steps[:] = copies * self.simulation.task.horizon // self.num_envs
        self._returns[:] = 0
        return self.simulation.observe()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        simulation = self.simulation
        rewards, arrived, cut = simulation.step(self._actions)
        self._returns += rewards
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        ended = np.flatnonzero(arrived | cut)
        if len(ended):
            last_views = simulation.observe(ended)
            for copy, view in zip(ended, last_views, strict=True):
                # With these, PPO bootstraps an episode that was cut from where it stood.
                infos[copy] = {"terminal_observation": view, "TimeLimit.truncated": cut[copy]}
                succeeded = arrived[copy] and not simulation.touched[copy]
                self.episodes.append((self._returns[copy], succeeded, simulation.blocked[copy]))
            self._returns[ended] = 0
            simulation.reset(ended)
        return simulation.observe(), rewards.astype(np.float32), arrived | cut, infos

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list:
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
