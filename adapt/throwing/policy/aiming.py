"""Aim with a model of where throws land: tabulate the safe throws, and read the table backwards.

To the methods that model the world, a throw has one parameter, its *aim*: the x for which the start
policy would make it at the target's height.
"""

import functools
from collections.abc import Callable
from copy import replace
from typing import TYPE_CHECKING

import numpy as np

from adapt.learning.boxes import Box, Field
from adapt.skills.interfaces import Batch, Predict
from adapt.skills.skill import Skill
from adapt.throwing.ballistics import fly
from adapt.throwing.policy.landing_model import LandingBelief, LandingModel
from adapt.throwing.policy.landings import kinematic_landings
from adapt.throwing.safety import kinematic_faults

if TYPE_CHECKING:
    from adapt.throwing.policy.policy import Policy

_COLUMNS, _LEVELS = 97, 9
_PHYSICS = {
    "release_speed_share": (1.0, 0.06),
    "release_angle_rad": (0.0, 0.08),
    "release_x_m": (0.0, 0.03),
    "release_z_m": (0.0, 0.03),
    "release_delay_s": (0.0, 0.03),
    "drag_per_m": (0.0, 0.02),
}


class AimTable:
    """The start policy's throws on a grid over the whole region, as rows in a fixed order.

    It is throwing's `Aiming`, which describes the methods that have no docstring here.
    """

    def __init__(self, start: Policy) -> None:
        self.start = start
        region, targets = start.workspace.region, start.workspace.planar_targets
        self.box = Box(
            *np.array([[region.low[0], targets.low[1]], [region.high[0], targets.high[1]]])
        )
        self.grid = self.box.grid(_COLUMNS, _LEVELS)
        self.aims = self.grid.reshape(-1, 2)
        self.latents = start.latents(self.aims)
        self._kinematic = kinematic_landings(start.codec, self.latents, self.aims[:, 1])
        self.safe = np.array(
            [fault is None for fault in kinematic_faults(start.decode(self.latents))]
        )
        self.scale = np.full(2, region.size[0] / 2)
        bounds = (self.box.low[:1], self.box.high[:1])
        self.skill = Skill((targets.low, targets.high), bounds, self._simulate, _PHYSICS)

    def nominal(self, goals: np.ndarray) -> np.ndarray:
        return self.aims_for(self.aims[:, 0], goals)[:, :1]

    def solve(self, predict: Predict, goals: np.ndarray) -> np.ndarray:
        return self.aims_for(predict(self.aims[:, :1], self.aims)[:, 0], goals)[:, :1]

    def batch(self, goals: np.ndarray, parameters: np.ndarray) -> Batch:
        return Batch(goals, self.start.latents(self._safe_aims(parameters, goals)))

    def observed(self, batch: Batch, outcomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        aims = self.aims_of(batch.latents, batch.goals[:, 1])
        return aims[:, :1], self.start.reached(batch, outcomes)

    def policy(self, parameters: Callable[[np.ndarray], np.ndarray]) -> Policy:
        """The start policy, with a table of what to add to a target's x before its DNN2."""
        aims = self._safe_aims(parameters(self.aims), self.aims)
        offsets = aims[:, 0] + self.start.field("offset", aims) - self.aims[:, 0]
        table = Field(self.box, offsets.reshape(_COLUMNS, _LEVELS))
        return replace(self.start, fields={"offset": table})

    def infer(self, batch: Batch, outcomes: np.ndarray, steps: int) -> LandingBelief:
        return LandingBelief(self._landing_model, batch, outcomes, steps)

    def aims_for(self, landed: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The aims (N, 2) that hit `targets`, if the rows land at the x of `landed`.

        Where no safe throw does, the nearest one is taken.
        """
        landed = np.where(self.safe, landed, np.nan).reshape(_COLUMNS, _LEVELS)
        place = (self.box.normalise(targets)[:, 1] + 1) / 2 * (_LEVELS - 1)
        x = np.zeros(len(targets))
        for level, row in enumerate(landed.T):
            known = np.isfinite(row)
            share = (1 - np.abs(place.clip(0, _LEVELS - 1) - level)).clip(0)
            rising = np.maximum.accumulate(row[known])
            x += share * np.interp(targets[:, 0], rising, self.grid[known, level, 0])
        return np.column_stack([x, targets[:, 1]])

    def aims_of(self, latents: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """The aims at `heights` for which the start policy throws as far as `latents` do."""
        x = kinematic_landings(self.start.codec, latents, heights)
        return self.aims_for(self._kinematic, np.column_stack([x, heights]))

    @functools.cached_property
    def _landing_model(self) -> LandingModel:
        return LandingModel(self)

    def _safe_aims(self, parameters: np.ndarray, goals: np.ndarray) -> np.ndarray:
        return self.aims_for(self.aims[:, 0], np.hstack([parameters, goals[:, 1:]]))

    def _simulate(
        self, parameters: np.ndarray, goals: np.ndarray, physics: dict[str, float]
    ) -> np.ndarray:
        """The aim, plus how far `physics` moves the landing. So a start policy that was adapted
        elsewhere is taken at its word."""
        aims = np.hstack([parameters, goals[:, 1:]])
        stated = {name: value for name, (value, _) in _PHYSICS.items()}
        if physics == stated:
            return aims
        motions = self.start.decode(self.start.latents(aims))

        def landed(physics: dict[str, float]) -> np.ndarray:
            released = motions.release_time[:, None] + physics["release_delay_s"]
            position, velocity = (state[:, 0, ::2] for state in motions.ball(released))
            cos, sin = np.cos(physics["release_angle_rad"]), np.sin(physics["release_angle_rad"])
            velocity = physics["release_speed_share"] * velocity @ [[cos, sin], [-sin, cos]]
            position = position + np.array([physics["release_x_m"], physics["release_z_m"]])
            return fly(position, velocity, aims[:, 1], max(physics["drag_per_m"], 0))

        return aims + landed(physics) - landed(stated)
