"""Calibration files, and which of the cameras in one took an image."""

import configparser
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import cv2

from adapt.cameras.camera import Camera
from adapt.cameras.intrinsics import (
    Intrinsics,
    has_intrinsics,
    is_depth_unit,
    is_group,
    parse_intrinsics,
)
from adapt.documents import parse_document, read_text
from adapt.errors import SimadaptError
from adapt.tables import read_table

MAX_CALIBRATION_BYTES = 5_000_000
_MOST_KEYS = 200_000
_MOST_OPENCV_KEYS = 1000

type Keys = dict[Any, Any]

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Calibration:
    """The cameras in a file that may have taken a colour image.

    Attributes:
        source: names the file in messages.
        cameras: by name. Most files hold one.
        one_sensor: the cameras are the resolutions of one sensor, as in a ZED's file.
        by_frame: their names are the numbers of frames, as in BOP's scene_camera.json.
    """

    source: str
    cameras: dict[str, Intrinsics]
    one_sensor: bool = False
    by_frame: bool = False

    def intrinsics(self, width: int, height: int, image: object = "") -> Intrinsics:
        """The camera of an image of this size. ``image`` is its path, if ``by_frame``."""
        cameras, frame = self.cameras, Path(str(image)).stem
        if self.by_frame and (own := cameras.get(frame.lstrip("0") or "0")):
            return own
        if self.one_sensor:
            return min(cameras.values(), key=lambda camera: camera.off_centre(width, height))
        fitting = {name: camera for name, camera in cameras.items() if camera.fits(width, height)}
        if len({_optics(camera) for camera in fitting.values()}) > 1:
            names = ", ".join(islice(fitting, 8))
            raise SimadaptError(f"{self.source} holds several cameras ({names}); keep one")
        return next(iter((fitting or cameras).values()))

    def camera(self, width: int, height: int) -> Camera:
        """The camera for images of this size, with no pose."""
        return self.intrinsics(width, height).camera(width, height)


def read_calibration(path: str | Path, rectified: bool = False) -> Calibration:
    """Read any format of docs/camera-files.md.

    ``rectified`` says that the images are already undistorted.
    """
    path, source = Path(path), str(path)
    suffix = path.suffix.lower()
    if is_zed := suffix in (".conf", ".ini"):
        cameras = _zed_cameras(read_text(path), source, rectified)
    elif suffix in (".json", ".yaml", ".yml", ".xml"):
        cameras = _colour_cameras(_read_keys(path), source)
    else:
        cameras = {"": {"K": read_table(path).values}}
    parsed = {name: parse_intrinsics(keys, source, rectified) for name, keys in cameras.items()}
    return Calibration(source, parsed, is_zed, all("cam_K" in keys for keys in cameras.values()))


def _optics(camera: Intrinsics) -> tuple[object, ...]:
    lens = () if camera.distortion is None else camera.distortion
    return (*camera.matrix.flat, *lens, camera.fisheye, camera.depth_scale)


