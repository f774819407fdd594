"""Calibrate by a base, which drives to and fro on straight lines and turns on the spot."""

import math
from copy import replace

import numpy as np
from scipy.spatial.transform import Rotation

from adapt.rsr.calibration.floor import CELL_M, Floor, Thing
from adapt.rsr.calibration.odometry import PathFit, fit_path
from adapt.rsr.calibration.result import Calibration
from adapt.rsr.calibration.stills import Stepper, Still
from adapt.rsr.robots.drive import Halt
from adapt.rsr.robots.kinds import DriveConfig
from adapt.rsr.task import Task

_LIMITS = np.array([0.1, 0.7])  # m/s and rad/s
_NUDGE_M = 0.8 * CELL_M
_STEP_M, _REACH_M = 0.1, 0.75
_ROOM_M = 0.08
_CLEAR_AT_START_M = 0.1
_GOOD = 0.005, 0.25
_ENOUGH = 0.01, 0.5
_MOST_LINES = 7
_FIRST_TURNS = np.radians([30, -30, 60, -60, 90])
_LATER_TURNS = np.radians([180, 150, 210, 120, 240, 90])


def calibrate_base(stepper: Stepper, task: Task, config: DriveConfig) -> Calibration:
    """The pose in the frame of the odometry, as that stood at the start."""
    if stepper.first.state.shape != (3,):
        raise Halt(
            f"the robot's state has {stepper.first.state.size} numbers, and a base's odometry has "
            "3: for an arm, give task=manipulation"
        )
    limits = np.minimum(_LIMITS, [config.base.speed_limit_m_s, config.base.turn_limit_rad_s])
    base = _Base(stepper, task.agent_radius_m, limits)
    base.run_line()
    # Turns tell the middle of the axle from that of the top, and the odometry's errors apart.
    for line in range(1, _MOST_LINES):
        base.turn_to_roomiest(_FIRST_TURNS if line == 1 else _LATER_TURNS)
        base.run_line()
        if line > 1 and base.calibration().is_within(*_GOOD):
            break
    advice = "put the base in the open, nearer to the camera, on a floor where its wheels grip"
    return base.calibration().checked(*_ENOUGH, advice)


