import struct
from itertools import takewhile
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from adapt.cameras.messages import decode_raw_depth, decode_rgb
from adapt.errors import SimadaptError

RGB = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
ORANGE = np.full((6, 8, 3), (200, 120, 40), np.uint8)


def test_padded_rows_and_big_endian_depth():
    data = struct.pack(">2H3x2H3x", 1, 2, 3, 1000)
    fields = {"height": 2, "width": 2, "step": 7, "is_bigendian": 1, "encoding": "16UC1"}
    assert decode_raw_depth(SimpleNamespace(data=data, **fields), "d").tolist() == [
        [1, 2],
        [3, 1000],
    ]
    with pytest.raises(SimadaptError, match="too few bytes"):
        decode_raw_depth(SimpleNamespace(data=data[:9], **fields), "d")


def test_compressed_images():
    png = cv2.imencode(".png", RGB[..., ::-1])[1]
    message = SimpleNamespace(format="rgb8; png compressed bgr8", data=png)
    assert np.array_equal(decode_rgb(message, "c"), RGB)
    a, b = 100 * 101, 1 - 100 * 101 / 10  # image_transport's defaults
    inverse = cv2.imencode(".png", np.array([[a / 2 + b, 0]], np.uint16))[1].tobytes()
    data = struct.pack("<iff", 0, a, b) + inverse
    depth = decode_raw_depth(SimpleNamespace(format="32FC1; compressedDepth", data=data), "d")
    assert np.allclose(depth, [[2, np.nan]], equal_nan=True)


def mosaic(pattern):
    return np.tile(ORANGE[0, 0, ["rgb".index(c) for c in pattern]].reshape(2, 2), (3, 4))


@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("uyvy", cv2.cvtColor(ORANGE, cv2.COLOR_RGB2YUV_UYVY)),
        ("YUYV", cv2.cvtColor(ORANGE, cv2.COLOR_RGB2YUV_YUY2)),
        ("nv21", np.vstack([np.full((6, 8), 132), np.tile([169, 81], (3, 4))]).astype(np.uint8)),
        ("bayer_grbg8", mosaic("grbg")),
        ("bayer_bggr16", mosaic("bggr").astype(np.uint16) << 4),
        ("bgr16", ORANGE[..., ::-1].astype(np.uint16) << 8),
    ],
)
def test_raw_colour_encodings(encoding, pixels):
    fields = {"height": 6, "width": 8, "step": pixels[0].nbytes, "is_bigendian": 0}
    message = SimpleNamespace(encoding=encoding, data=pixels.tobytes(), **fields)
    assert np.abs(decode_rgb(message, "c").astype(int) - ORANGE).max() <= 3


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_a_compressed_bayer_image_is_demosaiced(pattern):
    png = cv2.imencode(".png", mosaic(pattern))[1]
    message = SimpleNamespace(format=f"bayer_{pattern}8; png compressed ", data=png)
    assert np.array_equal(decode_rgb(message, "c"), ORANGE)


def rvl(depth):
    numbers, previous, pixels = [], 0, depth.ravel().tolist()
    while pixels:
        zeros = len(list(takewhile(lambda value: not value, pixels)))
        run = list(takewhile(bool, pixels[zeros:]))
        numbers += [zeros, len(run)]
        for value in run:
            numbers.append(2 * abs(value - previous) - (value < previous))
            previous = value
        pixels = pixels[zeros + len(run) :]
    digits = ""
    for octal in (f"{number:o}"[::-1] for number in numbers):
        digits += "".join(f"{int(digit) + 8:x}" for digit in octal[:-1]) + octal[-1]
    words = [int(digits[i : i + 8].ljust(8, "0"), 16) for i in range(0, len(digits), 8)]
    return bytes(12) + struct.pack(f"<{2 + len(words)}I", *depth.shape[::-1], *words)


@pytest.mark.parametrize("holes", [0, 0.3, 0.9, 1])
def test_rvl_is_lossless(holes):
    rng = np.random.default_rng(1)
    depth = rng.integers(1, 65536, (9, 13)) * (rng.random((9, 13)) >= holes)
    message = SimpleNamespace(format="16UC1; compressedDepth rvl", data=rvl(depth))
    assert np.array_equal(decode_raw_depth(message, "d"), depth)
    message.data = message.data[:-4]
    with pytest.raises(SimadaptError, match="damaged"):
        decode_raw_depth(message, "d")
