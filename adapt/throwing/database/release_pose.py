"""How an arm should throw: the release pose, swing and pace that safely cover the most ground."""

import bisect
import itertools
from copy import replace
from dataclasses import dataclass

import mujoco
import numpy as np

from adapt.arms.clearance import obstacle_on
from adapt.throwing.arms.arm import Arm
from adapt.throwing.ballistics import GRAVITY, fly
from adapt.throwing.database.encoding import decode, encode
from adapt.throwing.database.releases import Releases, plan_releases
from adapt.throwing.database.swings import CRISP, PEAK_ACCELERATION, fitted_swings
from adapt.throwing.motion import Motions
from adapt.throwing.safety import faults, kinematic_faults, rate_faults

_PACES = {1.0: 1.0, 0.75: 1.3, 1.4: 1.3, 2.0: 1.3}  # and how many times wider each must cover
_RESERVE = 1.03  # networks reproduce throws only nearly, so planned ones must be safe 3% off
_NEAREST_M = 0.35  # ahead of the first joint: any nearer, and the ball falls on the arm
_MIN_SPAN_M = 0.25
_LANDING_M = 0.15  # of the flight's end, where the ball may meet a bin or a table
_DISTANCES = 48
_MAX_POSES = 30


@dataclass(frozen=True)
class Reach:
    """An arm with its release pose, swing and pace, and the x in the plane that it covers."""

    arm: Arm
    near: float
    far: float

    def covers(self, span: tuple[float, float] | None) -> bool:
        """Whether all x of `span` are within reach. None is no demand."""
        return span is None or self.near <= span[0] <= span[1] <= self.far


class Search:
    """The search for the widest reach at both `heights` (2,), with the plane at `arm.middle_yaw`.

    A reach that covers the `wanted` span of x beats any that does not. With `assume`, the arm's
    assumed limits hold as well as its known ones.
    """

    def __init__(
        self, arm: Arm, heights: np.ndarray, wanted: tuple[float, float] | None, assume: bool
    ) -> None:
        self.arm, self.heights, self.wanted, self.assume = arm, heights, wanted, assume
        self.best: Reach | None = None
        self.cause: str | None = None
        """What stopped the first throw that failed for anything but a lack of speed."""
        self._nearest = arm.chain.origin[0] + _NEAREST_M
        # A rival must gain a tenth of the arm's length, or the plainer way to throw stays.
        self._gain = 0.1 * arm.chain.lengths.sum()
        self._to_beat = _MIN_SPAN_M

    def run(self) -> Reach | None:
        """Try overarm throws at full speed, and fitted swings; the second only if need be."""
        limits = self.arm.limits(self.assume)
        # Half a second is the duration of an overarm throw.
        held_back = (PEAK_ACCELERATION * limits["speed"] / 0.5 > limits["acceleration"]).any()
        if held_back:
            self._try_fitted()
        if self.best is None or self._falls_short():
            self._try_overarm()
        if not held_back and (self.best is None or (self._falls_short() and not self.arm.built_in)):
            self._try_fitted()
        return self.best

    def _falls_short(self) -> bool:
        return self.best is not None and not self.best.covers(self.wanted)

    def _try_overarm(self) -> None:
        arm = self.arm
        poses = np.array([arm.release_pose]) if arm.release_pose else _overarm_poses(arm)
        pose, rate = arm.chain.forward(poses, arm.full_swing)
        bounds = np.nan_to_num(fly(pose[:, :2], rate[:, :2], self.heights[1])[:, 0], nan=-np.inf)
        for index in np.argsort(-bounds)[:_MAX_POSES]:
            if bounds[index] - self._nearest <= self._to_beat:
                break
            posed = replace(arm, release_pose=poses[index].tolist(), pace=1.0)
            targets = self._targets(self._nearest, bounds[index])
            planned = plan_releases(posed, targets)
            for pace, handicap in _PACES.items():
                paced = replace(planned, tau=planned.tau * pace)
                to_beat = handicap * self._to_beat
                if found := self._reach(replace(posed, pace=pace), paced, targets, to_beat):
                    self.best = found
                    self._to_beat = (found.far - found.near) / handicap + self._gain

    def _try_fitted(self) -> None:
        swings = fitted_swings(self.arm, self.heights[1], self._nearest, self.wanted, self.assume)
        for swung, near, far in itertools.islice(swings, _MAX_POSES):
            lacking = self._falls_short()
            if far - near <= (_MIN_SPAN_M if lacking else self._to_beat):
                break
            targets = self._targets(near, far)
            to_beat = _MIN_SPAN_M if lacking else self._to_beat
            found = self._reach(swung, plan_releases(swung, targets), targets, to_beat)
            if found is None:
                continue
            wider = found.far - found.near >= self._to_beat
            if self.best is None or found.covers(self.wanted) or (lacking and wider):
                self.best, self._to_beat = found, found.far - found.near + self._gain / 2

    def _targets(self, near: float, far: float) -> np.ndarray:
        """In pairs: the low and the high target at each x."""
        xs = np.linspace(near, far + 2 * self._gain, _DISTANCES)
        return np.array(list(itertools.product(xs, self.heights)))

    def _reach(
        self, arm: Arm, planned: Releases, targets: np.ndarray, to_beat: float
    ) -> Reach | None:
        """The widest safe span of the `planned` throws, if it is wider than `to_beat`."""
        pose, rate = arm.chain.forward(planned.q, planned.qd)
        descent = GRAVITY * (targets[:, 0] - pose[:, 0]) / rate[:, 0] - rate[:, 1]
        crisp = (np.hypot(*rate[:, :2].T) > CRISP * planned.tau) | (arm.tool != "spoon")
        usable = ((descent > 1) & crisp).reshape(-1, 2).all(1).repeat(2)
        if not usable.any():
            return None
        q, qd, tau, targets = (part[usable] for part in (*vars(planned).values(), targets))
        yaw, xs = np.full(len(q), arm.middle_yaw), targets[::2, 0]
        slower, faster = (
            decode(arm, encode(arm, Releases(q, scale * qd, tau)), yaw)
            for scale in (1 / _RESERVE, _RESERVE)
        )
        checks = (
            kinematic_faults(faster),
            kinematic_faults(slower),
            rate_faults(faster, self.assume),
        )
        found = [next(filter(None, each), None) for each in zip(*checks, strict=True)]
        free = [not (low or high) for low, high in zip(found[::2], found[1::2], strict=True)]
        groups = itertools.groupby(range(len(xs)), free.__getitem__)
        rows = max((list(rows) for ok, rows in groups if ok), key=len, default=[0])
        if xs[rows[-1]] - xs[rows[0]] < to_beat:
            causes = (fault for fault in found if fault and "speed limit" not in fault)
            self.cause = self.cause or next(causes, None)
            return None

        def fault_at(row: int) -> str | None:
            pair = slice(2 * row, 2 * row + 2)
            unsafe = next(filter(None, faults(faster[pair], self.assume)), None)
            return unsafe or blocked_flight(slower[pair], self.heights)

        # Torque and room are slow to check, and both grow with distance: bisect for where they end.
        needed = bisect.bisect_left(xs, xs[rows[0]] + to_beat)
        if fault := fault_at(needed) or fault_at(rows[0]):
            self.cause = self.cause or fault
            return None
        end = bisect.bisect_left(range(rows[-1] + 1), True, needed, key=lambda r: bool(fault_at(r)))
        return Reach(arm, float(xs[rows[0]]), float(xs[end - 1]))


