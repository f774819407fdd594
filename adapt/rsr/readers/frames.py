"""One RGB-D frame and its camera, from files."""

from pathlib import Path

from adapt.cameras.calibration import Calibration, read_calibration
from adapt.cameras.depth import SensorConfig
from adapt.cameras.images import read_raw_depth, read_rgb
from adapt.cameras.rgbd import assemble_frame
from adapt.rsr.camera import Camera, Frame


def read_frame(
    rgb: str | Path,
    depth: str | Path,
    calibration: str | Path | Calibration,
    sensor: SensorConfig | None = None,
) -> tuple[Frame, Camera]:
    """Read a colour image and the depth that is registered to it.

    Args:
        rgb, depth: image files.
        calibration: the colour camera's, as a file or already read.
        sensor: the depth's unit, and whether the images are rectified.

    Returns:
        The frame, with depth in metres, and its camera, which has no pose yet.
    """
    sensor = sensor or SensorConfig()
    if not isinstance(calibration, Calibration):
        calibration = read_calibration(calibration, sensor.rectified)
    colour = read_rgb(rgb)
    intrinsics = calibration.intrinsics(colour.shape[1], colour.shape[0], rgb)
    return assemble_frame(colour, read_raw_depth(depth), intrinsics, sensor, (rgb, depth))
