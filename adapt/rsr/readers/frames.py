"""One RGB-D frame and its camera, from files."""

from pathlib import Path

import numpy as np

from adapt.rsr.camera import Camera, Frame
from adapt.rsr.readers.calibration import Calibration, read_calibration
from adapt.rsr.readers.depth import SensorConfig, to_metres
from adapt.rsr.readers.images import check_same_size, read_raw_depth, read_rgb


def read_frame(
    rgb: str | Path,
    depth: str | Path,
    calibration: str | Path | Calibration,
    sensor: SensorConfig | None = None,
) -> tuple[Frame, Camera]:
    """Read a colour image and the depth that is registered to it. The camera has no pose yet."""
    sensor = sensor or SensorConfig()
    if not isinstance(calibration, Calibration):
        calibration = read_calibration(calibration, sensor.rectified)
    return assemble_frame(read_rgb(rgb), read_raw_depth(depth), calibration, sensor, (rgb, depth))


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
