"""Hold the camera's pose against the plane that the first frame shows."""

import numpy as np

from adapt.rsr.camera import Camera
from adapt.rsr.perception.denoising import despeckle
from adapt.rsr.perception.support import find_support
from adapt.rsr.robots.drive import Halt

_MOST_TILT_DEG = 3.0
_MOST_OFFSET = 0.05
"""Of the support plane from z = 0, as a fraction of the camera's height."""


def levelled(camera: Camera, depth: np.ndarray, strict: bool) -> Camera:
    """The camera, with a small error of its tilt and height corrected.

    A larger error raises `Halt` if `strict`, and is otherwise left as it is.
    """
    support = find_support(despeckle(depth), camera, camera.camera_to_robot)
    most_m = _MOST_OFFSET * abs(camera.position[2])
    if support.tilt_deg <= _MOST_TILT_DEG and abs(support.offset_m) <= most_m:
        return support.camera
    if strict:
        raise Halt(
            f"by the pose, the support plane is tilted {support.tilt_deg:.1f} degrees and lies "
            f"at z = {support.offset_m:.3f} m, not 0; check it with `rsr scene`"
        )
    return camera
