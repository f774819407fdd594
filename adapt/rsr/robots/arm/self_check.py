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
_BUMP_M = 0.012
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

    def __call__(
        self, depth: np.ndarray, camera: Camera, joints: np.ndarray, still: bool
    ) -> Camera:
        """`camera` itself, or a corrected one. Raises `Halt` if its pose cannot be right.

        Args:
            joints: (J,) when `depth` was taken.
            still: whether the arm stood still then, so that an error of the stamp does no harm.
        """
        surface, self._frames = self._arm.surface(joints, _STRIDE), self._frames + 1
        if still and not self._settled:
            camera = self._corrected(depth, camera, joints, surface)
        seen, through, hidden = compare(surface, depth, camera, _TOLERANCE_M)
        missing = through > max(_LEAST_POINTS, 1.5 * seen)
        # A fit costs several times what a look does, so it is made for every fifth frame.
        due = self._settled and (self._doubts or self._frames % 5 == 0)
        doubted = missing or bool(due and self._has_moved(depth, camera, surface))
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
        pose = camera.camera_to_robot
        views = [View(optical_points(depth, camera, 120), self._arm.surface(joints))]

        def agreement(candidate: np.ndarray, tolerance_m: float) -> int:
            seen, through, _ = compare(surface, depth, camera.placed(candidate), tolerance_m)
            return seen - through

        fit = register(views, pose, FROM_AFAR)
        own = agreement(fit.pose, 0.015)
        for degrees in () if self._found else (180, 90, -90):
            turned = np.eye(4)
            turned[:3, :3] = Rotation.from_euler("z", -degrees, degrees=True).as_matrix()
            if agreement(turned @ pose, 0.06) >= agreement(pose, 0.06) - _LEAST_POINTS:
                rival = register(views, turned @ pose, FROM_AFAR)
                if agreement(rival.pose, 0.015) > 1.2 * max(own, 0) + _LEAST_POINTS:
                    raise Halt(_wrong_frame(degrees, self._turn_deg))
        shift_m = displacement_m(pose, fit.pose, self._places)
        if own < _LEAST_POINTS or shift_m > _MOST_CORRECTION_M:
            return camera
        doubt_m = fit.uncertainty_m(self._places)
        self._settled = doubt_m < _SETTLED_M
        # A model that fits loosely is no better a witness than the calibration.
        return camera.placed(fit.pose) if shift_m > 2 * max(fit.residual_m, doubt_m) else camera

    def _has_moved(self, depth: np.ndarray, camera: Camera, surface: np.ndarray) -> bool:
        pose = camera.camera_to_robot
        fit = register([View(optical_points(depth, camera, 50), surface)], pose, (0.02, 0.008))
        allowed_m = _BUMP_M + fit.residual_m + 2 * fit.uncertainty_m(self._places)
        return displacement_m(pose, fit.pose, self._places) > allowed_m


def _wrong_frame(degrees: int, turn_deg: float) -> str:
    hint = ", as a UR's base_link is from its base" if degrees == 180 else ""
    return (
        f"the camera sees the arm turned by {degrees} degrees: the frame of the pose is that far "
        f"from the model's{hint}. Set control.arm.turn_deg={(turn_deg + degrees) % 360:g}"
    )
