"""The slow move to a throw's start, within the arm's limits and clear of obstacles."""

from itertools import pairwise

import mujoco
import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from adapt.arms.clearance import collision
from adapt.arms.kinematics import joints_above
from adapt.arms.limits import RATES, Limits, first_violation
from adapt.errors import SimadaptError
from adapt.throwing.arms.arm import TOOL, Arm
from adapt.throwing.driving import AnyArm, Trajectory

_PEAKS = (15 / 8, 10 / 3**0.5, 60.0)  # of a minimum-jerk move of one unit in one second
_RAMP_S = 0.3  # to gain the move's speed, and to gain that acceleration
_SHARE = 0.5  # of any limit that is known
_SLIDE_M = 0.25  # a sliding joint moves this far where a hinge turns by a radian
_STEP_RAD = 0.005  # at 2 m from the joint, this is the clearance
_DETOUR_RAD = 0.8
_WAYPOINTS, _MOST_TRIES = 200, 400
_OVERRUN_RAD = 0.01  # an encoder may read this far past a limit


class Approach:
    """Plans moves of the joints between the base and the tool.

    Args:
        speed_rad_s: the most that any joint moves at.
        rate_hz: of the samples.
    """

    def __init__(self, arm: AnyArm, speed_rad_s: float, rate_hz: float) -> None:
        self.arm, self._rate_hz, model = arm, rate_hz, arm.model
        self._chain = joints_above(model, model.body(TOOL).id)
        self.joints = [arm.joint_names[index] for index in self._chain]
        self._data = mujoco.MjData(model)
        slides = model.jnt_type[self._chain] == mujoco.mjtJoint.mjJNT_SLIDE
        self._scale = np.where(slides, _SLIDE_M, 1.0)
        known, rates = arm.limits(), []
        for order, kind in enumerate(RATES):
            stated = dict(zip(known.names, _SHARE * known[kind], strict=True))
            gentle = self._scale * speed_rad_s / _RAMP_S**order
            rates.append(np.minimum(gentle, [stated.get(name, np.inf) for name in self.joints]))
        low, high = arm.ranges[self._chain].T + np.array([[-_OVERRUN_RAD], [_OVERRUN_RAD]])
        (speed, acceleration, jerk), units = rates, np.where(slides, "m", "rad").tolist()
        self.limits = Limits(self.joints, low, high, speed, acceleration, jerk, units)

    def fault(self, q: np.ndarray) -> str | None:
        """Why the model cannot stand at `q` (joints,), if so."""
        limits, arm, data = self.limits, self.arm, self._data
        for j in np.flatnonzero(~((limits["low"] <= q) & (q <= limits["high"]))):
            low, high = arm.ranges[self._chain[j]]
            return (
                f"{self.joints[j]} is at {q[j]:.3f}, outside its range of {low:.3f} to {high:.3f}"
            )
        data.qpos[self._chain] = q
        for name, (leader, ratio) in (arm.followers if isinstance(arm, Arm) else {}).items():
            turned = data.joint(leader).qpos - arm.model.joint(leader).qpos0
            data.joint(name).qpos = arm.model.joint(name).qpos0 + ratio * turned
        mujoco.mj_inverse(arm.model, data)
        for j in np.flatnonzero(np.abs(data.qfrc_bias) > arm.torque_limits):
            return f"{arm.joint_names[j]} is too weak to hold the arm"
        return collision(arm.model, data)

    def plan(self, here: np.ndarray, there: np.ndarray) -> Trajectory:
        """The move between two poses (joints,): straight in joint space, or else by a detour."""
        corners = [here, there]
        if fault := self._blocked(here, there):
            corners = self._detour(here, there)
        if not corners:
            pose = ", ".join(f"{name}={q:.2f}" for name, q in zip(self.joints, there, strict=True))
            raise SimadaptError(
                f"no clear way to the throw's start was found; on the straight one, {fault}. "
                f"Bring the arm nearer to {pose}"
            )
        legs = [self._leg(*ends) for ends in pairwise(corners)]
        q, qd, qdd = np.concatenate([legs[0][:, :1], *(leg[:, 1:] for leg in legs)], axis=1)
        t = np.arange(len(q)) / self._rate_hz
        if fault := first_violation(t, q, self.limits):
            raise SimadaptError(f"the move to the throw's start is not safe: {fault}")
        return Trajectory(self.joints, t, q, qd, qdd)

    def _blocked(self, start: np.ndarray, end: np.ndarray) -> str | None:
        steps = int(np.abs((end - start) / self._scale).sum() / _STEP_RAD) + 2
        poses = np.linspace(start, end, steps)
        # Coarsely first, since most ways that are blocked are blocked widely.
        return next(filter(None, map(self.fault, [*poses[::32], *poses])), None)

    def _detour(self, here: np.ndarray, there: np.ndarray) -> list[np.ndarray]:
        """The corners of the shortest clear way on a roadmap, whose edges are checked when used.

        It stays near the straight way, since a room holds more than its model does.
        """
        reach = _DETOUR_RAD * self._scale
        low = np.maximum(np.minimum(here, there) - reach, self.arm.ranges[self._chain, 0])
        high = np.minimum(np.maximum(here, there) + reach, self.arm.ranges[self._chain, 1])
        drawn = np.random.default_rng(0).uniform(low, high, (_WAYPOINTS, len(here)))
        poses = np.array([here, there, *(pose for pose in drawn if not self.fault(pose))])
        lengths, clear = cdist(poses / self._scale, poses / self._scale), set()
        for _ in range(_MOST_TRIES):
            _, before = dijkstra(lengths, indices=1, return_predecessors=True)
            if before[0] < 0:
                break
            way = [0]
            while way[-1] != 1:
                way.append(before[way[-1]])
            for a, b in pairwise(way):
                if (a, b) not in clear and self._blocked(poses[a], poses[b]):
                    lengths[a, b] = lengths[b, a] = 0  # no edge
                    break
                clear.add((a, b))
            else:
                return list(poses[way])
        return []

    def _leg(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """(3, T, joints) positions, speeds and accelerations of a minimum-jerk move."""
        needed_s = max(
            (peak * np.abs(end - start) / self.limits[kind]).max() ** (1 / order)
            for order, (kind, peak) in enumerate(zip(RATES, _PEAKS, strict=True), 1)
        )
        steps = int(max(needed_s, _RAMP_S) * self._rate_hz) + 1
        u, duration_s = np.linspace(0, 1, steps + 1)[:, None], steps / self._rate_hz
        blend = np.polynomial.Polynomial([0, 0, 0, 10, -15, 6])
        leg = np.array([blend.deriv(n)(u) * (end - start) / duration_s**n for n in range(3)])
        leg[0] += start
        return leg
