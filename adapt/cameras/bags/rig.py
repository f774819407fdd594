"""The colour and depth cameras of a bag: their topics, and where one is from the other."""

import logging
import re
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from adapt.cameras.bags.bag import IMAGE, Bag
from adapt.cameras.messages import is_depth, stamp
from adapt.cameras.poses import poses_above, transform_matrix
from adapt.errors import SimadaptError

_IMAGES = (IMAGE, "sensor_msgs/msg/CompressedImage")
_INFO = "sensor_msgs/msg/CameraInfo"
_SDK_STREAM = re.compile(r"(/device_\d+/sensor_\d+)/(Color|Depth)_\d+(?=/image/data)")
_MOST_TRANSFORMS = 500

_log = logging.getLogger(__name__)


@dataclass
class BagTopics:
    """The topics to read. Each is found by itself where the bag leaves no doubt."""

    rgb: str | None = None
    depth: str | None = None
    camera_info: str | None = None


def find_rig(bag: Bag, named: BagTopics) -> Rig:
    """The cameras that ``named`` asks for, or else the only ones that the bag has."""
    is_sdk = any(map(_SDK_STREAM.match, bag.types))
    return (SdkRig if is_sdk else Rig)(bag, named)


class Rig:
    """Two cameras as ROS drivers publish them: each has a frame_id, and tf joins the frames.

    Attributes:
        rgb, depth: the topics of the images.
        began_ns: when both had begun to be recorded.
    """

    def __init__(self, bag: Bag, named: BagTopics) -> None:
        self.bag, self._named = bag, named
        self._first: dict[str, Any] = {}
        began_ns = {}
        for topic, kind in sorted(bag.types.items()):
            if kind in (*_IMAGES, _INFO):
                for time_ns, message in islice(bag.messages(topic), 1):
                    began_ns[topic], self._first[topic] = time_ns, message
        self._infos = [topic for topic in self._first if bag.types[topic] == _INFO]
        images = [topic for topic in self._first if topic not in self._infos]
        depths = [topic for topic in images if is_depth(self._first[topic])]
        colours = [topic for topic in images if topic not in depths]
        self.rgb = self._one("rgb", named.rgb, colours, _matching("colou?r|rgb", colours))
        # Infrared and confidence images are 16 bits wide too.
        others = _matching(
            r"(\b|_)(ir|infra[a-z]*|confidence|amplitude|disparity)(\b|_|\d)", depths
        )
        likely = [topic for topic in depths if topic not in others] or _matching("depth", depths)
        if not likely and not named.depth:
            depths = []
        self.depth = self._one("depth", named.depth, depths, self._with_colour(likely) or likely)
        self.began_ns = max(began_ns[self.rgb], began_ns[self.depth])

    def time_s(self, recorded_ns: int, image: Any) -> float:
        """When an image was taken, on a clock that both cameras share."""
        return stamp(image) or recorded_ns / 1e9

    def colour_info(self, required: bool) -> str | None:
        """The topic of the colour camera's CameraInfo."""
        named, own = self._named.camera_info, self._infos_of(self.rgb)
        if not (required or named):
            return own[0] if len(own) == 1 else None
        # A camera_info that belongs with the depth says nothing of a colour camera elsewhere.
        if not (own or named or self.shares_frame()) and self._infos:
            raise SimadaptError(
                f"{self.bag.path} has no camera_info for {self.rgb}: give camera=, or set "
                f"topics.camera_info= to one of {', '.join(self._infos)}"
            )
        return self._one("camera_info", named, self._infos, own)

    def depth_info(self) -> str | None:
        """The topic of the depth camera's own CameraInfo, if it has one."""
        # Depth that a driver has registered may lie beside the unregistered camera's CameraInfo.
        frames = ("", self._frame(self.depth))
        return next((t for t in self._beside(self.depth) if self._frame(t) in frames), None)

    def shares_frame(self) -> bool:
        """Whether the depth is seen from where the colour is."""
        return self._frame(self.depth) == self._frame(self.rgb)

    def depth_scale(self, image: Any) -> float | None:
        """The metres per unit of this depth image, if the bag states them."""
        return None

    def depth_to_colour(self, time_ns: int) -> np.ndarray | None:
        """The ``(4, 4)`` pose of the depth camera in the colour camera's frame, if tf gives it."""
        if self.shares_frame():
            return np.eye(4)
        streams = (
            islice(self.bag.messages(topic, start), _MOST_TRANSFORMS)
            for suffix, start in (("/tf_static", None), ("/tf", time_ns))
            for topic in self.bag.types
            if topic.endswith(suffix)
        )
        parents: dict[str, Any] = {}
        for _, message in chain.from_iterable(streams):
            for link in message.transforms:
                parents.setdefault(link.child_frame_id.lstrip("/"), link)
        depth, colour = (
            poses_above(self._frame(topic), parents, lambda _: self._link_name)
            for topic in (self.depth, self.rgb)
        )
        common = next((frame for frame in depth if frame in colour), None)
        return None if common is None else np.linalg.inv(colour[common]) @ depth[common]

    @property
    def _link_name(self) -> str:
        return f"a transform between the cameras of {self.bag.path}"

    def _frame(self, topic: str) -> str:
        return self._first[topic].header.frame_id.lstrip("/")

    def _with_colour(self, topics: list[str]) -> list[str]:
        return [topic for topic in topics if self._frame(topic) == self._frame(self.rgb)]

    def _beside(self, image: str) -> list[str]:
        """The CameraInfo topics in the namespace that is nearest above an image's."""
        above = [info for info in self._infos if image.startswith(self._namespace(info) + "/")]
        nearest = max((len(self._namespace(info)) for info in above), default=0)
        return [info for info in above if len(self._namespace(info)) == nearest]

    def _namespace(self, info: str) -> str:
        return info.rpartition("/")[0]

    def _infos_of(self, image: str) -> list[str]:
        return self._beside(image) or self._with_colour(self._infos)

    def _one(self, key: str, named: str | None, possible: list[str], likely: list[str]) -> str:
        found = likely or possible
        if named:
            found = [name for name in possible if name.strip("/") == named.strip("/")]
        # An image and its compressed copy are one choice.
        found = [name for name in found if name.rpartition("/")[0] not in found]
        if len(found) == 1:
            return found[0]
        if not possible:
            listed = ", ".join(self._first or self.bag.types)
            raise SimadaptError(f"{self.bag.path} has no {key} topic: {listed}")
        raise SimadaptError(
            f"set topics.{key}= to one of those in {self.bag.path}: {', '.join(possible)}"
        )


