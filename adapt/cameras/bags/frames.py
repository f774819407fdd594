"""One RGB-D frame and its camera from a bag, or all of them."""

from copy import replace
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np

from adapt.cameras import messages
from adapt.cameras.bags.bag import open_bag
from adapt.cameras.bags.rig import BagTopics, Rig, find_rig
from adapt.cameras.calibration import read_calibration
from adapt.cameras.camera import Camera, Frame
from adapt.cameras.depth import SensorConfig
from adapt.cameras.footage import DepthFootage, Footage, Images
from adapt.cameras.images import check_same_size
from adapt.cameras.intrinsics import Intrinsics
from adapt.cameras.rgbd import assemble_frame
from adapt.errors import SimadaptError

_CANDIDATES = 8
_MOST_SKEW_S = 0.25


def read_bag_frame(
    path: str | Path,
    topics: BagTopics | None = None,
    time_s: float = 0.0,
    calibration: str | Path | None = None,
    sensor: SensorConfig | None = None,
) -> tuple[Frame, Camera]:
    """The best-synchronised colour and depth among the first images from ``time_s`` into the bag.

    Depth from a camera of its own is registered to the colour.

    Args:
        path: a ``.bag``, ``.mcap`` or ``.db3`` file, or a ROS 2 bag's folder.
        topics: settles any doubt as to which topics are meant.
        time_s: seconds from the start of the bag.
        calibration: a file that replaces the bag's calibration of the colour camera.
        sensor: the user's word on the depth's unit, and on whether the images are rectified.
    """
    sensor = sensor or SensorConfig()
    with open_bag(Path(path)) as bag:
        rig = find_rig(bag, topics or BagTopics())
        taken_s, colour, raw, intrinsics, depth_camera = _calibrated_pair(
            rig, time_s, calibration, sensor, vouched=bool(topics and topics.depth)
        )
    sources = rig.rgb, rig.depth
    return assemble_frame(colour, raw, intrinsics, sensor, sources, taken_s, depth_camera)


def read_bag_footage(
    path: str | Path,
    topics: BagTopics | None = None,
    calibration: str | Path | None = None,
    sensor: SensorConfig | None = None,
) -> Footage:
    """All colour and depth of a bag, read as it is needed. See `read_bag_frame` for the arguments.

    Depth is left in the view of its own camera, since registering every frame is slow.
    """
    sensor = sensor or SensorConfig()
    with open_bag(Path(path)) as bag:
        rig = find_rig(bag, topics or BagTopics())
        _, colour, raw, intrinsics, depth_camera = _calibrated_pair(
            rig, 0.0, calibration, sensor, vouched=bool(topics and topics.depth)
        )
    if depth_camera is None:
        check_same_size(rig.depth, raw, rig.rgb, colour)
    camera = intrinsics.camera(*colour.shape[1::-1])
    scale = sensor.scale(raw, intrinsics.depth_scale, rig.depth)

    def images(topic: str, decode: Any, start_s: float, end_s: float) -> Images:
        with open_bag(Path(path)) as bag:
            for recorded_ns, message in bag.messages(topic):
                if (time_s := rig.time_s(recorded_ns, message)) > end_s:
                    break
                if time_s >= start_s:
                    yield time_s, decode(message, topic)

    depth = DepthFootage(
        partial(images, rig.depth, messages.decode_raw_depth), depth_camera or camera, scale
    )
    return Footage(images(rig.rgb, messages.decode_rgb, -np.inf, np.inf), camera, depth)


