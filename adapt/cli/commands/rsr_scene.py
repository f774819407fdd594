"""Build a simulation from one frame of your own RGB-D camera.

  rgb=FILE depth=FILE   depth is registered to the colour: a 16-bit PNG, or float metres
  camera=FILE           ROS, OpenCV, RealSense or Open3D calibration, or a 3 x 3 text file
  bag=PATH [time_s=0]   a ROS 1 or ROS 2 bag, in place of those three
  pose=FILE             4 x 4 camera-to-robot; without it, the support plane gives the frame
  depth_scale=0.001     metres per stored unit
  mask=FILE [classes=FILE] or segmenter=DIR, with agent=CLASS target=CLASS ignore=[CLASS,..]
  support=largest|lowest|near|far  min_height_m=0.01  x=[lo,hi] y=[lo,hi]

With no labels, what stands on the plane is an obstacle. Look at overlay.png to check the
calibration; `out` is then a `scene=` for `rsr run` and `rsr evaluate`.

  simadapt rsr scene rgb=rgb.png depth=depth.png camera=camera.yaml out=my_scene
"""

import sys
from dataclasses import dataclass
from pathlib import Path

from adapt.cli.own_network import OwnNetwork
from adapt.rsr.survey.from_files import FilesConfig, survey_files, write_survey


@dataclass
class Config(FilesConfig, OwnNetwork):
    out: str | None = None


def run(config: Config, out: Path) -> None:
    survey = survey_files(config, config.network_factory())
    write_survey(survey, out)
    scene, obstacles = survey.scene, survey.scene.obstacles
    (x0, y0), (x1, y1) = scene.grid.bounds
    print(survey.placement)
    print(
        f"The scene spans x {x0:.2f} to {x1:.2f} m and y {y0:.2f} to {y1:.2f} m, "
        f"of which {(scene.blocked == 0).mean():.0%} is seen to be free."
    )
    tallest = f", the tallest {obstacles[0].height_m:.3f} m high" if obstacles else ""
    print(f"Obstacles: {len(obstacles)}{tallest}")
    for key, ball in (("Agent", scene.agent), ("Target", scene.target)):
        if ball:
            x, y, _ = ball.center_m
            print(f"{key}: {ball.name} at ({x:.3f}, {y:.3f}), of radius {ball.radius_m:.3f} m")
    for warning in survey.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
