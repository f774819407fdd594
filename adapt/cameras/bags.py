"""One RGB-D frame and its camera, from a ROS 1 or ROS 2 bag."""

import re
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adapt.cameras import messages
from adapt.cameras.calibration import read_calibration
from adapt.cameras.camera import Camera, Frame
from adapt.cameras.depth import SensorConfig
from adapt.cameras.rgbd import assemble_frame
from adapt.errors import SimadaptError

if TYPE_CHECKING:
    from rosbags.highlevel import AnyReader

_IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_INFO = ("sensor_msgs/msg/CameraInfo",)
_CANDIDATES = 8
_MOST_SKEW_S = 0.25


@dataclass
class BagTopics:
    """The topics to read. Each is found by itself where the bag leaves no doubt."""

    rgb: str | None = None
    depth: str | None = None
    camera_info: str | None = None


def read_bag_frame(
    path: str | Path,
    topics: BagTopics | None = None,
    time_s: float = 0.0,
    calibration: str | Path | None = None,
    sensor: SensorConfig | None = None,
) -> tuple[Frame, Camera]:
    """The best-synchronised colour and depth among the first images from ``time_s`` into the bag.

    ``path`` is a .bag, .mcap or .db3 file, or a ROS 2 bag's folder. A ``calibration`` file
    replaces the bag's own.
    """
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    path, topics, sensor = Path(path), topics or BagTopics(), sensor or SensorConfig()
    if not path.exists():
        raise SimadaptError(f"the bag {path} does not exist")
    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.LATEST)) as reader:
            bag = _Bag(reader, path)
            rgb_topic, depth_topic = bag.image_topics(topics)
            rgb, depth = bag.pair(rgb_topic, depth_topic, time_s)
            if calibration is None:
                topic = bag.info_topic(topics.camera_info, rgb_topic)
                lens = messages.decode_calibration(bag.first[topic], topic, sensor.rectified)
            else:
                lens = read_calibration(calibration, sensor.rectified)
    except SimadaptError:
        raise
    except Exception as error:  # each storage format and compression fails with a type of its own
        raise SimadaptError(f"cannot read the bag {path}: {error}") from error
    colour = messages.decode_rgb(rgb, rgb_topic)
    raw = messages.decode_raw_depth(depth, depth_topic)
    return assemble_frame(colour, raw, lens, sensor, (rgb_topic, depth_topic), _stamp(rgb))


class _Bag:
    def __init__(self, reader: AnyReader, path: Path) -> None:
        self.reader, self.path = reader, path
        self.first: dict[str, Any] = {}
        self.began_ns: dict[str, int] = {}
        for name, topic in reader.topics.items():
            if topic.msgtype in _IMAGES + _INFO:
                for time_ns, message in self._read(name, None, 1):
                    self.began_ns[name], self.first[name] = time_ns, message

    def image_topics(self, named: BagTopics) -> tuple[str, str]:
        images = self._of_type(_IMAGES)
        depths = [name for name in images if messages.is_depth(self.first[name])]
        colours = [name for name in images if name not in depths]
        likely = [name for name in colours if re.search("colou?r|rgb", name)]
        rgb = self._one("rgb", named.rgb, colours, likely)
        aligned = self._in_frame_of(rgb, depths)
        if depths and not aligned and not named.depth:
            raise SimadaptError(
                f"no depth in {self.path} has the frame_id of {rgb}, so none seems registered to "
                f"it; if one is, name it with topics.depth= ({', '.join(depths)})"
            )
        return rgb, self._one("depth", named.depth, depths, aligned)

    def info_topic(self, named: str | None, rgb: str) -> str:
        infos = self._of_type(_INFO)
        beside = [name for name in infos if rgb.startswith(name.rpartition("/")[0] + "/")]
        return self._one("camera_info", named, infos, beside or self._in_frame_of(rgb, infos))

    def pair(self, rgb: str, depth: str, time_s: float) -> tuple[Any, Any]:
        start = self.reader.start_time + round(time_s * 1e9)
        both_running = max(start, self.began_ns[rgb], self.began_ns[depth])
        begin = max(start, both_running - round(_MOST_SKEW_S * 1e9))
        streams = ([m for _, m in self._read(name, begin, _CANDIDATES)] for name in (rgb, depth))
        pairs = sorted(product(*streams), key=lambda p: abs(_stamp(p[0]) - _stamp(p[1])))
        if not pairs or abs(_stamp(pairs[0][0]) - _stamp(pairs[0][1])) > _MOST_SKEW_S:
            raise SimadaptError(
                f"{self.path} lasts {self.reader.duration / 1e9:.1f} s, and from time_s={time_s:g} "
                f"it has no {rgb} and {depth} stamped within {_MOST_SKEW_S} s of each other"
            )
        return pairs[0]

    def _read(self, topic: str, start_ns: int | None, count: int) -> list[tuple[int, Any]]:
        stream = self.reader.messages(self.reader.topics[topic].connections, start_ns)
        return [(t, self.reader.deserialize(raw, c.msgtype)) for c, t, raw in islice(stream, count)]

    def _of_type(self, types: tuple[str, ...]) -> list[str]:
        return [name for name in self.first if self.reader.topics[name].msgtype in types]

    def _in_frame_of(self, topic: str, names: list[str]) -> list[str]:
        frames = {name: self.first[name].header.frame_id.lstrip("/") for name in (topic, *names)}
        return [name for name in names if frames[name] == frames[topic]]

    def _one(self, key: str, named: str | None, possible: list[str], likely: list[str]) -> str:
        found = likely or possible
        if named:
            found = [name for name in possible if name.strip("/") == named.strip("/")]
        # An image and its compressed copy are one choice.
        found = [name for name in found if name.rpartition("/")[0] not in found]
        if len(found) == 1:
            return found[0]
        if not possible:
            raise SimadaptError(f"{self.path} has no {key} topic: {', '.join(self.reader.topics)}")
        raise SimadaptError(
            f"set topics.{key}= to one of those in {self.path}: {', '.join(possible)}"
        )


def _stamp(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)