def _calibrated_pair(
    rig: Rig, time_s: float, calibration: str | Path | None, sensor: SensorConfig, vouched: bool
) -> tuple[float, np.ndarray, np.ndarray, Intrinsics, Camera | None]:
    """The stamp, colour and raw depth of one frame, its intrinsics, and `_depth_camera`."""
    time_ns, rgb, depth = _best_pair(rig, time_s)
    colour = messages.decode_rgb(rgb, rig.rgb)
    raw = messages.decode_raw_depth(depth, rig.depth)
    rectified = sensor.rectified or messages.is_rectified(rig.rgb)
    if calibration is None:
        intrinsics = _recorded(rig, str(rig.colour_info(required=True)), time_ns, rectified)
    else:
        intrinsics = read_calibration(calibration, rectified).intrinsics(*colour.shape[1::-1])
    if scale := rig.depth_scale(depth):
        intrinsics = replace(intrinsics, depth_scale=scale)
    depth_camera = _depth_camera(rig, time_ns, colour, raw, sensor, vouched)
    return messages.stamp(rgb), colour, raw, intrinsics, depth_camera


def _best_pair(rig: Rig, time_s: float) -> tuple[int, Any, Any]:
    """When the colour image was recorded, that image, and the depth image."""
    bag = rig.bag
    start = bag.start_ns + round(time_s * 1e9)
    begin = max(start, rig.began_ns - round(_MOST_SKEW_S * 1e9))
    streams = (list(islice(bag.messages(t, begin), _CANDIDATES)) for t in (rig.rgb, rig.depth))

    def skew_s(pair: tuple[Any, ...]) -> float:
        return abs(rig.time_s(*pair[0]) - rig.time_s(*pair[1]))

    best = min(product(*streams), key=skew_s, default=None)
    if best is None or skew_s(best) > _MOST_SKEW_S:
        raise SimadaptError(
            f"{bag.path} lasts {bag.duration_ns / 1e9:.1f} s, and from time_s={time_s:g} "
            f"it has no {rig.rgb} and {rig.depth} stamped within {_MOST_SKEW_S} s of each other"
        )
    return best[0][0], best[0][1], best[1][1]


def _recorded(rig: Rig, topic: str, time_ns: int, rectified: bool) -> Intrinsics:
    """The intrinsics as they were at the time, or as they were published once."""
    info = rig.bag.first(topic, time_ns) or rig.bag.first(topic)
    return messages.decode_intrinsics(info, topic, rectified)


def _depth_camera(
    rig: Rig, time_ns: int, colour: np.ndarray, raw: np.ndarray, sensor: SensorConfig, vouched: bool
) -> Camera | None:
    """The depth camera in the colour camera's frame, or None if its images are registered.

    ``vouched`` says that the user named the topic, which settles it where the bag cannot.
    """

    def recorded(info: str, image: str) -> Camera:
        rectified = sensor.rectified or messages.is_rectified(image)
        return _recorded(rig, info, time_ns, rectified).camera(*raw.shape[::-1])

    own, colour_info = rig.depth_info(), rig.colour_info(required=False)
    camera = None
    if own is not None and own != colour_info:
        if rig.shares_frame() and not messages.is_calibrated(rig.bag.first(own)):
            return None
        camera, alike = recorded(own, rig.depth), raw.shape == colour.shape[:2]
        if alike and colour_info and messages.is_calibrated(rig.bag.first(colour_info)):
            other = recorded(colour_info, rig.rgb)
            one_is_rectified = messages.is_rectified(rig.depth) != messages.is_rectified(rig.rgb)
            bent = camera.distortion is not None or other.distortion is not None
            alike = np.allclose(camera.matrix, other.matrix) and not (one_is_rectified and bent)
        if rig.shares_frame() and alike:
            return None
        vouched &= alike
    elif rig.shares_frame() or vouched:
        return None
    if camera is not None and (pose := rig.depth_to_colour(time_ns)) is not None:
        return camera.placed(pose)
    if vouched:
        return None
    lacking = "no transform between their frames" if camera else "no camera_info for the depth"
    remedy = "record /tf_static" if camera else "if it is registered, name it with topics.depth="
    raise SimadaptError(
        f"{rig.depth} is not registered to {rig.rgb}, and {rig.bag.path} has {lacking}; {remedy}"
    )