def _read_keys(path: Path) -> Keys:
    is_json = path.suffix.lower() == ".json"
    text = read_text(path, MAX_CALIBRATION_BYTES) if is_json else read_text(path)
    if is_json or not re.search(r"\A\s*<|%YAML:|!!opencv-matrix", text):
        return _nested(parse_document(text, path))
    text = text[max(text.find("%YAML"), 0) :].lstrip()  # OpenCV allows no comment above this
    header = "" if text.startswith(("<", "%")) else "%YAML:1.0\n"
    try:
        storage = cv2.FileStorage(header + text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        return _nested(dict(_from_opencv(storage.root())))
    except (cv2.error, SystemError, RecursionError, TypeError, ValueError) as error:
        reason = " ".join(str(error.__cause__ or error).split())[-120:]
        raise SimadaptError(f"{path} is not valid OpenCV YAML or XML: {reason}") from error


def _from_opencv(node: cv2.FileNode) -> Any:
    if node.isMap():
        if node.size() > _MOST_OPENCV_KEYS:  # finding a key takes as long as there are keys
            raise ValueError(f"it is past the limit of {_MOST_OPENCV_KEYS:,} keys")
        return {key: _from_opencv(node.getNode(key)) for key in node.keys()}  # noqa: SIM118
    if node.isSeq():
        # Finding an item takes as long as its index, and no camera's list is this long.
        return [_from_opencv(node.at(index)) for index in range(min(node.size(), 100))]
    return node.real() if node.isReal() or node.isInt() else node.string()


def _nested(keys: Keys) -> Keys:
    """ORB-SLAM's ``Camera.fx`` as ``fx`` in the group ``Camera``, less a stereo pair's second."""
    dotted: dict[str, Keys] = {}
    for key, value in keys.items():
        group, _, name = key.partition(".")
        if name:
            dotted.setdefault(group, {})[name] = value
    if "Camera1" in dotted or "Camera" in dotted:
        dotted = {k: v for k, v in dotted.items() if k not in ("Camera2", "LEFT", "RIGHT")}
    return {key: value for key, value in keys.items() if not key.partition(".")[2]} | dotted


def _cameras(keys: Keys, name: str = "", depth: int = 4) -> Iterator[tuple[str, list[Keys]]]:
    """Each camera's name, with the keys of the groups around it and then its own."""
    inner = {
        key: list(_cameras(group, f"{name}/{key}".lstrip("/"), depth - 1))
        for key, value in keys.items()
        if depth and (group := _as_group(value))
    }
    own = {key: value for key, value in keys.items() if not inner.get(key)}
    if has_intrinsics(own):
        yield name, [own]
    else:
        yield from ((n, [own, *layers]) for found in inner.values() for n, layers in found)


def _as_group(value: Any) -> Keys | None:
    if isinstance(value, list) and value and all(map(is_group, value)):
        return dict(enumerate(value))
    return value if is_group(value) else None


def _colour_cameras(document: Keys, source: str) -> dict[str, Keys]:
    """The cameras that are named for colour, or else those that are not named for depth."""
    found = dict(_cameras(document))
    if not found:
        raise SimadaptError(
            f"{source} holds no intrinsics: it needs camera_matrix, K, cam_K, intrinsics, "
            "or fx, fy, cx and cy"
        )
    if sum(len(layer) for layers in found.values() for layer in layers) > _MOST_KEYS:
        raise SimadaptError(f"the cameras in {source} are past the limit of {_MOST_KEYS:,} keys")
    cameras = {
        name: {key: value for layer in layers for key, value in layer.items()}
        for name, layers in found.items()
    }

    def named(pattern: str) -> list[str]:
        labels = {name: f"{name} {keys.get('rostopic')}" for name, keys in cameras.items()}
        return [name for name in cameras if re.search(pattern, labels[name], re.IGNORECASE)]

    of_depth = named("depth")
    unit = {k: v for name in of_depth for k, v in cameras[name].items() if is_depth_unit(k)}
    colour = named("colou?r|rgb") or sorted(cameras.keys() - of_depth) or of_depth
    return {name: unit | cameras[name] for name in colour}


def _zed_cameras(text: str, source: str, rectified: bool) -> dict[str, Keys]:
    """The left camera at each resolution, since a ZED's depth is registered to that one."""
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        parser.read_string(text, source)
    except configparser.Error as error:
        raise SimadaptError(
            f"{source} is no ZED calibration: {str(error).splitlines()[0]}"
        ) from error
    sections: dict[str, Keys] = {name.upper(): dict(parser[name]) for name in parser.sections()}
    cameras = {name: keys for name, keys in sections.items() if name.startswith("LEFT_CAM")}
    if not cameras:
        raise SimadaptError(f"{source} is no ZED calibration: it has no section [LEFT_CAM_...]")
    for keys in cameras.values():
        keys |= sections.get("LEFT_DISTO", {})  # the rational model, which the SDK prefers
        if "k4" in keys and not {"p1", "k5"} & keys.keys():
            keys["distortion_model"] = "equidistant"
    if "STEREO" in sections:
        if rectified:
            raise SimadaptError(
                f"{source} describes a ZED's unrectified images; for rectified ones give the "
                "camera_info or the intrinsics that the SDK reports"
            )
        _log.warning("%s describes unrectified images, and the ZED's SDK rectifies its own", source)
    return cameras
