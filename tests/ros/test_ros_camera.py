from types import SimpleNamespace

import numpy as np
import pytest

from adapt.errors import SimadaptError
from adapt.ros.camera import CameraTopics, RosCamera


def camera_on(depth_frame, **names):
    """A camera that has been given one message on each topic."""
    topics = CameraTopics(**names)

    def image(frame, encoding, pixels):
        header = SimpleNamespace(frame_id=frame, stamp=SimpleNamespace(sec=1, nanosec=0))
        layout = {"height": 6, "width": 8, "step": pixels[0].nbytes, "is_bigendian": 0}
        return SimpleNamespace(header=header, encoding=encoding, data=pixels.tobytes(), **layout)

    roi = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
    lens = {"K": [50, 0, 4, 0, 50, 3, 0, 0, 1], "P": [48, 0, 4, 0, 0, 48, 3, 0, 0, 0, 1, 0]}
    messages = {
        topics.rgb: image("colour", "rgb8", np.zeros((6, 8, 3), np.uint8)),
        topics.depth: image(depth_frame, "16UC1", np.full((6, 8), 900, np.uint16)),
        topics.camera_info: SimpleNamespace(D=[0.1, 0, 0, 0, 0], roi=roi, **lens),
    }
    node = SimpleNamespace(subscribe=lambda topic, _, take, *__: take(messages[topic]))
    return RosCamera(node, topics).calibrate(np.eye(4))


def test_depth_from_another_camera_is_refused():
    with pytest.raises(SimadaptError, match="registration"):
        camera_on("depth", depth="/camera/depth/image_rect_raw")


def test_a_rectified_topic_is_not_undistorted_again():
    raw = camera_on("colour")
    rectified = camera_on("colour", rgb="/camera/color/image_rect_color")
    assert (raw.matrix[0, 0], raw.distortion[0]) == (50, 0.1)
    assert (rectified.matrix[0, 0], rectified.distortion) == (48, None)
