"""Swings for arms that cannot throw overarm at full speed: underarm, or with some joints slower.

At each pose of a grid, each joint goes either way, as fast as its limits and its room allow. That
is known in closed form, so the whole grid is ranked at once, and MuJoCo sees only the best.
"""

import functools
import heapq
import itertools
from collections.abc import Iterator
from copy import replace

import mujoco
import numpy as np

from adapt.throwing.arms.arm import Arm
from adapt.throwing.ballistics import fly
from adapt.throwing.database.releases import duration, speed_profile
from adapt.throwing.safety import SPOON_TILT_DEG, dynamic_fault

CRISP = 3.4
"""Release speed over duration, in m/s^2, at which a spoon's braking peaks at 1.5 g."""
PEAK_ACCELERATION = 4.7
"""Of a decoded throw of unit duration and unit release speed, with a little to spare."""
_PEAK_JERK = 80.0
_DURATIONS_S = (0.4, 0.55, 0.7, 0.9, 1.15, 1.5, 2.0)
_MARGIN = 0.1  # rad, from the ends of a range: planning moves the pose a little
_LEAST_BEND = 0.3  # rad, from a straight or folded elbow, where inverse kinematics fails
_MOST_TRAVEL = 2.2  # rad, either way from the release pose
_ELEVATION_DEG = (10, 65)
_FLOOR_M = 0.07
_SCALES = (1.0, 0.85, 0.7, 0.55)
_PHASES = np.array([0, 0.15, 0.3, 0.45, 0.6, 0.73, 0.87, 1])
_MAX_SCREENED = 3000


def fitted_swings(
    arm: Arm, height: float, nearest: float, wanted: tuple[float, float] | None, assume: bool
) -> Iterator[tuple[Arm, float, float]]:
    """`arm` with a release pose, swing and pace, and the x that it may cover: the widest first.

    Targets are at `height` and no nearer than `nearest`. Swings that let go beyond the start of
    the `wanted` span are left out. `assume` is as in `Arm.limits`.
    """
    poses = np.array([arm.release_pose]) if arm.release_pose else _grid(arm)
    release_x = arm.chain.forward(poses, 0 * poses)[0][:, 0]
    if wanted is not None and (behind := release_x < wanted[0] - 0.1).any():
        poses, release_x = poses[behind], release_x[behind]
    near = np.maximum(nearest, release_x + 0.05)
    options = list(itertools.product(_DURATIONS_S, itertools.product((1, -1), repeat=3)))
    swings = np.array([_fastest(arm, poses, np.array(way), tau, assume) for tau, way in options])
    taus = np.array([tau for tau, _ in options])
    far = np.array(
        [_farthest(arm, poses, *each, height) for each in zip(swings, taus, strict=True)]
    )
    # A longer throw needs more room, and so must gain more than rounding.
    best = (far - 0.01 * taus[:, None]).argmax(0)
    rows = np.arange(len(poses))
    swings, taus, far = swings[best, rows], taus[best], far[best, rows]

    # A swing that fails is queued again, slower, and so stays in its order of reach.
    queue = [(near[row] - far[row], row, 0) for row in rows[far > near]]
    heapq.heapify(queue)
    data = mujoco.MjData(arm.model)
    profile = [part[:, None] for part in speed_profile(arm.tool, _PHASES)]
    for _ in range(_MAX_SCREENED):
        if not queue:
            return
        lack, row, slowed = heapq.heappop(queue)
        pose, swing, tau = poses[row], swings[row] * _SCALES[slowed], taus[row]
        travel, speed, acceleration = (swing * part[None] for part in profile)
        yaw = np.array([arm.middle_yaw])
        (q,), (qd,) = arm.all_joints(pose + tau * travel, speed, yaw)
        _, (qdd,) = arm.all_joints(travel, acceleration / tau, yaw)
        if dynamic_fault(arm, data, _PHASES, q, qd, qdd) is None:
            pace = tau / duration(np.hypot(*arm.chain.forward(pose, swing)[1][:2]))
            swung = replace(arm, release_pose=pose.tolist(), swing=swing.tolist(), pace=float(pace))
            yield swung, near[row], near[row] - lack
        elif slowed + 1 < len(_SCALES):
            slower = swings[[row]] * _SCALES[slowed + 1]
            (reach,) = _farthest(arm, poses[[row]], slower, tau, height)
            if reach > near[row]:
                heapq.heappush(queue, (near[row] - reach, row, slowed + 1))


