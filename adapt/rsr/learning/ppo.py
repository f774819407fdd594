"""Stable-Baselines3's PPO on this package's networks, with a learning rate for each."""

from typing import Any

import torch
from gymnasium.spaces import Box
from stable_baselines3 import PPO
from stable_baselines3.common.policies import BasePolicy

from adapt.rsr.learning.networks import Actor, Network


class ActorCritic(BasePolicy):
    """The paper's separate policy (theta) and value function (phi)."""

    def __init__(
        self, observation_space: Box, action_space: Box, schedule: Any, use_sde: bool, rates: list
    ) -> None:
        super().__init__(observation_space, action_space)
        self.actor = Actor(observation_space.shape, action_space.shape[0])
        self.critic = Network(observation_space.shape, 1)
        groups = [
            {"params": network.parameters(), "initial_lr": rate}
            for network, rate in zip((self.actor, self.critic), rates, strict=True)
        ]
        self.optimizer = torch.optim.Adam(groups, eps=1e-5, fused=True)

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, ...]:
        gaussian = self.actor(observations)
        actions = gaussian.sample()
        return actions, self.critic(observations), gaussian.log_prob(actions).sum(-1)

    def evaluate_actions(
        self, observations: torch.Tensor, actions: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        gaussian = self.actor(observations)
        log_probability, entropy = gaussian.log_prob(actions).sum(-1), gaussian.entropy().sum(-1)
        return self.critic(observations), log_probability, entropy

    def predict_values(self, observations: torch.Tensor) -> torch.Tensor:
        return self.critic(observations)

    def _predict(self, observation: Any, deterministic: bool = False) -> torch.Tensor:
        gaussian = self.actor(observation)
        return gaussian.mean if deterministic else gaussian.sample()


class TwoRatePPO(PPO):
    """PPO whose `learning_rate` is a factor on the two rates of `ActorCritic`."""

    def _update_learning_rate(self, optimizers: Any) -> None:
        for group in optimizers.param_groups:
            group["lr"] = group["initial_lr"] * self.lr_schedule(self._current_progress_remaining)
