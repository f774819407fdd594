"""An RGB-D camera on three ROS topics."""

import re
from collections import deque
from dataclasses import dataclass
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
from adapt.ros.node import message_type

_MOST_SKEW_S = 0.05
_REGISTERED = re.compile("aligned|registered|to_(colou?r|rgb)")
_BUFFER_BYTES = 2**25  # with less than an image, rospy delivers old ones however short its queue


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
    """Keeps the last few messages, and decodes only those that a control step uses."""

    def __init__(self, rospy: Any, config: CameraTopics) -> None:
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
        self.subscribers = [
            rospy.Subscriber(
                topic,
                message_type(f"sensor_msgs/{self._kind(topic)}"),
                queue.append,
                queue_size=1,
                buff_size=_BUFFER_BYTES,
                tcp_nodelay=True,
            )
            for topic, queue in self._queues.items()
        ]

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
