"""An arm's workspace: its targets, and the wider region that its database covers."""

import functools
from copy import replace
from dataclasses import asdict, dataclass

import numpy as np

from adapt.arms.model_file import LEAST_MASS_KG
from adapt.errors import SimadaptError
from adapt.storage import Stored
from adapt.throwing.arms.arm import Arm
from adapt.throwing.arms.config import PA10_JOINTS
from adapt.throwing.database.encoding import decode, encode
from adapt.throwing.database.release_pose import Reach, Search, blocked_flight
from adapt.throwing.database.releases import plan_releases
from adapt.throwing.safety import faults
from adapt.throwing.targets import Box, TargetsConfig

_EXTRA_HEIGHT_M = 0.05
_SIDE = 0.25  # of the distance: how far to either side the default targets reach
_BACKWARDS_GAIN = 2.0  # how many times wider a throw away from +x must cover
_FIRST_KEYS = ("xml", "joints", "speed_limits", "yaw_joint", "tool", "release_pose", "pace")


@dataclass(frozen=True)
class Workspace:
    """An arm, set up to throw, and where it throws to. Lengths are in metres."""

    arm: Arm
    targets: Box
    """(x, y, z) in the base frame that a policy is for."""
    region: Box
    """(x, z) in the plane, of the database: wider than the targets, as corrections aim beyond."""

    @classmethod
    def from_stored(cls, stored: Stored) -> Workspace:
        """The inverse of `dataclasses.asdict`, from a stored policy or database of any version."""
        targets, region = _read_box(stored, "targets", 3), _read_box(stored, "region", 2)
        given = stored.read("arm", dict)
        released = stored["version"] == 1 and "heading" not in given
        if released:
            blank = asdict(Arm("", [], [], None, "", []))
            given = {key: blank[key] for key in blank if key not in _FIRST_KEYS} | given
        arm = Stored({"arm": given}, stored.path).read("arm", Arm)
        try:
            limits = arm.limits()
            np.broadcast(arm.chain.lengths, arm.release_pose, arm.full_swing, limits["speed"])
        except (ValueError, KeyError) as error:
            raise stored.damaged("arm", "does not describe an arm") from error
        return cls(_from_version_1(arm, targets) if released else arm, targets, region)

    @functools.cached_property
    def planar_targets(self) -> Box:
        """The (x, z) in the plane of the throw that the targets come to."""
        return Box.around(self.arm.facing(self.targets.grid(3, 41, 2).reshape(-1, 3))[0])


def _read_box(stored: Stored, key: str, size: int) -> Box:
    corners = stored.read(key, dict[str, list[float]])
    for end in ("low", "high"):
        if len(corners.get(end, ())) != size:
            raise stored.damaged(f"{key}.{end}", f"must hold {size} numbers")
    return Box(np.array(corners["low"]), np.array(corners["high"]))


def _from_version_1(arm: Arm, targets: Box) -> Arm:
    """Version 1 recorded neither which arm it was, nor the turn of its frame."""
    # A model that only copies the PA-10 had its pose chosen from a grid of whole degrees.
    degrees = np.degrees(arm.release_pose)
    built_in = bool(
        arm.joints == PA10_JOINTS
        and np.allclose([arm.chain.origin[1], *arm.chain.lengths[:2]], [0.315, 0.45, 0.5])
        and not np.allclose(degrees, degrees.round(), atol=1e-3)
    )
    model = arm.model
    masses = np.bincount(model.body_weldid, model.body_mass > 1.01 * LEAST_MASS_KG, model.nbody)
    arm = replace(
        arm,
        built_in=built_in,
        frame_turn=0.0 if built_in else None,
        unweighed=[name for name in arm.joints if not masses[model.joint(name).bodyid[0]]],
    )
    points = targets.grid(9, 9, 1).reshape(-1, 3)
    jumps = np.ptp(arm.facing(points)[1]) > np.pi
    return (jumps and _aimed_at(arm, points)) or arm


