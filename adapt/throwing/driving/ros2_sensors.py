"""What watches the ball through ROS 2: a topic of landings, a tracker, or an RGB-D camera."""

from copy import replace
from typing import Any, Protocol

import numpy as np
from scipy.spatial.transform import Rotation

from adapt.cameras.poses import read_pose
from adapt.errors import SimadaptError
from adapt.ros.camera import RosCamera
from adapt.ros.node import seconds
from adapt.ros.ros2 import Ros2Node
from adapt.ros.transforms import Transforms
from adapt.throwing.driving import Aborted, Record
from adapt.throwing.driving.ros2_config import CameraConfig, Ros2Config

_SAME_CLOCK_S = 0.3
_LANDING_PATIENCE_S = 5.0
_FRAMES_QUEUED = 120


class BaseFrame:
    """Takes poses from TF's frames into the base frame.

    Args:
        name: TF's name of the model's frame; None if sensors give the base frame themselves.
        turn: from the model's frame to the base frame, in radians about z.
    """

    def __init__(self, node: Ros2Node, name: str | None, turn: float | None) -> None:
        if name and turn is None:
            raise SimadaptError(
                "this folder does not say how its base frame lies in the model's, so driver.frame "
                "cannot be used: have the sensors give the base frame, or make a new folder"
            )
        self._name, self._transforms = name or "", Transforms(node) if name else None
        self._turned = np.eye(4)
        self._turned[:3, :3] = Rotation.from_euler("z", -(turn or 0.0)).as_matrix()

    def lacking(self, frame: str) -> list[str]:
        """What keeps it from placing `frame`."""
        return self._transforms.lacking(frame, self._name) if self._transforms else []

    def pose(self, frame: str) -> np.ndarray | None:
        """(4, 4) from `frame` to the base frame; None if TF does not join them."""
        if not self._transforms:
            return np.eye(4)
        pose = self._transforms.pose(frame or self._name, self._name)
        return None if pose is None else self._turned @ pose


class Sensor(Protocol):
    """Records one flight at a time."""

    patience_s: float
    """How long after the ball should have landed it may still become `is_done`."""

    def lacking(self) -> list[str]:
        """What keeps it from watching."""

    def begin(self) -> None:
        """Forget all that came before."""

    def is_done(self, until_s: float) -> bool:
        """Whether all has arrived that was seen by this time of ROS's clock."""

    def end(self, start_s: float) -> Record:
        """What it saw, on a clock that is zero at `start_s`."""


def make_sensor(node: Ros2Node, config: Ros2Config, base: BaseFrame) -> Sensor | None:
    """The one that `config` names, if any."""
    if config.camera.pose:
        return CameraSensor(node, config.camera, base)
    if config.track:
        return Tracker(node, config.track, base)
    return LandingTopic(node, config.landing, base) if config.landing else None


class Tracker:
    """Positions of the ball, in any of ROS's messages that hold a point or a pose."""

    patience_s = _SAME_CLOCK_S

    def __init__(self, node: Ros2Node, topic: str, base: BaseFrame) -> None:
        self._node, self._topic, self._base = node, topic, base
        self._heard: list[tuple[float, Any]] | None = None
        node.subscribe(topic, None, self._take, depth=1000)

    def lacking(self) -> list[str]:
        # It may well be silent until there is a ball to see.
        return [] if self._node.publishers(self._topic) else [f"nothing publishes {self._topic}"]

    def begin(self) -> None:
        self._heard = []

    def is_done(self, until_s: float) -> bool:
        return False

    def end(self, start_s: float) -> Record:
        rows = self._rows()
        return Record(track=rows - [start_s, 0, 0, 0])

    def _take(self, message: Any) -> None:
        if (heard := self._heard) is not None:
            heard.append((self._node.now(), message))

    def _rows(self) -> np.ndarray:
        """(N, 4) times on ROS's clock, and points in the base frame."""
        heard, self._heard, rows = self._heard or [], None, []
        for received_s, message in heard:
            header = getattr(message, "header", None)
            if (pose := self._base.pose(frame := header.frame_id if header else "")) is None:
                raise SimadaptError(f"{self._topic}: {self._base.lacking(frame)[0]}")
            stamp_s = (header and seconds(header.stamp)) or received_s
            rows.append([stamp_s, *(pose @ [*self._point(message), 1])[:3], received_s])
        table = np.reshape(rows, (-1, 5))
        # A tracker's computer may keep another time. Its intervals are still the better ones.
        if len(table) and abs(ahead_s := (table[:, 0] - table[:, 4]).max()) > _SAME_CLOCK_S:
            table[:, 0] -= ahead_s
        return table[np.isfinite(table).all(1), :4]

    def _point(self, message: Any) -> tuple[float, float, float]:
        for name in ("pose", "pose", "position", "point", "transform", "translation"):
            message = getattr(message, name, message)
        if not all(hasattr(message, axis) for axis in "xyz"):
            raise SimadaptError(f"{self._topic} holds no point: publish a PointStamped or a pose")
        return message.x, message.y, message.z


class LandingTopic(Tracker):
    """The first point that is published after the release is the landing."""

    patience_s = _LANDING_PATIENCE_S

    def is_done(self, until_s: float) -> bool:
        return bool(self._heard)

    def end(self, start_s: float) -> Record:
        rows = self._rows()
        return Record(landing=rows[0, 1:]) if len(rows) else Record(track=rows)


class CameraSensor:
    """Every frame of an RGB-D camera during a flight."""

    patience_s = 2.0

    def __init__(self, node: Ros2Node, config: CameraConfig, base: BaseFrame) -> None:
        self._pose = None if config.pose == "tf" else read_pose(str(config.pose))
        self._camera, self._base = RosCamera(node, config, _FRAMES_QUEUED), base

    def lacking(self) -> list[str]:
        if (lacking := self._camera.lacking()) or self._pose is not None:
            return lacking
        return self._base.lacking(self._camera.frame_id)

    def begin(self) -> None:
        self._camera.start_recording()

    def is_done(self, until_s: float) -> bool:
        return self._camera.newest_s >= until_s

    def end(self, start_s: float) -> Record:
        pose = self._base.pose(self._camera.frame_id) if self._pose is None else self._pose
        camera = self._camera.calibrate(np.asarray(pose))
        if not (frames := self._camera.end_recording()):
            raise Aborted("the camera gave no frame during the throw")
        frames = [replace(frame, time_s=frame.time_s - start_s) for frame in frames]
        return Record(frames=frames, camera=camera)
