"""An arm's workspace: its targets, and the wider region that its database covers."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from adapt.errors import SimadaptError
from adapt.throwing.arms.arm import Arm
from adapt.throwing.database.encoding import decode, encode
from adapt.throwing.database.release_pose import widest_style
from adapt.throwing.database.releases import plan_releases
from adapt.throwing.safety import faults
from adapt.throwing.targets import Box, TargetsConfig

_EXTRA_HEIGHT_M = 0.05


@dataclass(frozen=True)
class Workspace:
    arm: Arm
    targets: Box
    """(x, y, z) that a policy is for."""
    region: Box
    """(x, z) of the database: wider than the targets, because corrections aim beyond them."""

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Workspace:
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""
        boxes = (Box(*map(np.array, stored[key].values())) for key in ("targets", "region"))
        return cls(Arm(**stored["arm"]), *boxes)

    @functools.cached_property
    def planar_targets(self) -> Box:
        """The (x, z) in the plane of the throw that the targets come to."""
        return Box.around(self.arm.facing(self.targets.grid(3, 41, 2).reshape(-1, 3))[0])


def work_out(arm: Arm, wanted: TargetsConfig) -> Workspace:
    """Fill in what the user left open, and refuse targets that the arm cannot reach."""
    if wanted.y is not None and arm.yaw_joint is None:
        raise SimadaptError("targets.y needs a joint that turns the arm: set robot.yaw_joint")
    height = arm.chain.origin[1] + arm.chain.lengths.sum()
    z = np.array(wanted.z or [0, min(0.5, round(0.32 * height, 1))], float)
    heights = z + np.array([-_EXTRA_HEIGHT_M, _EXTRA_HEIGHT_M])
    arm, near, far = widest_style(arm, heights)

    # Landings scale with the distance flown, and so do the errors that need correcting.
    release_x = arm.chain.forward(np.array(arm.release_pose), np.zeros(3))[0][0]
    flown = far - release_x
    high = max(far - 0.21 * flown, near + 0.6 * (far - near))
    low = max(high - 0.22 * flown, near + 0.3 * (far - near))
    x = wanted.x or np.round(np.array([low, high]) * 20) / 20
    side = round(0.25 * abs(x[0] - arm.pivot[0]), 2)
    y = wanted.y or ([arm.plane_y] * 2 if arm.yaw_joint is None else arm.pivot[1] + [-side, side])
    targets = Box(*np.array([x, y, z], float).T)

    planar, yaw = arm.facing(targets.grid(9, 9, 2).reshape(-1, 3))
    nearest, farthest = planar[:, 0].min(), planar[:, 0].max()
    if nearest < near or farthest > far:
        beyond = plan_releases(arm, np.array([[farthest if farthest > far else nearest, z[1]]]))
        cause = faults(decode(arm, encode(arm, beyond)))[0] if np.isfinite(beyond.tau[0]) else None
        raise SimadaptError(
            f"targets from {nearest:.2f} to {farthest:.2f} m away are out of reach: at heights of "
            f"{z[0]:g} to {z[1]:g} m this arm throws from {near:.2f} to {far:.2f} m"
            + (f" ({cause})" if cause else "")
        )
    for row in (yaw.argmin(), yaw.argmax()):
        turned = decode(arm, encode(arm, plan_releases(arm, planar[[row]])), yaw[[row]])
        if fault := faults(turned)[0]:
            raise SimadaptError(f"targets.y={[float(end) for end in y]} is out of reach: {fault}")
    span = [max(near, nearest - 0.15 * flown), min(far, farthest + 0.25 * flown)]
    return Workspace(arm, targets, Box(*np.array([span, heights]).T))
