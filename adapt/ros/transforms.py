"""Poses from TF."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from adapt.cameras.poses import poses_above
from adapt.ros.node import Node

TF_MESSAGE = "tf2_msgs/msg/TFMessage"


class Transforms:
    """The newest transform of every frame on ``/tf`` and ``/tf_static``; for things at rest."""

    def __init__(self, node: Node) -> None:
        self._parents: dict[str, Any] = {}
        node.subscribe("/tf", TF_MESSAGE, self._take, depth=100)
        node.subscribe("/tf_static", TF_MESSAGE, self._take, depth=100, latched=True)

    def pose(self, frame: str, reference: str) -> np.ndarray | None:
        """The ``(4, 4)`` pose of `frame` in `reference`, or None while nothing joins them."""
        above, below = self._ancestors(reference), self._ancestors(frame)
        common = next((name for name in below if name in above), None)
        return None if common is None else np.linalg.inv(above[common]) @ below[common]

    def lacking(self, frame: str, reference: str) -> list[str]:
        """What keeps it from giving that pose."""
        if self.pose(frame, reference) is not None:
            return []
        links = list(self._parents.values())
        known = {name for link in links for name in (link.child_frame_id, link.header.frame_id)}
        heard = ", ".join(sorted(known)) or "no frames"
        return [f"TF did not join {frame!r} to {reference!r} (it has {heard})"]

    def _take(self, message: Any) -> None:
        for link in message.transforms:
            self._parents[link.child_frame_id.lstrip("/")] = link

    def _ancestors(self, frame: str) -> dict[str, np.ndarray]:
        return poses_above(frame.lstrip("/"), self._parents, "TF's transform to {}".format)


def transform_fields(pose: np.ndarray, frame: str, reference: str, time_s: float = 0.0) -> dict:
    """A TransformStamped that gives the ``(4, 4)`` `pose` of `frame` in `reference`."""
    transform = {
        "translation": dict(zip("xyz", pose[:3, 3], strict=True)),
        "rotation": dict(zip("xyzw", Rotation.from_matrix(pose[:3, :3]).as_quat(), strict=True)),
    }
    header = {"stamp": time_s, "frame_id": reference}
    return {"header": header, "child_frame_id": frame, "transform": transform}
