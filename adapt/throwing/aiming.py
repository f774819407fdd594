"""Aim with a model of where throws land: tabulate the safe throws, and read the table backwards."""

from collections.abc import Callable
from copy import replace

import numpy as np

from adapt.throwing.policy import Policy, kinematic_landings
from adapt.throwing.safety import kinematic_faults
from adapt.throwing.targets import Box, Field

_COLUMNS, _LEVELS = 97, 9


class AimTable:
    """The start policy's throws on a grid over the whole region, as rows in a fixed order."""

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

    def offsets(self, landed: np.ndarray) -> Field:
        """What to add to a target's x before the start policy's DNN2, so that the throw hits it."""
        aims = self.aims_for(landed, self.aims)
        offsets = aims[:, 0] + self.start.field("offset", aims) - self.aims[:, 0]
        return Field(self.box, offsets.reshape(_COLUMNS, _LEVELS))


def trimmed(policy: Policy, box: Box, wanted: Callable[[np.ndarray], np.ndarray]) -> Policy:
    """`policy` with the offsets that make it throw exactly as far as the `wanted` latent vectors.

    They take up what DNN2 is too small to fit, such as the kink where the ball clears the lip.
    """
    targets = box.grid(_COLUMNS, _LEVELS).reshape(-1, 2)

    def distance(latents: np.ndarray) -> np.ndarray:
        return kinematic_landings(policy.codec, latents, targets[:, 1])

    goal, first = distance(wanted(targets)), distance(policy.latents(targets))
    slope = ((distance(policy.latents(targets + np.array([1e-4, 0]))) - first) / 1e-4).clip(0.3)
    offsets = np.nan_to_num((goal - first) / slope)
    offsets += np.nan_to_num(
        (goal - distance(policy.latents(targets + np.outer(offsets, [1, 0])))) / slope
    )
    return replace(policy, fields={"offset": Field(box, offsets.reshape(_COLUMNS, _LEVELS))})