def work_out(arm: Arm, wanted: TargetsConfig, assume: bool = True) -> Workspace:
    """Choose how `arm` throws, fill in the targets left open, and refuse those out of reach.

    With `assume`, throws keep the arm's assumed limits as well as its known ones.
    """
    if wanted.y is not None and arm.yaw_joint is None:
        raise SimadaptError("targets.y needs a joint that turns the arm: set robot.yaw_joint")
    height = arm.chain.origin[1] + arm.chain.lengths.sum()
    z = np.array(wanted.z or [0, min(0.5, round(0.32 * height, 1))], float)
    heights = z + np.array([-_EXTRA_HEIGHT_M, _EXTRA_HEIGHT_M])
    asked = _asked_targets(arm, wanted, z)
    reach = _widest_reach(arm, asked, heights, assume)
    arm, near, far = reach.arm, reach.near, reach.far

    # Landings scale with the distance flown, and so do the errors that need correcting.
    flown = far - arm.chain.forward(np.array(arm.release_pose), np.zeros(3))[0][0]
    if asked is None:
        high = max(far - 0.21 * flown, near + 0.6 * (far - near))
        low = max(high - 0.22 * flown, near + 0.3 * (far - near))
        targets = _default_targets(arm, low, high, z)
        if wanted.y is not None:
            targets.low[1], targets.high[1] = wanted.y
    else:
        targets = asked
    planar, yaw = arm.facing(targets.grid(9, 9, 2).reshape(-1, 3))
    nearest, farthest = planar[:, 0].min(), planar[:, 0].max()
    if not reach.covers((nearest, farthest)):
        beyond = plan_releases(arm, np.array([[farthest if farthest > far else nearest, z[1]]]))
        cause = None
        if np.isfinite(beyond.tau[0]):
            (cause,) = faults(decode(arm, encode(arm, beyond), np.array([arm.middle_yaw])), assume)
        raise SimadaptError(
            f"targets from {nearest:.2f} to {farthest:.2f} m away are out of reach: at heights of "
            f"{z[0]:g} to {z[1]:g} m this arm throws from {near:.2f} to {far:.2f} m"
            + (f" ({cause})" if cause else "")
        )
    if arm.yaw_joint is not None:
        rows = [yaw.argmin(), yaw.argmax(), *range(0, len(yaw), 7)]
        turned = decode(arm, encode(arm, plan_releases(arm, planar[rows])), yaw[rows])
        fault = next(filter(None, faults(turned, assume)), None)
        if fault := fault or blocked_flight(turned, planar[rows, 1]):
            y = [float(targets.low[1]), float(targets.high[1])]
            raise SimadaptError(f"targets.y={y} is out of reach: {fault}")
    span = [max(near, nearest - 0.15 * flown), min(far, farthest + 0.25 * flown)]
    return Workspace(arm, targets, Box(*np.array([span, heights]).T))


def _asked_targets(arm: Arm, wanted: TargetsConfig, z: np.ndarray) -> Box | None:
    """The targets, if the user has said how far away they are."""
    if wanted.x is None:
        return None
    if arm.yaw_joint is None:
        return Box(*np.array([wanted.x, [arm.plane_y] * 2, z], float).T)
    side = round(_SIDE * np.abs(wanted.x - arm.pivot[0]).min(), 2)
    return Box(*np.array([wanted.x, wanted.y or arm.pivot[1] + [-side, side], z], float).T)


