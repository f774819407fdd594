"""An RGB-D camera on three ROS topics."""

import re
from collections import deque
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from adapt.cameras.camera import Camera, Frame
from adapt.cameras.depth import SensorConfig, to_metres
from adapt.cameras.messages import (
    decode_intrinsics,
    decode_raw_depth,
    decode_rgb,
    is_rectified,
    stamp,
)
from adapt.cameras.rgbd import assemble_frame
from adapt.errors import SimadaptError
from adapt.ros.node import Node

_MOST_SKEW_S = 0.05
_SAME_SHOT_S = 0.008
_REGISTERED = re.compile("aligned|registered|to_(colou?r|rgb)")


@dataclass
class CameraTopics(SensorConfig):
    """A camera's topics, by default those of a RealSense.

    Attributes:
        rgb, depth: Images, or ``compressed`` and ``compressedDepth`` topics. Depth is registered
            to the colour.
        camera_info: the colour camera's CameraInfo.
    """

    rgb: str = "/camera/color/image_raw"
    depth: str = "/camera/aligned_depth_to_color/image_raw"
    camera_info: str = "/camera/color/camera_info"


class RosCamera:
    """Keeps the last few messages, and decodes only those that are used.

    Args:
        queued: how many images may wait to be delivered; more than 1 only for recording.
    """

    def __init__(self, node: Node, config: CameraTopics, queued: int = 1) -> None:
        self._config, self._depth_scale = config, 1.0
        self._rgb: deque[Any] = deque(maxlen=5)
        self._depth: deque[Any] = deque(maxlen=5)
        self._info: deque[Any] = deque(maxlen=1)
        self._pair: tuple[Any, Any] | None = None
        self._queues = {
            config.rgb: self._rgb,
            config.depth: self._depth,
            config.camera_info: self._info,
        }
        self._recorded: dict[str, list[Any]] = {}
        for topic in self._queues:
            kind = f"sensor_msgs/msg/{self._kind(topic)}"
            node.subscribe(topic, kind, partial(self._take, topic), queued)

    @property
    def frame_id(self) -> str:
        """TF's name of the colour camera's optical frame, once nothing is `lacking`."""
        return self._rgb[-1].header.frame_id or self._info[-1].header.frame_id

    @property
    def newest_s(self) -> float:
        """The stamp up to which both colour and depth have arrived."""
        return min(stamp(self._rgb[-1]), stamp(self._depth[-1]))

    def lacking(self) -> list[str]:
        """What keeps it from giving a frame."""
        silent = [f"nothing came on {topic}" for topic, queue in self._queues.items() if not queue]
        if silent or self._newest_pair():
            return silent
        return [f"colour and depth are never stamped within {_MOST_SKEW_S} s of each other"]

    def calibrate(self, pose: np.ndarray) -> Camera:
        """The camera at a ``(4, 4)`` camera-to-robot ``pose``, checked against a frame."""
        config = self._config
        rectified = config.rectified or is_rectified(config.rgb)
        intrinsics = decode_intrinsics(self._info[-1], config.camera_info, rectified)
        rgb, raw, _ = self._decode()
        self._check_registered()
        _, camera = assemble_frame(rgb, raw, intrinsics, config, (config.rgb, config.depth))
        self._depth_scale = config.scale(raw, None, config.depth)
        return camera.placed(pose)

    def frame(self) -> Frame:
        """The newest colour and depth that belong together, with the older of their stamps."""
        rgb, raw, time_s = self._decode()
        return Frame(rgb, to_metres(raw, self._depth_scale), time_s)

    def start_recording(self) -> None:
        """Keep every image from now on."""
        self._recorded = {self._config.rgb: [], self._config.depth: []}

    def end_recording(self) -> list[Frame]:
        """A frame for each recorded colour image that has a depth image of its own."""
        config, recorded, self._recorded = self._config, self._recorded, {}
        colours, depths = recorded[config.rgb].copy(), recorded[config.depth].copy()
        if not (colours and depths):
            return []
        skews = np.abs(np.subtract.outer(*([stamp(m) for m in ms] for ms in (colours, depths))))
        # A ball moves its own width in a few milliseconds, so a neighbour's depth will not do.
        return [
            Frame(
                decode_rgb(colour, config.rgb),
                to_metres(decode_raw_depth(depths[row.argmin()], config.depth), self._depth_scale),
                stamp(colour),
            )
            for colour, row in zip(colours, skews, strict=True)
            if row.min() <= _SAME_SHOT_S
        ]

    def _take(self, topic: str, message: Any) -> None:
        self._queues[topic].append(message)
        self._recorded.get(topic, []).append(message)

    def _check_registered(self) -> None:
        config = self._config
        colour, depth = (q[-1].header.frame_id.lstrip("/") for q in (self._rgb, self._depth))
        if colour and depth and colour != depth and not _REGISTERED.search(config.depth):
            raise SimadaptError(
                f"{config.depth} is seen from {depth} and {config.rgb} from {colour}: turn on the "
                "driver's registration of depth to colour, and give that topic"
            )

    def _kind(self, topic: str) -> str:
        if topic == self._config.camera_info:
            return "CameraInfo"
        return "CompressedImage" if topic.endswith(("/compressed", "/compressedDepth")) else "Image"

    def _newest_pair(self) -> tuple[Any, Any] | None:
        def stamps(pair: tuple[Any, Any]) -> list[float]:
            return [stamp(message) for message in pair]

        pairs = product(self._rgb.copy(), self._depth.copy())
        matched = [pair for pair in pairs if np.ptp(stamps(pair)) <= _MOST_SKEW_S]
        self._pair = max(
            matched, key=lambda p: (min(stamps(p)), -max(stamps(p))), default=self._pair
        )
        return self._pair

    def _decode(self) -> tuple[np.ndarray, np.ndarray, float]:
        if (pair := self._newest_pair()) is None:
            raise SimadaptError("; ".join(self.lacking()))
        time_s = min(stamp(message) for message in pair)
        config = self._config
        return decode_rgb(pair[0], config.rgb), decode_raw_depth(pair[1], config.depth), time_s
