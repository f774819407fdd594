"""RVL, the lossless depth codec of A. Wilson (2017), which ROS's compressedDepth can use.

The image is a sequence of runs: a count of zeros, a count of other pixels, and the difference of
each of those from the one before. Every number is written in groups of three bits, the lowest
first, and a fourth bit says that another group follows.
"""

import numpy as np

from adapt.cameras.images import check_size
from adapt.errors import SimadaptError


def decode_rvl(content: bytes, source: object) -> np.ndarray:
    """``(H, W)`` uint16, from the width, the height and the code as image_transport sends them."""
    damaged = SimadaptError(f"an RVL image on {source} is damaged")
    if len(content) < 12:
        raise damaged
    width, height = np.frombuffer(content, "<u4", 2).tolist()
    check_size(source, width, height)
    size = width * height
    # A pixel takes at most six groups, and its share of the counts two more.
    values = _numbers(np.frombuffer(content, "<u4", min(len(content) // 4 - 2, size + 2), 8))
    is_pixel, is_difference = np.zeros(size, bool), np.zeros(values.size, bool)
    pixel = at = 0
    while pixel < size:
        counts = values[at : at + 2].tolist()
        if len(counts) < 2 or not sum(counts):
            raise damaged
        pixel, at = pixel + sum(counts), at + 2 + counts[1]
        is_pixel[pixel - counts[1] : pixel] = is_difference[at - counts[1] : at] = True
    if pixel > size or at > values.size:
        raise damaged
    zigzag = values[is_difference].astype(np.int32)
    depth = np.zeros(size, np.uint16)
    depth[is_pixel] = np.cumsum((zigzag >> 1) ^ -(zigzag & 1), dtype=np.int32).astype(np.uint16)
    return depth.reshape(height, width)


def _numbers(words: np.ndarray) -> np.ndarray:
    """The numbers in 32-bit words, whose groups are read from the top."""
    octets = words.astype(">u4").view(np.uint8)
    groups = np.column_stack([octets >> 4, octets & 15]).ravel()
    ends = np.flatnonzero(groups < 8)
    lengths = np.diff(ends, prepend=-1)
    values = groups[ends].astype(np.uint32)
    for back in range(1, min(lengths.max(initial=0), 10)):
        longer = np.flatnonzero(lengths > back)
        values[longer] = values[longer] << 3 | groups[ends[longer] - back] & 7
    return values
