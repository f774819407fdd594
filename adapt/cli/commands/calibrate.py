"""Find where a still camera is from pictures of a printed board, or draw that board.

  board=a4             or letter, a3, a2, a1, a0, or a file that describes your own ChArUco board.
                       With no rgb=, it is drawn: print board.pdf at 100%
  rgb=FILE             a picture of the board; or a list or a folder of them
  camera=FILE          the calibration of the lens
  at=[x,y,z,yaw_deg]   where the board's origin lies in the robot's frame, face up; or with roll,
                       pitch and yaw. A list of these gives one for each picture
  poses=FILE           instead, for a board on the arm: a row x, y, z, qx, qy, qz, qw of the hand
                       for each picture
  square_m=0.0349      the side of a square as it came out of the printer
  out=DIR              gets pose.txt, residual.json and corners.png

Example: simadapt calibrate board=a3 rgb=table.png camera=camera.yaml at=[1.2,-0.1,0]
"""

import logging
import re
from copy import replace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from omegaconf import MISSING
from PIL import Image
from scipy.spatial.transform import RigidTransform, Rotation

from adapt.cameras.boards import Board, read_board
from adapt.cameras.calibration import read_calibration
from adapt.cameras.images import check_same_size, read_rgb
from adapt.cameras.locating import Location, View, locate
from adapt.cameras.poses import read_hand_poses, write_pose
from adapt.documents import numbers
from adapt.errors import SimadaptError, check_range
from adapt.storage import write_json

_PICTURES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
_MOST_PICTURES = 500


@dataclass
class Config:
    board: str = MISSING
    rgb: Any = None
    camera: str | None = None
    at: Any = None
    poses: str | None = None
    square_m: float | None = None
    rectified: bool = False
    out: str | None = None

    def __post_init__(self) -> None:
        if self.rgb is None and (self.camera or self.poses or self.at or self.square_m):
            raise SimadaptError("rgb= is needed, the pictures; board= alone draws the board")
        if self.rgb is not None and not self.camera:
            raise SimadaptError("camera= is needed, the calibration of the lens")
        if self.poses and self.at is not None:
            raise SimadaptError("give at= for a board that lies still, or poses=, not both")


def run(config: Config, out: Path) -> None:
    board = read_board(config.board)
    if config.rgb is None:
        board.draw(config.board if config.board.isascii() else "FILE", out)
        print("Print board.pdf at 100%, and stick it on something flat.")
        return
    if config.square_m is not None:
        check_range("square_m", config.square_m, board.square_m / 5, 5 * board.square_m)
        marker_m = board.marker_m * config.square_m / board.square_m
        board = replace(board, square_m=config.square_m, marker_m=marker_m)
    files = _pictures(config.rgb)
    holders = read_hand_poses(config.poses) if config.poses else _places(config.at, len(files))
    if len(holders) != len(files):
        raise SimadaptError(f"there are {len(files)} pictures but {len(holders)} poses or places")
    views, first = _views(board, files, holders)
    camera = read_calibration(str(config.camera), config.rectified).camera(*first.shape[1::-1])
    location = locate(camera, views, held=bool(config.poses))

    write_pose(out / "pose.txt", location.camera.camera_to_robot)
    figures = ("residual_px", "residual_m", "error_m", "error_deg")
    write_json(out / "residual.json", {name: getattr(location, name) for name in figures})
    _draw(first, location, views, board, out / "corners.png")
    frame = "robot's" if config.poses or config.at else "board's"
    print(
        "The camera is at x={:.4f} y={:.4f} z={:.4f}".format(*location.camera.position),
        f"in the {frame} frame, to about {1000 * location.error_m:.1f} mm and "
        f"{location.error_deg:.2f} degrees. The residual is {location.residual_px:.2f} pixels, "
        f"over {sum(len(view.points) for view in views)} corners in {len(views)} picture(s).",
    )


def _pictures(rgb: Any) -> list[Path]:
    """Those of a folder come in the order of the numbers in their names."""
    files = [Path(str(name)) for name in (rgb if isinstance(rgb, list) else [rgb])]
    if len(files) == 1 and files[0].is_dir():
        found = (f for f in files[0].glob("[!.]*") if f.suffix.lower() in _PICTURES)
        files = sorted(found, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(30), f.stem))
    check_range("the number of pictures in rgb", len(files), 1, _MOST_PICTURES)
    return files


def _places(at: Any, count: int) -> RigidTransform:
    several = isinstance(at, list) and at and isinstance(at[0], list)
    rows = []
    for place in at if several else [[0, 0, 0] if at is None else at] * count:
        values = numbers(place, "at", 3, 4, 6)
        check_range("at, in metres,", np.abs(values[:3]).max(), 0, 50)
        rows.append(np.insert(values, 3, np.zeros(6 - len(values))))
    places, angles = np.split(np.array(rows), 2, axis=1)
    return RigidTransform.from_components(places, Rotation.from_euler("xyz", angles, degrees=True))


def _views(
    board: Board, files: list[Path], holders: RigidTransform
) -> tuple[list[View], np.ndarray]:
    """The pictures that show the board, and the first of them."""
    views, first = [], None
    for index, file in enumerate(files):
        points, pixels = board.find(rgb := read_rgb(file))
        if len(points):
            first = rgb if first is None else first
            views.append(View(str(file), points, pixels, holders[index]))
            check_same_size(file, rgb, views[0].name, first)
    lacking = ", ".join(sorted({*map(str, files)} - {view.name for view in views})[:5])
    if first is None:
        raise SimadaptError(
            f"the board is not found in {lacking}: board= must be the one printed on it, and a "
            "square must span 20 pixels or more, sharp and not mirrored"
        )
    if lacking:
        logging.getLogger("adapt").warning("Left out, as the board is not found there: %s", lacking)
    return views, first


def _draw(rgb: np.ndarray, location: Location, views: list[View], board: Board, path: Path) -> None:
    """The first picture, with the corners of all, and its board's axes in red, green and blue."""
    for pixel in np.vstack([view.pixels for view in views]).round().astype(int).tolist():
        cv2.circle(rgb, pixel, 3, (255, 160, 0), 1, cv2.LINE_AA)
    tips = (views[0].holder * location.grip).apply(3 * board.square_m * np.eye(4, 3, -1))
    origin, *ends = location.camera.project(tips)
    for end, colour in zip(ends, (255 * np.eye(3)).tolist(), strict=True):
        if np.isfinite(line := np.array([origin, end])).all():
            first, last = line.round().astype(int).tolist()
            cv2.line(rgb, first, last, colour, 2, cv2.LINE_AA)
    Image.fromarray(rgb).save(path)
