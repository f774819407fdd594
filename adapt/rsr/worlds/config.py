"""Settings of the stand-in world."""

import math
from dataclasses import dataclass, field

from adapt.errors import check_range


@dataclass
class CameraConfig:
    """The stand-in's RGB-D camera.

    Attributes:
        depth_noise_per_m: depth's standard deviation, over its square.
        holes, edge_holes: the chance that a pixel has no depth; and where depth jumps.
        position_error_m, angle_error_rad: how far the calibration is from the truth.
        shadows: whether lights cast them, which makes rendering several times slower.
    """

    width: int = 240
    height: int = 180
    depth_noise_per_m: float = 0.0015
    holes: float = 0.01
    edge_holes: float = 0.3
    position_error_m: float = 0.005
    angle_error_rad: float = math.radians(0.3)
    shadows: bool = False

    def __post_init__(self) -> None:
        check_range("world.camera.width", self.width, 64, 2048)
        check_range("world.camera.height", self.height, 48, 0.75 * self.width)
        for key in (
            "depth_noise_per_m",
            "holes",
            "edge_holes",
            "position_error_m",
            "angle_error_rad",
        ):
            check_range(f"world.camera.{key}", getattr(self, key), 0, 1)


@dataclass
class WorldConfig:
    """The camera, and how many labelled images the segmenter is trained and validated on."""

    camera: CameraConfig = field(default_factory=CameraConfig)
    training_images: int = 200
    validation_images: int = 50

    def __post_init__(self) -> None:
        check_range("world.training_images", self.training_images, 1, 100_000)
        check_range("world.validation_images", self.validation_images, 1, 100_000)
