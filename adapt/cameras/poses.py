"""The camera's pose, as a 4 x 4 matrix in a text file."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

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