class _Base:
    """Finds the base by a nudge that is safe for every thing of its size, and then follows it."""

    def __init__(self, stepper: Stepper, radius_m: float, limits: np.ndarray) -> None:
        self._stepper, self._radius_m, self._limits = stepper, radius_m, limits
        self._floor = floor = Floor(stepper.camera, stepper.first.depth)
        self._odometry = [stepper.first.state]
        if not (before := floor.things(radius_m)):
            raise Halt(
                f"nothing about {2 * radius_m:.2f} m wide stands apart on the floor: put the base "
                "in full view and clear of other things, and check task.agent_radius_m"
            )
        floor.update(self._drive(_NUDGE_M, 0).depth)
        travelled_m = np.linalg.norm((self._odometry[1] - self._odometry[0])[:2])
        moved = [
            (old, new)
            for old in before
            for new in floor.things(radius_m, old.top_m)
            if abs(abs(new.middle - old.middle) - travelled_m) < 0.4 * travelled_m
            and abs(new.area_m2 / old.area_m2 - 1) < 0.2
        ]
        if len(moved) != 1:
            raise Halt(
                f"the base was moved by {100 * travelled_m:.0f} cm, and the camera saw "
                f"{len(moved) or 'no'} things of its size do that: it must be in full view, clear "
                "of other things, and all else must keep still"
            )
        self._first, self._thing = moved[0]
        floor.vouch_for(self._first.middle, self._first.radius_m + _CLEAR_AT_START_M)
        self._seen = [self._first.middle, self._thing.middle]
        self._fit: PathFit = fit_path(np.array(self._odometry), np.array(self._seen))
        self._areas = [self._first.area_m2, self._thing.area_m2]

    def run_line(self) -> None:
        """To either end of the room that there is, the camera's end first, and to the middle."""
        ahead = np.exp(1j * self._fit.headings[-1])
        to_camera = complex(*self._stepper.camera.position[:2]) - self._thing.middle
        # Driving that way shows the floor that the base has hidden.
        first, along_m, ends = np.copysign(1, (to_camera / ahead).real), 0.0, []
        # All steps are alike, because wheels creep by amounts that depend on the speed.
        for step_m in first * _STEP_M, -first * _STEP_M:
            while along_m * np.sign(step_m) < _REACH_M and self._advance(step_m):
                along_m += step_m
            ends.append(along_m)
        while abs(left_m := np.mean(ends) - along_m) > 0.6 * _STEP_M:
            if not self._advance(step_m := math.copysign(_STEP_M, left_m)):
                break
            along_m += step_m

    def turn_to_roomiest(self, turns: np.ndarray) -> None:
        """On the spot, by the first of `turns`, in radians, that frees the longest line."""

        def length(turn: float) -> int:
            way = np.exp(1j * (self._fit.headings[-1] + turn))
            moves = np.outer(np.arange(_STEP_M, _REACH_M, _STEP_M), [way, -way]).ravel()
            return sum(self._floor.allows(self._thing, move, _ROOM_M) for move in moves)

        angle = max(turns, key=length)
        # The first turn is in short steps, since it is not yet known where the axle is.
        count = math.ceil(abs(angle) / (0.3 if turns is _FIRST_TURNS else 1))
        for _ in range(count):
            swing_m = self._fit.offset_m * abs(angle) / count
            if not self._floor.allows(self._thing, 0, CELL_M + swing_m):
                raise Halt("the base has no room to turn: put it farther from other things")
            self._follow(0, angle / count)

    def calibration(self) -> Calibration:
        """What the stops so far give."""
        fit, stepper, (x, y, heading) = self._fit, self._stepper, self._odometry[0]
        change = np.eye(4)
        change[:3, :3] = Rotation.from_euler("z", heading - fit.headings[0]).as_matrix()
        change[:2, 3] = (x, y) - change[:2, :2] @ (fit.start.real, fit.start.imag)
        lever = complex(*stepper.camera.position[:2]) - fit.start
        rows = np.array([[1, 0, -lever.imag], [0, 1, lever.real]])
        seen = np.array(self._seen)

        def placed(tops: np.ndarray) -> np.ndarray:
            points = np.column_stack([tops.real, tops.imag, np.full(len(tops), self._first.top_m)])
            return points @ change[:3, :3].T + change[:3, 3]

        return Calibration(
            stepper.optics.placed(change @ stepper.camera.camera_to_robot),
            stepper.frame,
            fit.residual_m,
            math.sqrt(np.trace(rows @ fit.covariance @ rows.T)),
            math.degrees(math.sqrt(fit.covariance[2, 2])),
            int(np.isfinite(seen).sum()),
            placed(fit.tops),
            placed(seen[np.isfinite(seen)]),
        )

    def _advance(self, distance_m: float) -> bool:
        """Drive this far if the way is free. Says whether the base did, and is still in view."""
        move = distance_m * np.exp(1j * self._fit.headings[-1])
        if not self._floor.allows(self._thing, move, _ROOM_M):
            return False
        if self._follow(distance_m, 0):
            return True
        if not (self._follow(-distance_m, 0) or np.isfinite(self._seen[-4:]).any()):
            raise Halt("the camera has lost the base: keep its view clear, and all else still")
        return False

    def _follow(self, distance_m: float, turn: float) -> bool:
        """Move, and say whether the whole top of the base is seen where it should then be."""
        expected = self._thing.middle + distance_m * np.exp(1j * self._fit.headings[-1])
        self._floor.update(self._drive(distance_m, turn).depth)
        near: list[Thing] = [
            thing
            for thing in self._floor.things(self._radius_m, self._first.top_m)
            if abs(thing.middle - expected) < (self._radius_m if turn else _STEP_M / 2)
            and abs(thing.area_m2 / np.median(self._areas) - 1) < 0.15
        ]
        self._thing = near[0] if near else replace(self._thing, middle=expected)
        self._areas += [thing.area_m2 for thing in near]
        self._seen.append(near[0].middle if near else complex(np.nan))
        self._fit = fit_path(np.array(self._odometry), np.array(self._seen))
        return bool(near)

    def _drive(self, distance_m: float, turn: float) -> Still:
        wanted, period_s = np.array([distance_m, turn]), self._stepper.period_s
        count = math.ceil((np.abs(wanted) / self._limits).max() / period_s - 1e-6)
        still = self._stepper.move([wanted / (count * period_s)] * count, np.zeros(2))
        if np.linalg.norm((still.state - self._odometry[-1])[:2]) > 1.5 * abs(distance_m) + 0.02:
            raise Halt("by its odometry, the base went much farther than it was told to")
        self._odometry.append(still.state)
        return still
