"""The messages of a bag."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from adapt.documents import check_yaml, read_text
from adapt.errors import SimadaptError

IMAGE = "sensor_msgs/msg/Image"
_SDK_IMAGE = "realsense_msgs/msg/Image"
_ROS1_DEFINITIONS = {
    "tf2_msgs/msg/TFMessage": "geometry_msgs/TransformStamped[] transforms",
    # The RealSense SDK appends a field to its images, which their definition in the bag omits.
    _SDK_IMAGE: "std_msgs/Header header\nuint32 height\nuint32 width\nstring encoding\n"
    "uint8 is_bigendian\nuint32 step\nuint8[] data\nfloat32 depth_units",
}


@contextlib.contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """Open a ``.bag``, ``.mcap`` or ``.db3`` file, or a ROS 2 bag's folder or its metadata.yaml."""
    from rosbags import rosbag1, rosbag2

    if not path.exists():
        raise SimadaptError(f"the bag {path} does not exist")
    path = path.parent if path.name == "metadata.yaml" else path
    if (metadata := path / "metadata.yaml").is_file():
        check_yaml(read_text(metadata), metadata)
    is_ros1 = path.is_file() and ".bag" in map(str.lower, path.suffixes[-2:])
    with _reading(path):
        reader = rosbag1.Reader(path) if is_ros1 else rosbag2.Reader(path)
        reader.open()
    with contextlib.closing(reader):
        yield Bag(reader, path, is_ros1)


class Bag:
    """An open bag. Only ROS's standard messages are read, so others in it need no definitions.

    Attributes:
        types: each topic's message type, such as ``sensor_msgs/msg/Image``.
        start_ns, duration_ns: the span of the times at which messages were recorded.
    """

    def __init__(self, reader: Any, path: Path, is_ros1: bool) -> None:
        from rosbags.typesys import Stores, get_types_from_msg, get_typestore

        self.path, self._reader, self._is_ros1 = path, reader, is_ros1
        self.types: dict[str, str] = {c.topic: c.msgtype for c in reader.connections}
        self.start_ns, self.duration_ns = reader.start_time, reader.duration
        self._store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.LATEST)
        for name, definition in _ROS1_DEFINITIONS.items() if is_ros1 else ():
            self._store.register(get_types_from_msg(definition, name))

    def messages(self, topic: str, start_ns: int | None = None) -> Iterator[tuple[int, Any]]:
        """A topic's messages from ``start_ns`` on, each with the time at which it was recorded."""
        connections = [c for c in self._reader.connections if c.topic == topic]
        if connections:  # with none, the reader would give every topic
            with _reading(self.path):
                for connection, time_ns, raw in self._reader.messages(connections, start_ns):
                    yield time_ns, self._decode(raw, connection.msgtype)

    def first(self, topic: str, start_ns: int | None = None) -> Any:
        """A topic's first message from ``start_ns`` on, or None."""
        return next((message for _, message in self.messages(topic, start_ns)), None)

    def _decode(self, raw: bytes, kind: str) -> Any:
        from rosbags.serde import SerdeError

        if not self._is_ros1:
            return self._store.deserialize_cdr(raw, kind)
        try:
            return self._store.deserialize_ros1(raw, kind.replace("tf/msg/tf", "tf2_msgs/msg/TF"))
        except SerdeError, AssertionError:
            if kind != IMAGE:
                raise
            return self._store.deserialize_ros1(raw, _SDK_IMAGE)


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each storage format and compression fails with a type of its own
        raise SimadaptError(f"cannot read the bag {path}: {error}") from error
