"""How methods throw: in one plane, within the arm's limits.

A method works in the plane of the throw, where targets and landings are (x, z). The loop here turns
that plane, slows throws that break a limit, and learns what the turning does. A method of a user's
own is written with `Procedure`, `Steps` and `Throws`.
"""

from collections.abc import Callable
from copy import replace

import numpy as np

from adapt.errors import SimadaptError
from adapt.methods import Method, MethodFactory, Procedure, Steps
from adapt.skills.interfaces import Batch
from adapt.throwing.motion import Motions
from adapt.throwing.policy import Policy, kinematic_landings
from adapt.throwing.policy.landing_model import LandingBelief
from adapt.throwing.policy.turning import turning_fields
from adapt.throwing.readings import POSITION, SIZE, VELOCITY
from adapt.throwing.safety import kinematic_faults
from adapt.tuning.loop import Adaptation, Trials

__all__ = ["Method", "Procedure", "Steps", "ThrowAdaptation", "Throws", "motions_of"]

Check = Callable[[Motions], list[str | None]]
_TURNING = ("ahead", "sideways", "turning_error")


class Throws(Batch):
    """A batch of throws at (x, z) `targets` (N, 2). Each landing is asked for at that height."""

    def __init__(self, targets: np.ndarray, latents: np.ndarray) -> None:
        super().__init__(targets, latents)

    @property
    def targets(self) -> np.ndarray:
        return self.goals


def motions_of(start: Policy, trials: Trials) -> Motions:
    """The joint motions of `trials`, whose goals are (x, y, z) and whose context is the yaw."""
    return start.decode(trials.latents, trials.context[:, 0])


class ThrowAdaptation(Adaptation):
    """The loop for throwing. Landings are told as (x, y, z) in the base frame.

    Every throw that is asked for passes `check`.
    """

    start: Policy

    def __init__(
        self,
        factory: MethodFactory,
        start: Policy,
        budget: int,
        seed: int,
        check: Check = kinematic_faults,
    ) -> None:
        super().__init__(factory, start, budget, seed)
        self.check = check

    def policy(self) -> Policy:
        if not self.learned_from:
            return self.start
        policy = super().policy()
        fields = policy.fields | {
            name: self.start.fields[name] for name in _TURNING if name in self.start.fields
        }
        if self.start.workspace.arm.yaw_joint is not None:
            throws, landings = self._in_plane(slice(self.learned_from))
            ahead = landings[:, 0] - kinematic_landings(
                policy.codec, throws.latents, landings[:, 2]
            )
            errors = np.column_stack([ahead, landings[:, 1] - policy.workspace.arm.plane_y])
            if (hit := np.isfinite(errors).all(1)).any():
                fields |= turning_fields(
                    policy.workspace, self.outcomes[: len(hit)][hit], errors[hit]
                )
        return replace(policy, fields=fields, throws=self.start.throws + self.learned_from)

    def belief(self) -> LandingBelief:
        return super().belief()  # type: ignore[return-value]

    def methods_start(self) -> Policy:
        planar = {name: table for name, table in self.start.fields.items() if name == "offset"}
        return replace(self.start, fields=planar)

    def prepared(self, batch: Batch) -> Trials:
        targets, yaw = self._placed(batch.goals)
        return Trials(targets, self._restrained(batch.latents, yaw), yaw[:, None])

    def seen(self, rows: slice) -> tuple[Batch, np.ndarray]:
        throws, landings = self._in_plane(rows)
        return throws, landings[:, ::2]

    def readings(self, rows: slice) -> np.ndarray:
        found, turned = super().readings(rows), self.start.workspace.arm.turned
        if found.shape[1] == SIZE:
            back, position = -self.done.context[rows, 0], found[:, POSITION].copy()
            found[:, POSITION] = turned(position, back)
            found[:, VELOCITY] = turned(position + found[:, VELOCITY], back) - found[:, POSITION]
        return found

    def _in_plane(self, rows: slice) -> tuple[Throws, np.ndarray]:
        """Throws that are done, and their (N, 3) landings, with the plane turned back."""
        trials, turned = self.done[rows], self.start.workspace.arm.turned
        back = -trials.context[:, 0]
        throws = Throws(turned(trials.goals, back)[:, ::2], trials.latents)
        return throws, turned(self.outcomes[rows], back)

    def _placed(self, planar: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn each throw towards the targets at its distance: to the left and right by turns."""
        arm, box = self.start.workspace.arm, self.start.workspace.targets
        yaw = np.zeros(len(planar))
        if arm.yaw_joint is not None:
            inside, yaws = arm.facing(box.grid(41, 41, 1).reshape(-1, 3))
            apart = np.abs(inside[:, 0] - planar[:, :1])
            near = apart <= apart.min(1, keepdims=True) + 0.01
            sides = (-1) ** (self.spent + np.arange(len(planar)))
            yaw = sides * np.where(near, sides[:, None] * yaws, -np.inf).max(1)
        return arm.in_space(planar, yaw), yaw

    def _restrained(self, latents: np.ndarray, yaw: np.ndarray) -> np.ndarray:
        """Draw throws that fail `check` towards the one at the middle of the targets."""
        middle = self.start.latents(self.start.workspace.planar_targets.at(np.full((1, 2), 0.5)))
        latents, rows = latents.copy(), np.arange(len(latents))
        for kept in (0.99, 0.98, 0.97, 0.95, *[0.9] * 6, *[0.5] * 4, 0, 0):
            found = self.check(self.start.decode(latents[rows], yaw[rows]))
            rows = rows[[fault is not None for fault in found]]
            if not len(rows):
                return latents
            latents[rows] = middle + kept * np.nan_to_num(latents[rows] - middle)
        raise SimadaptError(f"no safe throw was found: {next(filter(None, found))}")
