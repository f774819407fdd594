import struct

import cv2
import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import RigidTransform, Rotation

from adapt.cameras.bags import BagTopics, read_bag_frame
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


# A floor seen at a slant, with a card floating over it, through two cameras that differ.
COLOUR = np.array([[150, 0, 80], [0, 150, 60], [0, 0, 1.0]])
DEPTH = np.array([[70, 0, 63], [0, 70, 49], [0, 0, 1.0]])
DEPTH_TO_COLOUR = RigidTransform.from_components(
    [0.05, 0.004, -0.01], Rotation.from_rotvec([0.02, -0.03, 0.01])
)


def render(matrix, width, height, pose):
    v, u = np.mgrid[:height, :width]
    rays = np.dstack([u, v, np.ones_like(u)]) @ np.linalg.inv(matrix).T @ pose.as_matrix()[:3, :3].T
    origin, normal = pose.translation, np.array([0, 0.5, 1])
    floor, card = (1.2 - origin @ normal) / (rays @ normal), (0.6 - origin[2]) / rays[..., 2]
    on_card = np.abs(origin + rays * card[..., None])[..., :2].max(axis=-1) < 0.08
    return np.where(on_card, card, floor)


class Recorder:
    """Writes each message once, at one second."""

    def __init__(self, path):
        self.path, self.ros1, self.messages = path, path.suffix == ".bag", []
        self.store = get_typestore(Stores.ROS1_NOETIC if self.ros1 else Stores.ROS2_HUMBLE)
        if self.ros1:
            text = "geometry_msgs/TransformStamped[] transforms"
            self.store.register(get_types_from_msg(text, "tf2_msgs/msg/TFMessage"))

    def make(self, name, *fields):
        return self.store.types[name.replace("/", "/msg/")](*fields)

    def header(self, frame, seconds=1):
        time = self.make("builtin_interfaces/Time", seconds, 0)
        return self.make("std_msgs/Header", *[0][: self.ros1], time, frame)

    def image(self, topic, frame, pixels, encoding, seconds=1, tail=b""):
        layout = (*pixels.shape[:2], encoding, 0, pixels[0].nbytes, pixels.view(np.uint8).ravel())
        self.add(topic, self.make("sensor_msgs/Image", self.header(frame, seconds), *layout), tail)

    def info(self, topic, frame, matrix, size, binning=0, k1=0.0):
        roi = self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        ideal = np.c_[matrix, np.zeros(3)].ravel()
        lens = ("plumb_bob", np.array([k1, 0, 0, 0, 0]), matrix.ravel(), np.eye(3).ravel(), ideal)
        fields = (self.header(frame), *size[::-1], *lens, binning, binning, roi)
        self.add(topic, self.make("sensor_msgs/CameraInfo", *fields))

    def transform(self, pose):
        translation = self.make("geometry_msgs/Vector3", *pose.translation)
        rotation = self.make("geometry_msgs/Quaternion", *pose.rotation.as_quat())
        return self.make("geometry_msgs/Transform", translation, rotation)

    def add(self, topic, message, tail=b""):
        self.messages.append((topic, message, tail))

    def read(self, **topics):
        path = self.path.with_stem(f"{len(self.messages)}_{len(topics)}")
        serialize = self.store.serialize_ros1 if self.ros1 else self.store.serialize_cdr
        with rosbag1.Writer(path) if self.ros1 else rosbag2.Writer(path, version=9) as writer:
            for topic, message, tail in self.messages:
                kind = message.__msgtype__
                connection = writer.add_connection(topic, kind, typestore=self.store)
                writer.write(connection, 10**9, bytes(serialize(message, kind)) + tail)
        return read_bag_frame(path, BagTopics(**topics))


def assert_registered(depth):
    truth = render(COLOUR, 160, 120, RigidTransform.identity())
    card = (truth < 0.61).astype(np.uint8)
    clear = cv2.morphologyEx(card, cv2.MORPH_GRADIENT, np.ones((9, 9), np.uint8)) == 0
    assert np.nanmax(np.abs(depth - truth)[clear]) < 0.001
    # Left of the card is floor that the depth camera cannot see; the rest is all measured.
    assert np.isnan(depth[45:75, 56:59]).all()
    assert np.isfinite(depth[:, 65:][clear[:, 65:]]).all()
    assert not ((depth > 0.62) & (depth < 0.95)).any()