def blocked_flight(motions: Motions, heights: np.ndarray) -> str | None:
    """Which obstacle of the model a ball meets before it comes down near its height, of (N,)."""
    model = motions.arm.model
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    releases = zip(*motions.ball(motions.release_time[:, None]), heights + _LANDING_M, strict=True)
    for (position,), (velocity,), height in releases:
        fall = max(velocity[2] ** 2 + 2 * GRAVITY * (position[2] - height), 0)
        t = np.linspace(0, max(velocity[2] + np.sqrt(fall), 1e-3) / GRAVITY, 12)[:, None]
        path = position + t * (velocity - t / 2 * [0, 0, GRAVITY])
        if obstacle := obstacle_on(model, data, path):
            return f"the ball would hit {obstacle}"
    return None


def _overarm_poses(arm: Arm) -> np.ndarray:
    """(N, 3) poses within the joint ranges, whose tool faces the way that the ball moves."""
    angles = itertools.product(range(-30, 46, 15), (-45, -60, -80, 45), (-40, -48, -56, -64))
    upper, elbow, tool = np.radians(list(angles)).T
    hand = tool - arm.tool_bend * (arm.tool == "spoon" and abs(arm.tool_bend) > 1e-4)
    bends = np.stack([upper, elbow, hand - upper - elbow], 1)
    low, high = arm.ranges[arm.throwing].T
    poses = arm.chain.positions(bends, (low.clip(-np.pi * 2) + high.clip(max=np.pi * 2)) / 2)
    _, rate = arm.chain.forward(poses, arm.full_swing)
    askew = np.abs(np.arctan2(rate[:, 1], rate[:, 0]) + tool)
    return poses[((low < poses) & (poses < high)).all(1) & (askew < np.radians(15))]
