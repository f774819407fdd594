"""`Aiming` for a whole arm. To the methods that model the world, a throw's parameters are its
*aim*: the goal, less its height, for which the start policy would make it."""

from collections.abc import Callable
from copy import replace
from typing import TYPE_CHECKING

import numpy as np

from adapt.learning.boxes import Box, Field
from adapt.skills.interfaces import Batch, Predict
from adapt.skills.skill import Skill
from adapt.throwing.whole_arm.learning.belief import CAUSES, GRID, WholeArmBelief, effects

if TYPE_CHECKING:
    from adapt.throwing.whole_arm.learning.policy import WholeArmPolicy

_MARGIN_M = 0.4


class WholeArmAiming:
    """See `Aiming` for each method.

    The latent vector of a trial that is done is followed by its context: the throw as executed.
    """

    def __init__(self, start: WholeArmPolicy) -> None:
        self.start, self.targets, goals = start, start.workspace.targets, start.goals
        self.scale = np.full(3, max(goals.size.max() / 2, 0.25))
        self._bounds = Box(goals.low[:2] - _MARGIN_M, goals.high[:2] + _MARGIN_M)
        physics = {name: (0.0, deviation) for name, deviation in CAUSES.items()}
        corners = (self._bounds.low, self._bounds.high)
        self.skill = Skill((goals.low, goals.high), corners, self._simulate, physics)

    def nominal(self, goals: np.ndarray) -> np.ndarray:
        return goals[:, :2]

    def solve(self, predict: Predict, goals: np.ndarray) -> np.ndarray:
        aims = self.nominal(goals)
        for _ in range(8):  # a landing moves about as far as its aim does
            aims = self._bounds.clip(aims + np.nan_to_num(goals - predict(aims, goals))[:, :2])
        return aims

    def batch(self, goals: np.ndarray, parameters: np.ndarray) -> Batch:
        return Batch(goals, self.start.latents(np.hstack([parameters, goals[:, 2:]])))

    def observed(self, batch: Batch, outcomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        aims = batch.latents[:, :3] - self.start.shifts(batch.goals)
        return self.targets.goals_of(aims)[:, :2], outcomes

    def policy(self, parameters: Callable[[np.ndarray], np.ndarray]) -> WholeArmPolicy:
        goals = self.start.goals.grid(*GRID).reshape(-1, 3)
        shifts = self.batch(goals, parameters(goals)).latents[:, :3] - self.targets.points(goals)
        fields = {
            f"shift_{axis}": Field(self.start.goals, values.reshape(GRID))
            for axis, values in zip("xy", shifts.T, strict=False)
        }
        return replace(self.start, fields=fields)

    def infer(self, batch: Batch, outcomes: np.ndarray, steps: int) -> WholeArmBelief:
        return WholeArmBelief(self.start, batch, outcomes, steps)

    def _simulate(
        self, parameters: np.ndarray, goals: np.ndarray, physics: dict[str, float]
    ) -> np.ndarray:
        """The aim, plus how far `physics` moves the landing."""
        aims = np.hstack([parameters, goals[:, 2:]])
        if not any(physics.values()):
            return aims
        points, workspace = self.targets.points(aims), self.start.workspace
        moves = effects(*workspace.launches(workspace.drafts(points)), points[:, 2], self.start)
        points[:, :2] += moves @ [physics[name] / size for name, size in CAUSES.items()]
        return self.targets.goals_of(points)
