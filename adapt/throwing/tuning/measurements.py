"""Landings as people report them, and the checks that keep a slip out of the log."""

from dataclasses import dataclass

import numpy as np

from adapt.errors import SimadaptError
from adapt.throwing.ballistics import GRAVITY, fly
from adapt.throwing.database.encoding import release_states
from adapt.throwing.policy import Policy
from adapt.tuning.log import Entry

_FLOWN = (0.4, 1.8)  # of the planned distance: no physics of a sound throw lies outside


@dataclass(frozen=True)
class Measurement:
    """Where the ball's centre came down, in metres in the base frame; or that it `missed`."""

    x: float | None = None
    z: float | None = None
    y: float | None = None
    missed: bool = False
    throw: int | None = None
    """Its number, from 1, if the report says."""
    source: str = ""
    """What to call it in a message."""
    after_blank: bool = False
    """Whether an empty row stands above it in its sheet."""
    unused: tuple[str, ...] = ()
    """The columns of its sheet that were not read."""

    def refusal(self, cause: str) -> SimadaptError:
        return SimadaptError(f"{self.source}: {cause}" if self.source else cause)

    def landing(self, policy: Policy, entry: Entry) -> list[float] | None:
        """[x, y, z], or None for a miss. Refuses what the throw of `entry` cannot have done."""
        given = {"x": self.x, "y": self.y, "z": self.z}
        if self.missed:
            if self.x is not None:
                raise self.refusal("a throw either missed or has a landing, not both")
            return None
        workspace = policy.workspace
        optional = {"y": workspace.arm.yaw_joint is None, "z": workspace.targets.size[2] == 0}
        point = []
        for (axis, value), default in zip(given.items(), entry.goal, strict=True):
            if value is None and not optional.get(axis):
                raise self.refusal(f"the landing needs {axis}, in metres, or else missed=true")
            if value is not None and not np.isfinite(value):
                raise self.refusal(f"{axis}={value} is not a number")
            point.append(default if value is None else float(value))
        if cause := _impossible(policy, entry, np.array(point)):
            raise self.refusal(
                f"{cause}. Landings are in metres from the base, not centimetres; for a dropped "
                "ball, tell missed=true"
            )
        return point


def describe(entry: Entry) -> str:
    """A told throw's landing, as `tune tell` takes it."""
    if entry.outcome is None:
        return "missed"
    return "x={:g} y={:g} z={:g}".format(*np.round(entry.outcome, 6) + 0.0)


def _impossible(policy: Policy, entry: Entry, point: np.ndarray) -> str | None:
    arm = policy.workspace.arm
    x, y, z = arm.turned(point, np.array(-entry.context[0]))
    (position,), (velocity,) = release_states(policy.codec.decode(np.array([entry.latent])))
    apex = position[1] + velocity[1] ** 2 / (2 * GRAVITY)
    lowest = min(policy.workspace.targets.low[2], 0) - 3
    if not lowest <= z < apex:
        return f"z={z:g} cannot be right: this throw rises to about {apex:.2f} m"
    planned = fly(position, velocity, np.array(z))[0] - position[0]
    if abs(y - arm.plane_y) > 0.1 + 0.2 * planned and abs(point[0]) < 10 * abs(entry.goal[0]):
        return f"y={point[1]:g} cannot be right: this throw is aimed at y={entry.goal[1]:.2f}"
    if not _FLOWN[0] * planned <= x - position[0] <= _FLOWN[1] * planned:
        return f"x={point[0]:g} cannot be right: this throw is aimed at x={entry.goal[0]:.2f}"
    return None