def _default_targets(arm: Arm, low: float, high: float, z: np.ndarray) -> Box:
    """Targets from `low` to `high` along the plane's x, with the plane at the arm's middle yaw."""
    ends = np.column_stack([np.round(np.array([low, high]) * 20) / 20, z])
    if arm.yaw_joint is None:
        return Box.around(arm.in_space(ends, np.zeros(2)).round(12))
    bearing = arm.heading + arm.middle_yaw
    ahead = np.array([np.cos(bearing), np.sin(bearing)])
    distances = ends[:, 0] - arm.pivot[0]
    if np.abs(ahead).min() < 1e-6:
        side = round(_SIDE * abs(distances[0]), 2)
        half = np.where(np.abs(ahead) > 0.5, np.ptp(distances) / 2, side)
    else:  # a square, whose diagonal fits between the two distances
        half = np.full(2, np.ptp(distances) / 8**0.5)
    middle = arm.pivot[:2] + distances.mean() * ahead
    return Box(np.append(middle - half, z[0]).round(9), np.append(middle + half, z[1]).round(9))


def _widest_reach(arm: Arm, asked: Box | None, heights: np.ndarray, assume: bool) -> Reach:
    """The better of the arm's two directions of throwing, of those that can face the targets."""
    points = None if asked is None else asked.grid(9, 9, 1).reshape(-1, 3)
    ways = [arm] if arm.built_in else [arm, arm.reversed()]
    aimed = [_aimed_ahead(way) if points is None else _aimed_at(way, points) for way in ways]
    # If neither can face them, the check of the targets names the limit that is in the way.
    ways = sorted(filter(None, aimed), key=lambda way: round(abs(way.middle_yaw), 3)) or [arm]
    best, score, cause = None, (False, 0.0), None
    for way in ways:
        span = None
        if points is not None:
            distances = way.facing(points)[0][:, 0]
            span = (distances.min(), distances.max())
        search = Search(way, heights, span, assume)
        reach, cause = search.run(), cause or search.cause
        if reach is None:
            continue
        forwards = points is not None or np.cos(way.heading + way.middle_yaw) > 0.99
        width = (reach.far - reach.near) / (1 if forwards else _BACKWARDS_GAIN)
        if (reach.covers(span), width) > score:
            best, score = reach, (reach.covers(span), width)
        ample = span is not None or reach.arm.swing is None or width > way.chain.lengths.sum() / 2
        if forwards and ample and reach.covers(span):
            break
    if best is not None:
        return best
    where = f"at heights up to {heights[1]:.2f} m, which are out of reach"
    if cause:
        raise SimadaptError(f"this arm cannot throw {where}: {cause}")
    assumed = assume and not arm.built_in and arm.assumed("acceleration")
    raise SimadaptError(
        f"this arm is too slow to throw {where} at speed limits of {arm.speed_limits} rad/s, or "
        "its joints have too little room"
        + ("; robot.acceleration_limits= replaces the assumed ones" if assumed else "")
    )


def _aimed_at(arm: Arm, points: np.ndarray) -> Arm | None:
    """`arm` with the middle yaw at which it faces all `points` (N, 3), if it can."""
    if arm.yaw_joint is None:
        return arm if arm.facing(points)[0][:, 0].mean() > arm.chain.origin[0] else None
    (yaw,), (least, most) = arm.facing(points.mean(0)[None])[1], arm.yaw_range
    for middle in sorted(yaw + 2 * np.pi * np.arange(-1, 2), key=abs):
        aimed = replace(arm, middle_yaw=float(middle))
        yaws = aimed.facing(points)[1]
        if least <= yaws.min() and yaws.max() <= most:
            return aimed
    return None


def _aimed_ahead(arm: Arm) -> Arm:
    """`arm` turned to +x, or else to the nearest axis, if its yaw joint has the room to spare."""
    least, most = arm.yaw_range
    quarters = np.arange(-6, 7)
    yaws = quarters * np.pi / 2 - arm.heading
    spare = min(0.45, (most - least) / 2)
    (usable,) = np.nonzero((least + spare - 0.01 <= yaws) & (yaws <= most - spare + 0.01))
    if arm.yaw_joint is None or not len(usable):
        return replace(arm, middle_yaw=float(np.clip(0, least + spare, most - spare)))
    choice = min(usable, key=lambda index: (quarters[index] % 4 != 0, abs(yaws[index])))
    return replace(arm, middle_yaw=float(yaws[choice]))
