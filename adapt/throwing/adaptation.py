"""The one loop that drives every method, against a simulation or a person with a robot."""

from collections.abc import Callable, Iterator
from copy import replace
from dataclasses import dataclass

import numpy as np

from adapt.errors import SimadaptError
from adapt.throwing.domains import Domain
from adapt.throwing.methods import MethodFactory, Throws
from adapt.throwing.motion import Motions
from adapt.throwing.policy import Policy, kinematic_landings
from adapt.throwing.safety import kinematic_faults
from adapt.throwing.turning import turning_fields

Check = Callable[[Motions], list[str | None]]
_TURNING = ("ahead", "sideways", "turning_error")


@dataclass(frozen=True)
class Trials:
    """Throws that are ready to execute."""

    targets: np.ndarray
    """(N, 3) in the base frame."""
    latents: np.ndarray
    yaw: np.ndarray

    def __len__(self) -> int:
        return len(self.yaw)

    def __getitem__(self, rows: slice) -> Trials:
        return Trials(self.targets[rows], self.latents[rows], self.yaw[rows])

    def __add__(self, other: Trials) -> Trials:
        return Trials(
            *map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True))
        )


class Adaptation:
    """A method, with what all of them need: the budget, the arm's limits, and the yaw."""

    def __init__(self, factory: MethodFactory, start: Policy, budget: int, seed: int) -> None:
        self.start, self.budget = start, budget
        planar = {name: table for name, table in start.fields.items() if name == "offset"}
        self.method = factory(
            replace(start, fields=planar), budget, np.random.default_rng([seed, 1])
        )
        self.done = Trials(np.empty((0, 3)), np.empty((0, start.mapper.sizes[-1])), np.empty(0))
        self.landings = np.empty((0, 3))
        self.learned_from = 0
        """How many throws the method has been told of: it hears of a batch when all have landed."""
        self._batch: Throws | None = None

    @property
    def spent(self) -> int:
        return len(self.done)

    def ask(self, count: int = 1, check: Check = kinematic_faults) -> Trials:
        """What is left of the method's batch, each throw slowed as far as `check` needs."""
        if self.spent >= self.budget:
            return self.done[:0]
        rows = slice(self.spent - self.learned_from, self.budget - self.learned_from)
        batch = self._current_batch(count)
        targets, yaw = self._placed(batch.targets[rows])
        return Trials(targets, self._restrained(batch.latents[rows], yaw, check), yaw)

    def tell(self, trials: Trials, landings: np.ndarray) -> None:
        """Record (N, 3) `landings`, NaN for a miss, of the first N trials that were asked for."""
        size = min(len(self._current_batch(1).targets), self.budget - self.learned_from)
        self.done, self.landings = self.done + trials, np.vstack([self.landings, landings])
        if self.spent - self.learned_from >= size:
            throws, landings = self.in_plane(slice(self.learned_from, None))
            self.method.tell(throws, landings[:, ::2])
            self.learned_from, self._batch = self.spent, None

    def policy(self) -> Policy:
        if not self.learned_from:
            return self.start
        policy = self.method.policy()
        fields = policy.fields | {
            name: self.start.fields[name] for name in _TURNING if name in self.start.fields
        }
        if self.start.workspace.arm.yaw_joint is not None:
            throws, landings = self.in_plane(slice(self.learned_from))
            ahead = landings[:, 0] - kinematic_landings(
                policy.codec, throws.latents, landings[:, 2]
            )
            errors = np.column_stack([ahead, landings[:, 1] - policy.workspace.arm.plane_y])
            if (hit := np.isfinite(errors).all(1)).any():
                fields |= turning_fields(
                    policy.workspace, self.landings[: len(hit)][hit], errors[hit]
                )
        return replace(policy, fields=fields, throws=self.start.throws + self.learned_from)

    def in_plane(self, rows: slice) -> tuple[Throws, np.ndarray]:
        """Throws that are done, and their (N, 3) landings, with the plane turned back."""
        trials, turned = self.done[rows], self.start.workspace.arm.turned
        throws = Throws(turned(trials.targets, -trials.yaw)[:, ::2], trials.latents)
        return throws, turned(self.landings[rows], -trials.yaw)

    def _current_batch(self, count: int) -> Throws:
        self._batch = self._batch or self.method.ask(count)
        return self._batch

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

    def _restrained(self, latents: np.ndarray, yaw: np.ndarray, check: Check) -> np.ndarray:
        """Draw throws that fail `check` towards the one at the middle of the targets."""
        middle = self.start.latents(self.start.workspace.planar_targets.at(np.full((1, 2), 0.5)))
        latents, rows = latents.copy(), np.arange(len(latents))
        for kept in (0.99, 0.98, 0.97, 0.95, *[0.9] * 6, *[0.5] * 4, 0, 0):
            found = check(self.start.decode(latents[rows], yaw[rows]))
            rows = rows[[fault is not None for fault in found]]
            if not len(rows):
                return latents
            latents[rows] = middle + kept * np.nan_to_num(latents[rows] - middle)
        raise SimadaptError(f"no safe throw was found: {next(filter(None, found))}")


def adapt(
    adaptation: Adaptation, domain: Domain, noise_m: float, rng: np.random.Generator
) -> Iterator[int]:
    """Spend the budget in `domain`, yielding the throws so far after each of the method's batches.

    The method is told landings with horizontal noise of the standard deviation `noise_m`.
    """
    while trials := adaptation.ask():
        motions = adaptation.start.decode(trials.latents, trials.yaw)
        landings = domain.throw(motions, trials.targets[:, 2]).points
        adaptation.tell(trials, landings + rng.normal(0, noise_m, landings.shape) * [1, 1, 0])
        yield adaptation.spent
