"""ROS's sensor_msgs as arrays, whether a node or a bag gave them, from ROS 1 or ROS 2."""

from typing import Any

import cv2
import numpy as np

from adapt.cameras.images import check_size, read_raw_depth, read_rgb
from adapt.cameras.intrinsics import Intrinsics, parse_intrinsics
from adapt.cameras.rvl import decode_rvl
from adapt.errors import SimadaptError

_DEPTH_TYPES = {"16uc1": "u2", "mono16": "u2", "z16": "u2", "32fc1": "f4", "64fc1": "f8"}
_BAYER = {
    "bayer_rggb": cv2.COLOR_BayerRGGB2RGB,
    "bayer_bggr": cv2.COLOR_BayerBGGR2RGB,
    "bayer_gbrg": cv2.COLOR_BayerGBRG2RGB,
    "bayer_grbg": cv2.COLOR_BayerGRBG2RGB,
}
_LAYOUTS = {name: (1, conversion) for name, conversion in _BAYER.items()} | {
    "rgb": (3, cv2.COLOR_RGBA2RGB),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
}
# An encoding's channels, and OpenCV's conversion from it.
_COLOURS = {f"{name}{bits}": layout for name, layout in _LAYOUTS.items() for bits in (8, 16)} | {
    "8uc1": _LAYOUTS["mono"],
    "8uc3": _LAYOUTS["bgr"],
    "8uc4": _LAYOUTS["bgra"],
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "nv12": (1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": (1, cv2.COLOR_YUV2RGB_NV21),
}
_DEPTH_HEADER_BYTES = 12
_PNG = b"\x89PNG"


def stamp(message: Any) -> float:
    """The time in a message's header, in seconds."""
    time = message.header.stamp
    return float(time.sec + time.nanosec / 1e9 if hasattr(time, "sec") else time.to_sec())


def is_depth(message: Any) -> bool:
    """Whether an Image or a CompressedImage holds one wide channel."""
    return _encoding(message) in _DEPTH_TYPES


def is_calibrated(info: Any) -> bool:
    """Whether a CameraInfo holds a calibration; a driver that has none publishes zeros."""
    return any(info.K if hasattr(info, "K") else info.k)


def is_rectified(topic: str) -> bool:
    """Whether a topic's name says that its images are undistorted, as ``image_rect_color`` does."""
    return any("rect" in part.split("_") for part in topic.split("/"))


def decode_rgb(message: Any, topic: str) -> np.ndarray:
    """``(H, W, 3)`` uint8 from an Image or a CompressedImage. ``topic`` names it in messages."""
    encoding = _encoding(message)
    if not hasattr(message, "encoding") or encoding == "mjpeg":
        return _decompress_rgb(message, topic)
    if encoding not in _COLOURS:
        raise SimadaptError(
            f"{topic} has the encoding {message.encoding!r}; colour is RGB, BGR, mono or Bayer "
            "of 8 or 16 bits, uyvy, yuyv, nv12 or nv21"
        )
    channels, conversion = _COLOURS[encoding]
    kind = "u2" if encoding.endswith("16") else "u1"
    rows = message.height * 3 // 2 if encoding.startswith("nv") else message.height
    return _convert(_pixels(message, topic, kind, channels, rows), conversion, topic)


def decode_raw_depth(message: Any, topic: str) -> np.ndarray:
    """``(H, W)`` depth as it was sent: integers in the sensor's unit, or floats in metres."""
    if not is_depth(message):
        raise SimadaptError(
            f"{topic} has the encoding {_encoding(message)!r}; depth is 16UC1 or 32FC1"
        )
    kind = _DEPTH_TYPES[_encoding(message)]
    if hasattr(message, "encoding"):
        return _pixels(message, topic, kind, 1, message.height)[..., 0]
    content = bytes(message.data)
    if "compressedDepth" not in message.format or content.startswith(_PNG):
        return read_raw_depth(topic, content)
    code = content[_DEPTH_HEADER_BYTES:]
    values = decode_rvl(code, topic) if "rvl" in message.format else read_raw_depth(topic, code)
    if kind == "u2":
        return values
    _, a, b = np.frombuffer(content, "<f4", 3)  # floats are stored as quantised inverse depth
    return a / np.where(values > 0, values - b, np.float32(np.nan))


def decode_intrinsics(message: Any, topic: str, rectified: bool) -> Intrinsics:
    """The camera in a CameraInfo, whose matrices are upper case in ROS 1 only."""
    names = [*"KDPkdp", "distortion_model", "width", "height", "binning_x", "binning_y"]
    fields = {name: getattr(message, name) for name in names if hasattr(message, name)}
    sides = ("x_offset", "y_offset", "width", "height")
    roi = {side: getattr(message.roi, side) for side in sides}
    return parse_intrinsics(fields | {"roi": roi}, topic, rectified)


def _encoding(message: Any) -> str:
    """The pixel format of an Image, or of what a CompressedImage was made from."""
    if hasattr(message, "encoding"):
        return message.encoding.lower()
    # cv_bridge gives only the format, so a PNG's own header must tell 16-bit grey.
    if message.format == "png" and bytes(message.data[24:26]) == b"\x10\0":
        return "16uc1"
    return message.format.split(";")[0].lower()


def _decompress_rgb(message: Any, topic: str) -> np.ndarray:
    content, encoding = bytes(message.data), _encoding(message)
    mosaic = _BAYER.get(encoding.rstrip("0123456789"))
    if mosaic is not None and encoding.endswith("16"):
        return _convert(read_raw_depth(topic, content), mosaic, topic)
    rgb = read_rgb(topic, content)
    if mosaic is not None and (rgb == rgb[..., :1]).all():
        return _convert(rgb[..., 0], mosaic, topic)
    # image_transport hands its encoder these channels in the order that the format states.
    swapped = "compressed rgb" in getattr(message, "format", "")
    return rgb[..., ::-1].copy() if swapped else rgb


def _convert(pixels: np.ndarray, conversion: int, topic: str) -> np.ndarray:
    if pixels.dtype != np.uint8:  # a sensor of 10 or 12 bits fills only the low ones
        pixels = (pixels >> max(int(pixels.max()).bit_length() - 8, 0)).astype(np.uint8)
    try:
        return cv2.cvtColor(pixels, conversion)
    except cv2.error as error:
        raise SimadaptError(
            f"the size of an image on {topic} does not suit its encoding"
        ) from error


def _pixels(message: Any, topic: str, kind: str, channels: int, rows: int) -> np.ndarray:
    columns, step = message.width, message.step
    check_size(topic, columns, message.height)
    dtype = np.dtype(kind).newbyteorder(">" if message.is_bigendian else "<")
    pixel = channels * dtype.itemsize
    if step < columns * pixel or len(message.data) < rows * step:
        raise SimadaptError(f"an image on {topic} has too few bytes for {columns} x {rows} pixels")
    shape, strides = (rows, columns, channels), (step, pixel, dtype.itemsize)
    return np.ndarray(shape, dtype, message.data, strides=strides).astype(kind)
