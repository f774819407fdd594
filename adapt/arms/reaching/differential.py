"""Differential inverse kinematics: one small move of the tool, with the whole arm kept clear."""

import mink
import numpy as np

from adapt.arms.clearance import CLEARANCE_M
from adapt.arms.reaching.columns import NO_COLUMNS, Columns
from adapt.arms.reaching.manipulator import Manipulator
from adapt.arms.reaching.postures import DOWN

_LONGEST_STEP_RAD = 0.15  # beyond this, the linear model of the arm is millimetres out
_RIGHTING_RAD = 0.04
_SLACK_M = 0.003


class DifferentialIk:
    """Solves, with mink, for the joints that best make a move and keep the tool pointing down.

    The quadratic program's constraints are the joints' ranges and speeds, the distances between
    the arm's own links, and those from the spheres that hold the arm to each column nearby.

    Args:
        steps: (J,) the most that each joint may move in one call.
        margin_m: the room to keep from the columns. A part that has less may not lose more.
    """

    def __init__(self, arm: Manipulator, steps: np.ndarray, margin_m: float) -> None:
        model, self._arm, self._margin_m = arm.model, arm, margin_m
        self._steps = np.minimum(steps, _LONGEST_STEP_RAD)
        self._configuration = mink.Configuration(model)
        self._position = mink.FrameTask("tool", "site", position_cost=1, orientation_cost=0)
        self._axis = mink.AxisAlignTask("tool", "site", cost=6)
        self._axis.set_target(DOWN)
        self._posture = mink.PostureTask(model, cost=0.5, gain=0.02)
        self._columns = _ColumnLimit(arm, margin_m)
        self._limits = [
            mink.ConfigurationLimit(model),
            mink.VelocityLimit(model, dict.fromkeys(arm.names, _LONGEST_STEP_RAD)),
            mink.CollisionAvoidanceLimit(
                model, [([a], [b]) for a, b in arm.pairs], minimum_distance_from_collisions=0.012
            ),
            self._columns,
        ]

    @property
    def hindered(self) -> bool:
        """Whether a column was within reach of the last move."""
        return self._columns.active

    def __call__(self, joints: np.ndarray, move: np.ndarray, columns: Columns) -> np.ndarray:
        """The joints (J,) after as much of `move` (3,), in metres, as can be made from `joints`."""
        arm, configuration = self._arm, self._configuration
        joints, length_m = joints.clip(arm.low, arm.high), float(np.linalg.norm(move))
        configuration.update(joints)
        if self._posture.target_q is None:  # joints that a move does not need drift back to here
            self._posture.set_target(joints)
        now = configuration.get_transform_frame_to_world("tool", "site")
        self._position.set_target(mink.SE3.from_translation(move) @ now)
        # The cost is of the share of the move that is missed, so the last millimetres are made
        # even where that takes a tilt.
        self._position.set_position_cost(1 / max(length_m, 0.003))
        tilt = np.linalg.norm(arm.tool(joints)[1] - DOWN)
        self._axis.gain = min(1.0, max(0.3, _RIGHTING_RAD / (tilt + 1e-9)))
        self._columns.columns, self._columns.reach_m = columns, length_m + 0.01
        tasks = [self._position, self._axis, self._posture]
        try:
            step = mink.solve_ik(configuration, tasks, 1.0, "daqp", 1e-3, limits=self._limits)
        except mink.NoSolutionFound:
            return joints
        step /= max(1, (np.abs(step) / self._steps).max())
        least_m = self._columns.gaps - _SLACK_M
        for share in 1, 0.5, 0.25:  # the constraints were linear, and the arm is not
            moved = joints + share * step
            gaps = columns.gaps(arm.spheres(moved), self._margin_m)
            own_m = arm.own_gap(moved)
            apart = own_m >= CLEARANCE_M / 2 or own_m >= arm.own_gap(joints)
            if apart and (gaps >= least_m).all():
                return moved
        return joints


class _ColumnLimit(mink.Limit):
    """No sphere closes on a column by more than their gap, less the margin."""

    def __init__(self, arm: Manipulator, margin_m: float) -> None:
        self._arm, self._margin_m = arm, margin_m
        self.columns, self.reach_m, self.active = NO_COLUMNS, 0.0, False
        self.gaps = np.empty(0)

    def compute_qp_inequalities(
        self, configuration: mink.Configuration, dt: float
    ) -> mink.Constraint:
        arm, joints = self._arm, configuration.q
        spheres = arm.spheres(joints)
        sphere, gaps, away = self.columns.near(spheres, self._margin_m + self.reach_m)
        self.gaps = np.full(len(spheres), self._margin_m)
        np.minimum.at(self.gaps, sphere, gaps)
        moving = arm.sphere_links[sphere] > 0
        self.active = bool(moving.any())
        if not self.active:
            return mink.Constraint()
        sphere, gaps, away = sphere[moving], gaps[moving], away[moving]
        # Of the columns in nearly one direction from a sphere, only the nearest matters.
        order = gaps.argsort()
        directions = np.round(3 * away + 3) @ [1, 7, 49] + 343 * sphere
        kept = order[np.unique(directions[order], return_index=True)[1]]
        speeds = arm.jacobians(joints, spheres[:, :3], arm.sphere_links)[sphere[kept]]
        closing = -np.einsum("pjk,pk->pj", speeds, away[kept])
        return mink.Constraint(closing, (gaps[kept] - self._margin_m).clip(1e-6))
