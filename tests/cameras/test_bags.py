import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from adapt.cameras.bags import BagTopics, read_bag_frame
from adapt.cameras.messages import decode_raw_depth, decode_rgb
from adapt.errors import SimadaptError

RGB = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
K = np.array([[50, 0, 3.5], [0, 51, 2.5], [0, 0, 1]])


def write_bag(path, depth_frames):
    """Two seconds at 10 Hz. Each depth image reads 1 m plus a tenth of its time."""
    ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)

    def make(name, *fields):
        return store.types[name.replace("/", "/msg/")](*fields)

    def header(ns, frame):
        stamp = make("builtin_interfaces/Time", *divmod(ns, 10**9))
        return make("std_msgs/Header", *[0][:ros1], stamp, frame)

    def image(ns, frame, pixels, encoding):
        data = pixels.copy().view(np.uint8).ravel()
        return make("sensor_msgs/Image", header(ns, frame), 6, 8, encoding, 0, len(data) // 6, data)

    roi = make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    lens = (6, 8, "plumb_bob", np.zeros(5), K.ravel(), np.zeros(9), np.zeros(12), 0, 0, roi)
    plugin = rosbag2.StoragePlugin.MCAP if path.name == "mcap" else rosbag2.StoragePlugin.SQLITE3
    writer = (
        rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=9, storage_plugin=plugin)
    )
    serialize, connections = store.serialize_ros1 if ros1 else store.serialize_cdr, {}
    with writer:
        for tick in range(20):
            ns, depth = 10**18 + tick * 10**8, np.full((6, 8), 1000 + 10 * tick, np.uint16)
            batch = {
                topic: image(ns, frame, depth, "16UC1") for topic, frame in depth_frames.items()
            }
            batch["/cam/color/image_raw"] = image(ns, "color", RGB[..., ::-1], "bgr8")
            batch["/cam/infra/image_raw"] = image(ns, "ir", RGB[..., 0], "mono8")
            batch["/cam/color/camera_info"] = make(
                "sensor_msgs/CameraInfo", header(ns, "color"), *lens
            )
            for topic, message in batch.items():
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=store)
                writer.write(connections[topic], ns, serialize(message, kind))
    return path


@pytest.mark.parametrize("name", ["one.bag", "sqlite", "mcap"])
def test_the_registered_frame_is_found_at_the_time_asked(tmp_path, name):
    bag = write_bag(tmp_path / name, {"/cam/depth/raw": "ir", "/cam/aligned/raw": "color"})
    for path in [bag, *bag.glob("*.db3"), *bag.glob("*.mcap")]:
        frame, camera = read_bag_frame(path, time_s=1.0)
        assert np.array_equal(frame.rgb, RGB)
        assert np.allclose(frame.depth, 1.1)
        assert np.array_equal(camera.matrix, K)


def test_doubt_is_refused_with_the_choices(tmp_path):
    unregistered = write_bag(tmp_path / "a.bag", {"/d": "ir"})
    with pytest.raises(SimadaptError, match="registered"):
        read_bag_frame(unregistered)
    assert np.allclose(read_bag_frame(unregistered, BagTopics(depth="d"))[0].depth, 1)
    with pytest.raises(SimadaptError, match=r"lasts 1\.9 s"):
        read_bag_frame(unregistered, BagTopics(depth="d"), time_s=60)
    with pytest.raises(SimadaptError, match=r"topics\.depth=.*/d, /e"):
        read_bag_frame(write_bag(tmp_path / "b.bag", {"/d": "color", "/e": "color"}))
    (tmp_path / "cut.bag").write_bytes(unregistered.read_bytes()[:9000])
    with pytest.raises(SimadaptError, match="cannot read the bag"):
        read_bag_frame(tmp_path / "cut.bag")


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
