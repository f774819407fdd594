"""The task's simulation: hundreds of balls among obstacles, stepped at once."""

from copy import replace
from dataclasses import dataclass, field

import numpy as np
from gymnasium.spaces import Box

from adapt.errors import check_choice, check_range
from adapt.rsr.simulation.observation import View, ViewConfig, moves
from adapt.rsr.simulation.problems import Problems
from adapt.rsr.simulation.rewards import REWARDS
from adapt.rsr.simulation.synthetic import STACKED_FRAMES, Situation


@dataclass
class SimulationConfig:
    """How the simulation is randomised, seen and rewarded.

    Attributes:
        reward: `progress`, or the `paper`'s equation 6.
        layouts: how many variations of the scene there are; 1 is the scene alone.
        blocked_share: the share of episodes drawn from those whose straight line is blocked.
        slip: the standard deviation of each move's error, as a share of its length. Half
            of its variance holds for a whole episode, as a worn wheel's or a rug's would.
        delay_steps: the most steps for which that error stays unknown to the policy, as it does
            under late commands and late frames. Each episode draws its own, from 0 up.
        changes: the chance in each step that an obstacle is put down or taken away, in the
            three layouts of four that have one that can be.
    """

    view: ViewConfig = field(default_factory=ViewConfig)
    reward: str = "progress"
    layouts: int = 1024
    blocked_share: float = 0.6
    slip: float = 0.15
    delay_steps: int = 5
    changes: float = 0.05

    def __post_init__(self) -> None:
        check_choice("simulation.reward", self.reward, REWARDS)
        check_range("simulation.layouts", self.layouts, 1, 100_000)
        check_range("simulation.blocked_share", self.blocked_share, 0, 1)
        check_range("simulation.slip", self.slip, 0, 1)
        check_range("simulation.delay_steps", self.delay_steps, 0, 50)
        check_range("simulation.changes", self.changes, 0, 1)


class Simulation:
    """`copies` independent episodes. Each ends on arrival, or is cut at the task's horizon.

    A collision undoes the move and does not end the episode: under a reward that is negative at
    every step, as the paper's is, an agent would otherwise learn to crash at once.

    Delay is modelled as the controller meets it. The policy is shown where the moves that are in
    flight should leave it, and `situation` is where they will: the two differ by the slip of
    those moves, which is found out only as each is made.

    Args:
        view: stands in for that of `config`.
    """

    def __init__(
        self,
        problems: Problems,
        config: SimulationConfig,
        copies: int,
        rng: np.random.Generator,
        view: View | None = None,
    ) -> None:
        self.problems, self.config, self.rng = problems, config, rng
        self.task, self.view = problems.space.task, view or config.view.build()
        self.steps = np.zeros(copies, int)
        self.blocked, self.touched = np.zeros((2, copies), bool)
        trails = np.zeros((copies, STACKED_FRAMES, self.task.dims))
        self.situation = Situation(
            problems.space, np.zeros(copies, int), trails, trails[:, 0].copy()
        )
        self._drift, self._delays = np.zeros((copies, self.task.dims)), np.zeros(copies, int)
        self._unknown = np.zeros((copies, config.delay_steps, self.task.dims))
        self.reset(np.arange(copies))

    def spaces(self) -> tuple[Box, Box]:
        """The observation space and the action space of one copy."""
        shape = self.view.observe(self.situation[np.arange(1)]).shape[1:]
        observations = Box(0, 255, shape, np.uint8) if len(shape) == 3 else Box(-1, 1, shape)
        return observations, Box(-1, 1, (self.task.dims,))

    def reset(self, copies: np.ndarray) -> None:
        """Start new episodes in the copies with these indices."""
        pool, now = self.problems, self.situation
        drawn = pool.draw(self.rng.random(len(copies)) < self.config.blocked_share, self.rng)
        now.layouts[copies], now.goals[copies] = pool.layouts[drawn], pool.goals[drawn]
        now.trails[copies] = pool.starts[drawn, None]
        self.steps[copies], self.touched[copies] = 0, False
        self.blocked[copies] = pool.blocked[drawn]
        self._drift[copies] = self.rng.normal(size=(len(copies), self.task.dims))
        self._delays[copies] = self.rng.integers(self.config.delay_steps + 1, size=len(copies))
        self._unknown[copies] = 0

    def observe(self, copies: np.ndarray | slice = slice(None)) -> np.ndarray:
        """What the policy sees in these copies, (N, ...)."""
        return self.view.observe(self._believed[copies])

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Move every copy. Gives the rewards, which copies arrived, and which ran out of time.

        `actions` is (copies, dims) in [-1, 1], and each result is (copies,).
        """
        before, space = self.situation, self.situation.space
        move = moves(self.view, self._believed, actions)
        spread = self.config.slip * np.linalg.norm(move, axis=-1, keepdims=True)
        error = spread * (self._drift + self.rng.normal(size=move.shape)) / np.sqrt(2)
        ends = space.clip(before.positions + move + error)
        collided = ~space.allows(before.positions, ends, before.layouts)
        ends[collided] = before.positions[collided]
        self.situation = replace(before, trails=np.hstack([ends[:, None], before.trails[:, :-1]]))
        error[collided] = 0
        recent = np.hstack([error[:, None], self._unknown])[:, :-1]
        self._unknown = recent * (np.arange(recent.shape[1]) < self._delays[:, None])[..., None]
        self.steps += 1
        self.touched |= collided
        arrived = self.situation.distances <= self.task.arrival_m
        rewards = REWARDS[self.config.reward](before, self.situation, collided)
        self._change_layouts()
        return rewards, arrived, ~arrived & (self.steps >= self.task.horizon)

    @property
    def _believed(self) -> Situation:
        now = self.situation
        return replace(now, trails=now.trails - self._unknown.sum(axis=1, keepdims=True))

    def _change_layouts(self) -> None:
        """Put an obstacle down or take it away, but never on the agent or on its goal."""
        now, twins = self.situation, self.problems.twins
        if twins is not None:
            due = np.flatnonzero(self.rng.random(len(now.goals)) < self.config.changes)
            others, places = twins[now.layouts[due]], np.stack([now.positions[due], now.goals[due]])
            clear = (now.space.clearance(places, others) >= 0).all(axis=0)
            now.layouts[due[clear]] = others[clear]
