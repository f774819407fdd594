"""ROS's sensor_msgs as arrays, whether rospy or a bag gave them, from ROS 1 or ROS 2."""

from typing import Any

import cv2
import numpy as np

from adapt.cameras.calibration import Calibration, parse_calibration
from adapt.cameras.images import check_size, read_raw_depth, read_rgb
from adapt.errors import SimadaptError

_DEPTH_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4", "64FC1": "f8"}
_COLOURS = {
    "rgb8": (3, cv2.COLOR_RGBA2RGB),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "8UC3": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "bayer_rggb8": (1, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerBGGR2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGBRG2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGRBG2RGB),
}
_DEPTH_HEADER_BYTES = 12


def encoding(message: Any) -> str:
    """The pixel format of an Image, or of what a CompressedImage was made from."""
    return message.encoding if hasattr(message, "encoding") else message.format.split(";")[0]


def is_depth(message: Any) -> bool:
    """Whether an image holds one wide channel."""
    return encoding(message) in _DEPTH_TYPES


def decode_rgb(message: Any, topic: str) -> np.ndarray:
    """``(H, W, 3)`` uint8 from an Image or a CompressedImage."""
    if not hasattr(message, "encoding"):
        return read_rgb(topic, bytes(message.data))
    if message.encoding not in _COLOURS:
        raise SimadaptError(
            f"{topic} has the encoding {message.encoding!r}; colour is one of {', '.join(_COLOURS)}"
        )
    channels, conversion = _COLOURS[message.encoding]
    return cv2.cvtColor(_pixels(message, topic, "u1", channels), conversion)


def decode_raw_depth(message: Any, topic: str) -> np.ndarray:
    """``(H, W)`` depth as it was sent: integers in the sensor's unit, or floats in metres."""
    if not is_depth(message):
        raise SimadaptError(
            f"{topic} has the encoding {encoding(message)!r}; depth is 16UC1 or 32FC1"
        )
    kind = _DEPTH_TYPES[encoding(message)]
    if hasattr(message, "encoding"):
        return _pixels(message, topic, kind, 1)[..., 0]
    content = bytes(message.data)
    if "compressedDepth" not in message.format:
        return read_raw_depth(topic, content)
    values = read_raw_depth(topic, content[_DEPTH_HEADER_BYTES:])
    if kind == "u2":
        return values
    _, a, b = np.frombuffer(content, "<f4", 3)  # floats are stored as quantised inverse depth
    return a / np.where(values > 0, values - b, np.float32(np.nan))


def decode_calibration(message: Any, topic: str, rectified: bool) -> Calibration:
    """The calibration in a CameraInfo, whose matrices are upper case in ROS 1 only."""
    names = ("K", "D", "P", "k", "d", "p", "width", "height", "distortion_model")
    fields = {name: getattr(message, name) for name in names if hasattr(message, name)}
    return parse_calibration(fields, topic, rectified)


def _pixels(message: Any, topic: str, kind: str, channels: int) -> np.ndarray:
    rows, columns, step = message.height, message.width, message.step
    check_size(topic, columns, rows)
    dtype = np.dtype(kind).newbyteorder(">" if message.is_bigendian else "<")
    pixel = channels * dtype.itemsize
    if step < columns * pixel or len(message.data) < rows * step:
        raise SimadaptError(f"an image on {topic} has too few bytes for {columns} x {rows} pixels")
    shape, strides = (rows, columns, channels), (step, pixel, dtype.itemsize)
    return np.ndarray(shape, dtype, message.data, strides=strides).astype(kind)
