"""Calibrate by an arm, which sways each of its large joints a little to either side."""

import itertools
import math
from typing import TYPE_CHECKING

import numpy as np

from adapt.rsr.calibration.result import Calibration
from adapt.rsr.calibration.search import find_arm
from adapt.rsr.calibration.stills import Stepper, Still
from adapt.rsr.camera import Camera
from adapt.rsr.robots.arm.registration import View, compare, optical_points, register
from adapt.rsr.robots.arm.surroundings import within
from adapt.rsr.robots.drive import Halt
from adapt.rsr.robots.kinds import DriveConfig
from adapt.rsr.task import Task

if TYPE_CHECKING:
    from adapt.arms.reaching.manipulator import Manipulator

_SPEED_M_S, _SPEED_RAD_S = 0.1, 0.3
_STEP_M, _STEPS = 0.025, 4
_SWAYED_JOINTS = 4
_ROOM_M = 0.04
_PAD_M = 0.015
_LEAST_STOPS = 4
_ENOUGH = 0.005, 0.3
_PROBES = np.vstack([np.eye(3), -np.eye(3)])


def calibrate_arm(stepper: Stepper, task: Task, config: DriveConfig) -> Calibration:
    """The pose in the frame of the arm's model. The arm ends where it began."""
    arm, first = config.arm.load(), stepper.first
    if first.state.shape != (len(arm.names),):
        raise Halt(
            f"the robot's state has {first.state.size} numbers, and the arm has {len(arm.names)} "
            "joints: check control.arm.model, or give task=navigation for a base"
        )
    camera = stepper.camera.placed(find_arm(arm.surface(first.state), first.depth, stepper.camera))
    speed = min(_SPEED_RAD_S, config.arm.speed_limit_rad_s, *arm.speeds)
    sway = _Sway(arm, stepper, camera, speed, task.obstacle_height_m[1])
    for joint, sign in itertools.product(range(_SWAYED_JOINTS), (1, -1)):
        sway.there_and_back(joint, sign)
    if len(sway.stills) < _LEAST_STOPS:
        raise Halt("the arm has no room to move that the camera sees to be free: lift it clear")

    views = [View(optical_points(s.depth, camera, 200), arm.surface(s.state)) for s in sway.stills]
    fit = register(views, camera.camera_to_robot, (0.01, 0.006, 0.004, 0.003), on_plane=False)
    camera = camera.placed(fit.pose)
    seen = views[0].points @ fit.pose[:3, :3].T + camera.position
    note = (
        f"The arm's base is {-1000 * fit.level_m:.0f} mm above the plane: drive it with "
        f"control.arm.height_m={config.arm.height_m - fit.level_m:.3f}."
    )
    return Calibration(
        stepper.optics.placed(fit.pose),
        stepper.frame,
        fit.residual_m,
        fit.uncertainty_m(camera.position[None]),
        math.degrees(math.sqrt(np.trace(fit.covariance[:3, :3]))),
        len(views),
        views[0].surface[::3, :3],
        seen[within(arm.spheres(first.state), seen, 0) & (seen[:, 2] > fit.level_m + _PAD_M)][::3],
        note if abs(fit.level_m) > 0.005 else "",
    ).checked(*_ENOUGH, "bend the arm so that more of it is in view, and check control.arm.model")


class _Sway:
    """Moves the arm one short step at a time, each into space that the camera sees through.

    The camera may not see the top of an arm. Above `tallest_m`, what it cannot see counts as free.
    """

    def __init__(
        self, arm: Manipulator, stepper: Stepper, camera: Camera, speed: float, tallest_m: float
    ) -> None:
        self._arm, self._stepper, self._camera = arm, stepper, camera
        self._speed, self._tallest_m = speed, tallest_m
        self.stills = [stepper.first]
        self._aim, self._visited = stepper.first.state, np.empty((0, 4))
        self._behind = np.full_like(stepper.first.depth, np.nan)
        self._take_in(stepper.first)

    def there_and_back(self, joint: int, sign: int) -> None:
        """Turn one joint as far as is free, up to `_STEPS` steps, and return."""
        arm, path = self._arm, [self._aim]
        spheres = arm.spheres(self._aim)
        levers = arm.jacobians(self._aim, spheres[:, :3], arm.sphere_links)[:, joint]
        step = sign * min(0.15, _STEP_M / (np.linalg.norm(levers, axis=1).max() + 1e-9))
        while len(path) <= _STEPS:
            joints = self._aim + step * np.eye(len(self._aim))[joint]
            if not self._is_free(joints):
                break
            self.stills.append(self._go(joints))
            path.append(joints)
        for joints in path[-2::-1]:
            if not self._is_free(joints):
                raise Halt("something has come near the arm: keep all else still")
            self._go(joints)

    def _go(self, joints: np.ndarray) -> Still:
        duration_s = max(_STEP_M / _SPEED_M_S, np.abs(joints - self._aim).max() / self._speed)
        count = math.ceil(duration_s / self._stepper.period_s)
        still = self._stepper.move(np.linspace(self._aim, joints, count + 1)[1:], joints)
        self._aim, surface = joints, self._arm.surface(still.state, 4)
        seen, through, _ = compare(surface, still.depth, self._camera, 0.02)
        if np.abs(still.state - joints).max() > 0.05 or through > seen / 2:
            raise Halt(
                "the arm did not move as its model does: check control.arm.model and the order of "
                "the joints"
            )
        self._take_in(still)
        return still

    def _take_in(self, still: Still) -> None:
        spheres, points = self._arm.spheres(still.state), self._camera.back_project(still.depth)
        own = within(spheres, points.reshape(-1, 3), _PAD_M).reshape(still.depth.shape)
        own = own & (points[..., 2] > _PAD_M)
        self._behind = np.where(own | np.isnan(still.depth), self._behind, still.depth)
        raised = points[~own & (points[..., 2] > 2 * _PAD_M)][::2]
        self._others = raised[~within(spheres, raised, _ROOM_M)]  # the rest may be its cables
        self._visited = np.unique(np.vstack([self._visited, spheres]).round(3), axis=0)

    def _is_free(self, joints: np.ndarray) -> bool:
        arm, camera = self._arm, self._camera
        spheres = arm.spheres(joints)
        moving = spheres[np.linalg.norm(spheres - arm.spheres(self._aim), axis=1) > 0.003]
        if (
            ((joints < arm.low) | (joints > arm.high)).any()
            or arm.own_gap(joints) < min(arm.clearance_m, arm.own_gap(self._aim))
            or not len(moving)
        ):
            return False
        probes = (moving[:, None, :3] + moving[:, None, 3:] * _PROBES).reshape(-1, 3)
        probes = probes[~within(self._visited, probes, _PAD_M)]
        pixels, in_view = camera.pixel_indices(probes)
        behind = np.where(in_view, self._behind.take(pixels), np.nan)
        free = (behind > camera.depths(probes)) | (
            np.isnan(behind) & (probes[:, 2] > self._tallest_m)
        )
        return bool(free.all() and within(moving, self._others, _ROOM_M).sum() < 3)
