"""Measure where a thrown ball lands, from a tracker or from still cameras.

  z=0.02                            the height of the ball's centre at which the landing is taken
  track=FILE                        a table with the columns t, x, y and z; pose= may place it
  video=FILE camera=FILE pose=FILE  with its calibration, and the pose that `calibrate` gives
  video=[A,B] camera=[..] pose=[..] two or more cameras, which need not start together
  bag=FILE pose=FILE                colour and depth, from ROS 1, ROS 2 or the RealSense SDK
  floor=0                           for one video: the height of the surface that it bounces on
  radius=0.02                       the ball's; by default it follows from the images
  fps=240                           the true frame rate, for a video saved in slow motion
  out=DIR                           gets landing.json, fit.png and flight.csv

Example: simadapt measure video=throw.mp4 camera=camera.yaml pose=pose.txt z=0.02 floor=0
"""

from dataclasses import dataclass
from pathlib import Path

from omegaconf import MISSING

from adapt.errors import SimadaptError, check_range
from adapt.throwing.measuring.outputs import write_landing
from adapt.throwing.measuring.sources import SourceConfig


@dataclass
class Config(SourceConfig):
    z: float = MISSING
    out: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("z", self.z, -100, 100)
        if not self.names_a_flight:
            raise SimadaptError("give the flight as track=, video= or bag=")


def run(config: Config, out: Path) -> None:
    landing = config.measure(config.z)
    write_landing(landing, out)
    print(f"The ball lands at {landing}.", *landing.remarks(), sep="\n")