class SdkRig(Rig):
    """Two streams as the RealSense SDK and its viewer record them, which is never registered.

    A stream's topics are ``/device_0/sensor_1/Color_0/`` and ``image/data``, ``info/camera_info``
    or ``tf/N``. The last takes points from the device's reference frame N into the stream's.
    """

    def time_s(self, recorded_ns: int, image: Any) -> float:
        return recorded_ns / 1e9  # the stamps of two sensors can be on different clocks

    def shares_frame(self) -> bool:
        return False  # the SDK keeps its file version where ROS has the frame_id

    def depth_scale(self, image: Any) -> float | None:
        option = f"{self.depth.rsplit('/', 3)[0]}/option/Depth[ _]Units/value"
        stated = (self.bag.first(topic) for topic in _matching(option, list(self.bag.types)))
        scale = getattr(image, "depth_units", 0) or next((m.data for m in stated if m), 0)
        return float(scale) if scale > 0 else None

    def depth_to_colour(self, time_ns: int) -> np.ndarray | None:
        depth, colour = (self._from_reference(topic) for topic in (self.depth, self.rgb))
        if not depth and not colour:
            _log.warning("%s has no extrinsics; its cameras are taken to coincide", self.bag.path)
            return np.eye(4)
        for reference, pose in colour.items():
            if reference in depth or not depth:  # the depth stream is the usual reference
                return pose @ np.linalg.inv(depth.get(reference, np.eye(4)))
        return None

    def _from_reference(self, image: str) -> dict[str, np.ndarray]:
        prefix = image.removesuffix("image/data") + "tf/"
        return {
            topic.removeprefix(prefix): transform_matrix(transform, self._link_name)
            for topic in self.bag.types
            if topic.startswith(prefix) and (transform := self.bag.first(topic))
        }

    @property
    def _link_name(self) -> str:
        return f"a transform between the cameras of {self.bag.path}"

    def _frame(self, topic: str) -> str:
        return ""

    def _with_colour(self, topics: list[str]) -> list[str]:
        return [t for t in topics if t.split("/")[1] == self.rgb.split("/")[1] and "Depth_" in t]

    def _namespace(self, info: str) -> str:
        return info.removesuffix("/info/camera_info")

    def _infos_of(self, image: str) -> list[str]:
        return self._beside(image)


def _matching(pattern: str, topics: list[str]) -> list[str]:
    return [topic for topic in topics if re.search(pattern, topic, re.IGNORECASE)]
