"""An RGB-D frame, from colour, depth and a calibration."""

import numpy as np

from adapt.cameras.calibration import Calibration
from adapt.cameras.camera import Camera, Frame
from adapt.cameras.depth import SensorConfig, to_metres
from adapt.cameras.images import check_same_size


def assemble_frame(
    colour: np.ndarray,
    raw_depth: np.ndarray,
    calibration: Calibration,
    sensor: SensorConfig,
    sources: tuple[object, object],
    time_s: float = 0.0,
) -> tuple[Frame, Camera]:
    """Check that the three belong together. ``sources`` name the two images in messages."""
    check_same_size(sources[1], raw_depth, sources[0], colour)
    camera = calibration.camera(colour.shape[1], colour.shape[0])
    scale = sensor.scale(raw_depth, calibration.depth_scale, sources[1])
    return Frame(colour, to_metres(raw_depth, scale), time_s), camera
