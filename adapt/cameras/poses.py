"""Poses: the camera's in a text file, and any frame's in a tree of ROS transforms."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import RigidTransform, Rotation

from adapt.errors import SimadaptError
from adapt.storage import write_atomically
from adapt.tables import read_table

_FARTHEST_M = 100


def read_pose(path: str | Path) -> np.ndarray:
    """``camera_to_robot``, with the rounding of its rotation undone."""
    values = read_table(path).values
    if values.size not in (12, 16) or values.shape not in ((4, 4), (3, 4), (1, 16), (16, 1)):
        rows, columns = values.shape
        raise SimadaptError(f"the pose in {path} must be 4 x 4, not {rows} x {columns}")
    pose = np.eye(4)
    pose[: values.size // 4] = values.reshape(-1, 4)
    if not np.allclose(pose[3], [0, 0, 0, 1], atol=1e-6):
        raise SimadaptError(
            f"the last row of the pose in {path} must be 0 0 0 1; is it transposed?"
        )
    rotation = pose[:3, :3]
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=0.02) or np.linalg.det(rotation) < 0:
        raise SimadaptError(f"the pose in {path} is not rigid: its upper 3 x 3 is no rotation")
    if (distance := np.linalg.norm(pose[:3, 3])) > _FARTHEST_M:
        raise SimadaptError(
            f"the pose in {path} puts the camera {distance:.0f} m from the robot; "
            "its translation is probably in millimetres, and must be in metres"
        )
    pose[:3, :3] = Rotation.from_matrix(rotation).as_matrix()
    return pose


def write_pose(path: Path, pose: np.ndarray) -> None:
    """Write what :func:`read_pose` reads."""
    write_atomically(path, "".join(" ".join(f"{x:.9f}" for x in row) + "\n" for row in pose))


def read_hand_poses(path: str | Path) -> RigidTransform:
    """A pose for each row of a table: x, y, z in metres, and qx, qy, qz, qw or rx, ry, rz.

    Those are a quaternion, or a rotation vector in radians. With no header, a row is a 4 x 4
    matrix, row by row. Other columns are left aside.
    """
    table = read_table(path, text=True)
    names = [re.sub(r"[ _]|[(\[](m|rad)[)\]]", "", name.casefold()) for name in table.names or ()]

    def columns(*wanted: str) -> np.ndarray | None:
        return table.numbers(map(names.index, wanted)) if set(wanted) <= set(names) else None

    places, quaternions = columns("x", "y", "z"), columns("qx", "qy", "qz", "qw")
    if not names and table.values.shape[1] == 16:
        matrices = table.numbers(range(16)).reshape(-1, 4, 4)
        turns, places = matrices[:, :3, :3], matrices[:, :3, 3]
        rigid = (
            np.allclose(turns @ turns.mT, np.eye(3), atol=0.02) and min(np.linalg.det(turns)) > 0
        )
        if not (rigid and np.allclose(matrices[:, 3], [0, 0, 0, 1])):
            raise SimadaptError(f"a row of {path} is no rigid 4 x 4 matrix; is it transposed?")
        rotations = Rotation.from_matrix(turns)
    elif places is not None and quaternions is not None:
        if not np.allclose(np.linalg.norm(quaternions, axis=1), 1, atol=0.02):
            raise SimadaptError(f"the quaternions in {path} are not of length one")
        rotations = Rotation.from_quat(quaternions)
    elif places is not None and (vectors := columns("rx", "ry", "rz")) is not None:
        if np.abs(vectors).max() > 2 * np.pi:
            raise SimadaptError(f"rx, ry and rz in {path} must be a rotation vector in radians")
        rotations = Rotation.from_rotvec(vectors)
    else:
        raise SimadaptError(f"{path} needs a header with x, y, z, and qx, qy, qz, qw or rx, ry, rz")
    if np.abs(places).max() > _FARTHEST_M / 10:
        raise SimadaptError(f"x, y and z in {path} must be in metres, and seem to be millimetres")
    return RigidTransform.from_components(places, rotations)


def poses_above(
    frame: str, parents: Mapping[str, Any], name_link: Callable[[str], str]
) -> dict[str, np.ndarray]:
    """The ``(4, 4)`` pose of `frame` in itself and in each frame above it.

    Args:
        parents: by the name of its child frame, each TransformStamped.
        name_link: from a child frame, what a refusal calls its transform.
    """
    poses = {frame: np.eye(4)}
    while (link := parents.get(frame)) is not None:
        pose, frame = poses[frame], link.header.frame_id.lstrip("/")
        if frame in poses:
            break
        poses[frame] = transform_matrix(link.transform, name_link(link.child_frame_id)) @ pose
    return poses


def transform_matrix(transform: Any, name: str) -> np.ndarray:
    """A ROS Transform as a ``(4, 4)`` matrix. `name` is what a refusal calls it."""
    from scipy.spatial.transform import Rotation

    q, t = transform.rotation, transform.translation
    quaternion, matrix = np.array([q.x, q.y, q.z, q.w]), np.eye(4)
    matrix[:3, 3] = t.x, t.y, t.z
    if not (abs(quaternion @ quaternion - 1) < 0.1 and np.isfinite(matrix).all()):
        raise SimadaptError(f"{name} is not rigid")
    matrix[:3, :3] = Rotation.from_quat(quaternion).as_matrix()
    return matrix