def _grid(arm: Arm) -> np.ndarray:
    """(N, 3) poses within the joint ranges, whose links are above the floor."""
    turn = np.radians(np.arange(-180, 180, 15))
    elbow = np.radians([side * bend for side in (1, -1) for bend in (35, 50, 65, 80, 100, 125)])
    bends = np.array(list(itertools.product(turn, elbow, turn[np.abs(turn) < 2.2])))
    low, high = arm.ranges[arm.throwing].T
    poses = arm.chain.positions(bends, (low.clip(-np.pi * 2) + high.clip(max=np.pi * 2)) / 2)
    return poses[((low + _MARGIN < poses) & (poses < high - _MARGIN)).all(1) & _aloft(arm, poses)]


@functools.cache
def _end_travels(tool: str) -> np.ndarray:
    return speed_profile(tool, np.array([0.0, 1.0]))[0]


def _aloft(arm: Arm, q: np.ndarray) -> np.ndarray:
    rises = np.cumsum(arm.chain.lengths * np.cos(arm.chain.pitches(q)), axis=-1)
    return (arm.chain.origin[1] + rises).min(-1) > _FLOOR_M


def _fastest(arm: Arm, poses: np.ndarray, way: np.ndarray, tau: float, assume: bool) -> np.ndarray:
    """(N, 3) the greatest joint speeds with the signs `way` (3,), for throws of `tau` seconds."""
    limits, chain = arm.limits(assume), arm.chain
    below, above = poses - limits["low"] - _MARGIN, limits["high"] - poses - _MARGIN
    bend = (poses[:, 1] + chain.signs[1] * chain.offsets[1]) % np.pi
    below[:, 1] = np.minimum(below[:, 1], bend - _LEAST_BEND)
    above[:, 1] = np.minimum(above[:, 1], np.pi - bend - _LEAST_BEND)
    behind, ahead = (np.where(way > 0, *ends) for ends in ((below, above), (above, below)))
    back, on = np.abs(_end_travels(arm.tool))
    by_room = np.minimum(behind.clip(0, _MOST_TRAVEL) / back, ahead.clip(0, _MOST_TRAVEL) / on)
    by_rates = np.minimum(
        limits["acceleration"] * tau / PEAK_ACCELERATION, limits["jerk"] * tau**2 / _PEAK_JERK
    )
    return way * np.minimum(by_room / tau, np.minimum(0.96 * limits["speed"], by_rates))


def _farthest(arm: Arm, q: np.ndarray, qd: np.ndarray, tau: float, height: float) -> np.ndarray:
    """(N,) the x at which these releases come down through `height`; -inf for a useless one."""
    pose, rate = arm.chain.forward(q, qd)
    elevation = np.degrees(np.arctan2(rate[:, 1], rate[:, 0]))
    usable = (_ELEVATION_DEG[0] < elevation) & (elevation < _ELEVATION_DEG[1])
    start, end = q + tau * qd * _end_travels(arm.tool)[:, None, None]
    usable[usable] = _aloft(arm, start[usable]) & _aloft(arm, end[usable])
    if arm.tool == "spoon":
        pitch, first = (
            (np.degrees(arm.chain.pitches(at)[:, 2] + arm.tool_bend) + 180) % 360 - 180
            for at in (q, start)
        )
        usable &= (np.abs(elevation + pitch) < 15) & (np.hypot(*rate[:, :2].T) > CRISP * tau)
        usable &= (SPOON_TILT_DEG[0] < first + 90) & (first + 90 < SPOON_TILT_DEG[1])
    landing = fly(pose[:, :2], rate[:, :2], np.array(height))[:, 0]
    return np.where(usable & np.isfinite(landing), landing, -np.inf)
