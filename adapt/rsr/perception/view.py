"""One frame, as those who look for the agent and the target are shown it."""

from dataclasses import dataclass

import numpy as np

from adapt.rsr.camera import Camera, Frame


@dataclass(frozen=True, eq=False)
class View:
    """A frame at the working size, with NaN where it has no depth.

    Attributes:
        camera: levelled on the plane.
        points: (H, W, 3) in the robot's frame.
        mask: (H, W) class ids, if a segmenter has labelled it.
    """

    frame: Frame
    camera: Camera
    points: np.ndarray
    mask: np.ndarray | None = None