@pytest.mark.parametrize("unit_in", ["Depth Units", "Depth_Units", "image"])
def test_a_bag_of_the_realsense_sdk(tmp_path, unit_in):
    bag = Recorder(tmp_path / "sdk.bag")
    colour, depth = "/device_0/sensor_1/Color_0", "/device_0/sensor_0/Depth_0"
    raw = np.round(render(DEPTH, 128, 96, DEPTH_TO_COLOUR) / 25e-5).astype(np.uint16)
    tail = struct.pack("<f", 25e-5) if unit_in == "image" else b""
    bag.image(f"{depth}/image/data", "1", raw, "mono16", seconds=99, tail=tail)
    bag.image("/device_0/sensor_0/Infrared_1/image/data", "1", raw, "16UC1")
    bag.image(f"{colour}/image/data", "1", np.zeros((120, 160, 2), np.uint8), "YUYV")
    bag.info(f"{depth}/info/camera_info", "", DEPTH, (128, 96))
    bag.info(f"{colour}/info/camera_info", "", COLOUR, (160, 120))
    reference = RigidTransform.from_components([0.1, 0, 0], Rotation.from_rotvec([0, 0, 0.3]))
    bag.add(f"{depth}/tf/0", bag.transform(reference))
    bag.add(f"{colour}/tf/0", bag.transform(DEPTH_TO_COLOUR * reference))
    if not tail:
        bag.add(f"/device_0/sensor_0/option/{unit_in}/value", bag.make("std_msgs/Float32", 25e-5))
    assert_registered(bag.read()[0].depth)


@pytest.mark.parametrize("name", ["one.bag", "two"])
def test_a_drivers_own_depth_is_registered_through_tf(tmp_path, name):
    bag = Recorder(tmp_path / name)
    raw = render(DEPTH, 128, 96, DEPTH_TO_COLOUR).astype(np.float32)
    bag.image("/cam/depth/image_rect_raw", "depth", raw, "32FC1")
    bag.image("/cam/color/image_raw", "colour", np.zeros((120, 160, 3), np.uint8), "rgb8")
    bag.info("/cam/depth/camera_info", "depth", DEPTH, (128, 96))
    bag.info("/cam/color/camera_info", "colour", COLOUR, (160, 120))
    for topics in ({}, {"depth": "/cam/depth/image_rect_raw"}):
        with pytest.raises(SimadaptError, match=r"not registered.*tf_static"):
            bag.read(**topics)
    optical = RigidTransform.from_rotation(Rotation.from_euler("xyz", [-90, 0, -90], degrees=True))
    links = [
        bag.make("geometry_msgs/TransformStamped", bag.header("link"), child, bag.transform(pose))
        for child, pose in (("colour", optical), ("depth", optical * DEPTH_TO_COLOUR))
    ]
    bag.add("/tf_static", bag.make("tf2_msgs/TFMessage", links))
    assert_registered(bag.read()[0].depth)


def test_binned_and_rectified_images(tmp_path):
    bag = Recorder(tmp_path / "a.bag")
    bag.image("/cam/rgb/image_rect_color", "c", np.zeros((120, 160, 3), np.uint8), "rgb8")
    bag.image("/cam/registered/image_raw", "c", np.full((120, 160), 900, np.uint16), "16UC1")
    bag.info("/cam/rgb/camera_info", "c", np.diag([2, 2, 1]) @ COLOUR, (320, 240), 2, k1=0.2)
    _, camera = bag.read()
    assert np.array_equal(camera.matrix, COLOUR)
    assert camera.distortion is None


def test_rectified_depth_is_bent_to_fit_raw_colour(tmp_path):
    bag = Recorder(tmp_path / "a.bag")
    ideal = np.tile(np.linspace(1, 1.159, 160, dtype=np.float32), (120, 1))
    bag.image("/cam/rgb/image_raw", "c", np.zeros((120, 160, 3), np.uint8), "rgb8")
    bag.image("/cam/registered/image_rect", "c", ideal, "32FC1")
    for name in ("rgb", "registered"):
        bag.info(f"/cam/{name}/camera_info", "c", COLOUR, (160, 120), k1=0.5)
    # x / z = 0.4 is ideal column 140, which the lens puts at 80 + 60 (1 + 0.5 * 0.16) = 144.8.
    assert bag.read()[0].depth[60, 145] == pytest.approx(1.1402, abs=2e-4)


def test_registered_depth_is_not_moved_by_the_calibration_beside_it(tmp_path):
    bag = Recorder(tmp_path / "a.bag")
    bag.image("/cam/rgb/image_raw", "c", np.zeros((120, 160, 3), np.uint8), "rgb8")
    bag.image("/cam/depth/aligned", "c", np.full((120, 160), 900, np.uint16), "16UC1")
    bag.info("/cam/rgb/camera_info", "c", COLOUR, (160, 120))
    bag.info("/cam/depth/camera_info", "d", DEPTH, (128, 96))
    assert np.allclose(bag.read()[0].depth, 0.9)
