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
    """Read a colour image and the depth that is registered to it. The camera has no pose yet."""
    sensor = sensor or SensorConfig()
    if not isinstance(calibration, Calibration):
        calibration = read_calibration(calibration, sensor.rectified)
    return assemble_frame(read_rgb(rgb), read_raw_depth(depth), calibration, sensor, (rgb, depth))
