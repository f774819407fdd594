"""An arm's `Drive`: the policy moves the tool point, and the whole arm keeps clear."""

import itertools

import numpy as np

from adapt.arms.reaching.columns import NO_COLUMNS
from adapt.rsr.camera import Camera, Frame
from adapt.rsr.planning import FreeSpace
from adapt.rsr.robots.arm.approach import Approach, is_ready
from adapt.rsr.robots.arm.config import ArmConfig
from adapt.rsr.robots.arm.joints import JointHistory
from adapt.rsr.robots.arm.self_check import SelfCheck
from adapt.rsr.robots.arm.surroundings import Surroundings, within
from adapt.rsr.robots.drive import Halt
from adapt.rsr.scene import Ball
from adapt.rsr.task import Task

_PAD_M = 0.02
_BEYOND_RANGE_RAD = 0.05
_PATIENCE_S = 2.0


class ArmDrive:
    """The joints give the tool's position far better than the camera, which only confirms it.

    Commands are positions, so the arm takes the same path however late it takes it.

    Args:
        guard: whether it avoids obstacles. Only references that are scored without help do not.
    """

    def __init__(self, task: Task, config: ArmConfig, guard: bool = True) -> None:
        from adapt.arms.reaching.differential import DifferentialIk

        self._task, self._arm, self._guard = task, config.load(), guard
        numbers = range(1, len(self._arm.names) + 1)
        self.state_names = tuple(f"joint_{n}" for n in numbers)
        self.command_names = tuple(f"joint_target_{n}" for n in numbers)
        self._steps = np.minimum(self._arm.speeds, config.speed_limit_rad_s) * task.period_s
        # Less than the pilot's, so that the two do not differ over the gripper itself.
        self._margin_m = 0.75 * task.margin_m
        self._joints = JointHistory(len(numbers), task.period_s)
        corners = np.array(list(itertools.product(task.x, task.y, (0, task.z[1]))))
        self._check = SelfCheck(self._arm, corners, config.turn_deg)
        self._surroundings = Surroundings(task.grid)
        self._stamped = self._arm.home
        self._approach: Approach | None = None
        self._ik = DifferentialIk(self._arm, self._steps, self._margin_m)
        self._frames = itertools.count()
        self._prepared, self._stuck_steps = False, 0

    def update(self, state: np.ndarray, time_s: float) -> None:
        arm = self._arm
        if (beyond := np.maximum(arm.low - state, state - arm.high)).max() > _BEYOND_RANGE_RAD:
            j = beyond.argmax()
            raise Halt(
                f"{arm.names[j]} is at {state[j]:.2f}, and its model allows {arm.low[j]:.2f} to "
                f"{arm.high[j]:.2f}: joints are in radians, from the base outwards"
            )
        self._joints.read(state, time_s)

    def observe(self, frame: Frame, camera: Camera) -> Camera:
        joints = self._joints
        self._stamped = joints.at(frame.time_s)
        still = joints.at_rest and np.abs(self._stamped - joints.now).max() < 2e-3
        camera = self._check(frame.depth, camera, self._stamped, still)
        if self.confirmed and next(self._frames) % 3 == 0:
            self._surroundings.observe(frame.depth, camera, self._arm.spheres(self._stamped))
        return camera

    def locate(self, seen: Ball | None) -> None:
        """An arm is found from its model, and needs no label."""

    @property
    def confirmed(self) -> bool:
        return self._check.confirmed

    @property
    def expected(self) -> np.ndarray:
        return self._arm.tool(self._stamped)[0]

    def covers(self, points: np.ndarray) -> np.ndarray:
        return within(self._arm.spheres(self._stamped), points, _PAD_M)

    @property
    def position(self) -> np.ndarray:
        return self._arm.tool(self._joints.now)[0]

    @property
    def predicted(self) -> np.ndarray:
        return self._arm.tool(self._joints.aim)[0]

    @property
    def delay_s(self) -> float:
        return self._joints.delay_s

    @property
    def at_rest(self) -> bool:
        return self._joints.at_rest

    def stopped(self) -> None:
        self._joints.stop()
        self._approach = None

    def prepare(self, space: FreeSpace) -> np.ndarray | None:
        joints = self._joints
        if self._prepared or (not self._approach and is_ready(self._arm, joints.aim, space)):
            self._prepared = True
            return None
        if self._lags() or not (self._approach or joints.at_rest):
            return joints.send(joints.aim)
        if not self._approach:
            self._approach = Approach(self._arm, joints.aim, space, self._steps, self._margin_m)
        aim = self._approach(joints.aim, self._surroundings.columns(space))
        # It ends at rest, where the camera's pose can be checked against the arm in full view.
        self._prepared = aim is None and joints.still_s > joints.delay_s + 0.5
        return joints.send(joints.aim if aim is None else aim)

    def command(self, move: np.ndarray, space: FreeSpace) -> np.ndarray:
        joints, here = self._joints, self.predicted
        # Asked for no move, the solver would still shift a spare joint, and the arm never rest.
        if not move.any() or self._lags():
            return joints.send(joints.aim)
        ik = self._ik
        columns = self._surroundings.columns(space) if self._guard else NO_COLUMNS
        aim = ik(joints.aim, move, columns)
        made = self._arm.tool(aim)[0] - here
        if ik.hindered and made[:2] @ move[:2] < 0.4 * (move[:2] @ move[:2]) - 1e-5:
            # The pilot knows only the gripper. What stops another link, the arm climbs over.
            rise_m = min(np.linalg.norm(move), space.high[2] - here[2])
            aim = ik(joints.aim, np.append(made[:2], rise_m), columns)
        stuck = not ik.hindered and np.linalg.norm(made) < 0.02 * np.linalg.norm(move)
        self._stuck_steps = self._stuck_steps + 1 if stuck else 0
        if self._stuck_steps * self._task.period_s > _PATIENCE_S:
            raise Halt(f"the arm cannot reach {np.round(here + move, 3)}: narrow task.x, y or z")
        return joints.send(aim)

    def _lags(self) -> bool:
        """Whether to wait for the arm, which would otherwise cut corners to catch up."""
        task, joints = self._task, self._joints
        lead = np.linalg.norm(
            (self._arm.spheres(joints.aim) - self._arm.spheres(joints.now)), axis=1
        )
        if lead.max() <= task.step_m * (2.5 + min(self.delay_s / task.period_s, 5)):
            return False
        if joints.still_s > _PATIENCE_S:
            raise Halt("the arm does not follow its commands")
        return True
