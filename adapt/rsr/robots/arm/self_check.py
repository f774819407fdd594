"""The arm that the camera sees, held against the arm that its model and joints describe."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial.transform import Rotation

from adapt.rsr.camera import Camera
from adapt.rsr.robots.arm.registration import (
    FROM_AFAR,
    View,
    compare,
    displacement_m,
    optical_points,
    register,
)
from adapt.rsr.robots.drive import Halt

if TYPE_CHECKING:
    from adapt.arms.reaching.manipulator import Manipulator

_STRIDE = 4
_LEAST_POINTS = 10  # each stands for `_STRIDE` square centimetres
_TOLERANCE_M = 0.03
_MOST_CORRECTION_M = 0.1
_SETTLED_M = 0.004
_MOST_BIAS_M = 0.025
_BUMP_M = 0.01
_PATIENCE = 3


class SelfCheck:
    """Corrects the camera's pose while the arm first stands in view, and then holds it to that.

    Args:
        places: (N, 3) where errors matter, such as the corners of the workspace.
        turn_deg: the present `ArmConfig.turn_deg`, for the advice in a message.

    Attributes:
        confirmed: whether the last frame showed the arm where it should be.
    """

    def __init__(self, arm: Manipulator, places: np.ndarray, turn_deg: float = 0.0) -> None:
        self._arm, self._places, self._turn_deg = arm, places, turn_deg
        self.confirmed = self._found = self._settled = False
        self._doubts = self._frames = 0
        self._slack_m = 0.0

    def __call__(
        self, depth: np.ndarray, camera: Camera, joints: np.ndarray, still: bool
    ) -> Camera:
        """`camera` itself, or a corrected one. Raises `Halt` if its pose cannot be right.

        Args:
            joints: (J,) when `depth` was taken.
            still: whether the arm stood still then, so that an error of the stamp does no harm.
        """
        surface, self._frames = self._arm.surface(joints, _STRIDE, guessed=False), self._frames + 1
        if still and not self._settled:
            camera = self._corrected(depth, camera, joints, surface)
        seen, through, hidden = compare(surface, depth, camera, _TOLERANCE_M)
        missing = through > max(_LEAST_POINTS, 1.5 * seen)
        # A fit costs several times what a look does, so it is made for every eighth frame.
        due = self._settled and (self._doubts or self._frames % 8 == 0)
        doubted = missing or bool(due and self._has_moved(depth, camera, joints, surface, still))
        self._doubts = self._doubts + 1 if doubted else 0
        if self._doubts >= _PATIENCE:
            raise Halt(
                "the camera has moved: the arm is no longer seen where its joints say that it is"
                if self._found
                else "the arm is not seen where its model and joints put it: check the camera's "
                "pose (`rsr calibrate` finds it), control.arm.model and the order of the joints"
            )
        self.confirmed = not doubted and seen >= max(_LEAST_POINTS, through, hidden / 3)
        self._found |= self.confirmed
        return camera

    def _corrected(
        self, depth: np.ndarray, camera: Camera, joints: np.ndarray, surface: np.ndarray
    ) -> Camera:
        pose, points = camera.camera_to_robot, optical_points(depth, camera, 120)
        whole = self._arm.surface(joints)
        fit = register([View(points, whole)], pose, FROM_AFAR)
        if not self._found:
            # Of an upright arm, the link whose shape is guessed may be all that shows its heading.
            for guessed in (False, True) if self._arm.guessed else (False,):
                self._check_frame(
                    depth,
                    camera,
                    fit.pose,
                    View(points, self._arm.surface(joints, _STRIDE, guessed)),
                )
        shift_m = displacement_m(pose, fit.pose, self._places)
        agreement = _agreement(surface, depth, camera.placed(fit.pose), 0.015)
        if agreement < _LEAST_POINTS or shift_m > _MOST_CORRECTION_M:
            return camera
        # Shapes that are unlike the real ones pull the fit aside, and are then partly seen through.
        fitted = camera.placed(fit.pose)
        seen, through, _ = compare(whole, depth, fitted, 0.006 + 2 * fit.residual_m)
        bias_m = _MOST_BIAS_M * min(1, through / max(seen, 1)) + fit.residual_m
        doubt_m = fit.uncertainty_m(self._places)
        self._settled, self._slack_m = doubt_m < max(_SETTLED_M, bias_m), 2 * bias_m
        return fitted if shift_m > 1.5 * max(bias_m, doubt_m) else camera

    def _check_frame(
        self, depth: np.ndarray, camera: Camera, fitted: np.ndarray, view: View
    ) -> None:
        """Raise `Halt` if the arm fits much better at a turned pose than at the `fitted` one."""

        def agreement(pose: np.ndarray, tolerance_m: float) -> int:
            return _agreement(view.surface, depth, camera.placed(pose), tolerance_m)

        roughly, closely = agreement(camera.camera_to_robot, 0.06), agreement(fitted, 0.015)
        for degrees in 180, 90, -90:
            turn = np.eye(4)
            turn[:3, :3] = Rotation.from_euler("z", -degrees, degrees=True).as_matrix()
            if agreement(turned := turn @ camera.camera_to_robot, 0.06) >= roughly - _LEAST_POINTS:
                rival = register([view], turned, FROM_AFAR).pose
                if agreement(rival, 0.015) > 1.2 * max(closely, 0) + _LEAST_POINTS:
                    raise Halt(_wrong_frame(degrees, self._turn_deg))

    def _has_moved(
        self,
        depth: np.ndarray,
        camera: Camera,
        joints: np.ndarray,
        surface: np.ndarray,
        still: bool,
    ) -> bool:
        pose = camera.camera_to_robot

        def is_displaced(view: View) -> bool:
            fit = register([view], pose, (0.02, 0.01, 0.006))
            # An arm that moves seems out of place if the camera's clock is a little off.
            allowed_m = _BUMP_M * (1 if still else 2) + self._slack_m
            allowed_m += fit.uncertainty_m(self._places)
            return displacement_m(pose, fit.pose, self._places) > allowed_m

        # A coarse fit is cheap, but can be 2 cm off by itself. A fine one must agree with it.
        return is_displaced(View(optical_points(depth, camera, 50), surface)) and is_displaced(
            View(optical_points(depth, camera, 120), self._arm.surface(joints))
        )


def _agreement(surface: np.ndarray, depth: np.ndarray, camera: Camera, tolerance_m: float) -> int:
    seen, through, _ = compare(surface, depth, camera, tolerance_m)
    return seen - through


def _wrong_frame(degrees: int, turn_deg: float) -> str:
    hint = ", as a UR's base_link is from its base" if degrees == 180 else ""
    return (
        f"the camera sees the arm turned by {degrees} degrees: the frame of the pose is that far "
        f"from the model's{hint}. Set control.arm.turn_deg={(turn_deg + degrees) % 360:g}"
    )
