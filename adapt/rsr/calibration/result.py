"""What a calibration found, and how far to trust it."""

from dataclasses import dataclass

import numpy as np

from adapt.rsr.camera import Camera, Frame
from adapt.rsr.robots.drive import Halt


@dataclass(frozen=True, eq=False)
class Calibration:
    """A camera's pose in the frame of a base's odometry, or of an arm's model.

    Attributes:
        camera: the robot's camera, at that pose.
        frame: the first that was taken.
        residual_m: the typical distance between the robot as seen and as its own state has it.
        position_error_m, angle_error_deg: the pose's standard errors, from that scatter.
        stops: how many places of the robot were used.
        expected, seen: (N, 3) and (M, 3) points of the robot, by its own state and by the camera.
        note: what the user should know besides.
    """

    camera: Camera
    frame: Frame
    residual_m: float
    position_error_m: float
    angle_error_deg: float
    stops: int
    expected: np.ndarray
    seen: np.ndarray
    note: str = ""

    def is_within(self, position_m: float, angle_deg: float) -> bool:
        """Whether the pose is known this well, at two standard errors."""
        return 2 * self.position_error_m <= position_m and 2 * self.angle_error_deg <= angle_deg

    def checked(self, position_m: float, angle_deg: float, advice: str) -> Calibration:
        """Itself, if it `is_within` these bounds. Otherwise it raises `Halt`, with the `advice`."""
        if not self.is_within(position_m, angle_deg):
            raise Halt(
                f"this motion fixes the pose only to {2000 * self.position_error_m:.0f} mm "
                f"and {2 * self.angle_error_deg:.2f} degrees, with a residual of "
                f"{1000 * self.residual_m:.1f} mm: {advice}"
            )
        return self
