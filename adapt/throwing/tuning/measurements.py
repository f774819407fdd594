"""Landings as people report them, and the checks that keep a slip out of the log."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from adapt.errors import SimadaptError
from adapt.throwing.ballistics import GRAVITY, fly
from adapt.throwing.kinds import AnyPolicy
from adapt.tuning.log import Entry, trials_of

if TYPE_CHECKING:
    from adapt.throwing.measuring import Landing, PlannedRelease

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
    reading: tuple[float, ...] = ()
    """Its error and its release if its flight was measured, as `Landing.reading` gives them."""

    @classmethod
    def of_flight(
        cls, landing: Landing, plan: PlannedRelease, throw: int | None = None
    ) -> Measurement:
        """That of a measured flight, which was meant to follow `plan`."""
        x, y, z = landing.point.tolist()
        return cls(x, z, y, throw=throw, reading=tuple(landing.reading(plan)))

    def refusal(self, cause: str) -> SimadaptError:
        return SimadaptError(f"{self.source}: {cause}" if self.source else cause)

    def landing(self, policy: AnyPolicy, entry: Entry) -> list[float] | None:
        """[x, y, z], or None for a miss. Refuses what the throw of `entry` cannot have done."""
        given = {"x": self.x, "y": self.y, "z": self.z}
        if self.missed:
            if self.x is not None:
                raise self.refusal("a throw either missed or has a landing, not both")
            return None
        optional = {"y": policy.plane_y is not None, "z": policy.workspace.targets.size[2] == 0}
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
    place = "x={:g} y={:g} z={:g}".format(*np.round(entry.outcome, 6) + 0.0)
    error = (
        f", to within about {1000 * np.hypot(*entry.reading[:2]):.1f} mm"
        if entry.reading[1:]
        else ""
    )
    return place + error


def _impossible(policy: AnyPolicy, entry: Entry, point: np.ndarray) -> str | None:
    (position,), (velocity,) = policy.launches(trials_of([entry]))
    z, apex = point[2], position[2] + max(velocity[2], 0) ** 2 / (2 * GRAVITY)
    lowest = min(policy.workspace.targets.low[2], 0) - 3
    if not lowest <= z < apex:
        return f"z={z:g} cannot be right: this throw rises to about {apex:.2f} m"
    forward = velocity[:2] / np.hypot(*velocity[:2])
    planned = (fly(position, velocity, np.array(z)) - position)[:2] @ forward
    flown, aside = (point - position)[:2] @ np.array([forward, [-forward[1], forward[0]]]).T
    along = np.abs(forward).argmax()
    if abs(aside) > 0.1 + 0.2 * planned and abs(point[along]) < 10 * abs(entry.goal[along]):
        axis = 1 - along
    elif not _FLOWN[0] * planned <= flown <= _FLOWN[1] * planned:
        axis = along
    else:
        return None
    name, goal = "xy"[axis], entry.goal[axis]
    return f"{name}={point[axis]:g} cannot be right: this throw is aimed at {name}={goal:.2f}"
