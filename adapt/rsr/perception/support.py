"""Place a camera over its support plane, so that the plane is z = 0."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from adapt.errors import SimadaptError
from adapt.rsr.camera import Camera
from adapt.rsr.perception.planes import Plane, find_planes

SUPPORTS = ("largest", "lowest", "near", "far")
_LEVEL = np.cos(np.radians(10))
_MOST_ROLL, _LEAST_PITCH = np.tan(np.radians(30)), np.sin(np.radians(5))
_AGREEING_TILT_DEG = 1.0
_AGREEING_OFFSET = 0.01
_SAME_HEIGHT = 0.04


@dataclass(frozen=True, eq=False)
class Support:
    """The camera over the fitted plane, and how the user's pose compares with that.

    Attributes:
        camera: its pose is in the scene's frame, where the plane is z = 0.
        pose: the user's camera-to-robot, if there is one.
        tilt_deg: the angle between the plane's normal and the z axis of that pose.
        offset_m: the z of the plane's centre according to that pose.
        warning: what to check, if the two disagree.
    """

    camera: Camera
    pose: np.ndarray | None = None
    tilt_deg: float = 0.0
    offset_m: float = 0.0
    warning: str = ""


def find_support(
    depth: np.ndarray, camera: Camera, pose: np.ndarray | None = None, choice: str = "largest"
) -> Support:
    """Fit the floor or table.

    With a ``pose``, the scene keeps the robot's x and y, and is levelled on the plane. With none,
    its origin is under the camera and x points where the camera looks.

    Args:
        depth: (H, W) in metres.
        pose: (4, 4) camera-to-robot.
        choice: one of `SUPPORTS`, as `SurveyConfig.support` describes them.
    """
    planes = find_planes(depth, camera)
    if not planes:
        raise SimadaptError(
            "the depth image shows no floor or table: no plane holds 3% of its points. "
            "It must be dense, and depth rather than disparity"
        )
    if pose is None:
        return Support(camera.placed(_pose_over(_choose(planes, choice))))

    level = _level(planes, pose)
    at_zero = [p for p in level if abs(_z(p, pose)) < _SAME_HEIGHT * p.center[2]]
    plane = _choose(at_zero or level or planes, choice)
    normal, center = pose[:3, :3] @ plane.normal, pose[:3, :3] @ plane.center + pose[:3, 3]
    turn, _ = Rotation.align_vectors([0, 0, 1], normal)
    correction = np.eye(4)
    correction[:3] = np.column_stack([turn.as_matrix(), center * (1, 1, 0) - turn.apply(center)])
    tilt_deg, offset_m = float(np.degrees(turn.magnitude())), float(center[2])
    warning = ""
    if tilt_deg > _AGREEING_TILT_DEG or abs(offset_m) > _AGREEING_OFFSET * plane.center[2]:
        warning = (
            f"By the pose, the support plane is tilted {tilt_deg:.1f} degrees and lies at "
            f"z = {offset_m:.3f} m. The scene was levelled on the plane; check the pose."
        )
    if not level and _level(planes, np.linalg.inv(pose)):
        warning += " Its inverse is level: the file may hold robot-to-camera."
    return Support(camera.placed(correction @ pose), pose, tilt_deg, offset_m, warning)


def _level(planes: list[Plane], pose: np.ndarray) -> list[Plane]:
    return [plane for plane in planes if pose[2, :3] @ plane.normal > _LEVEL]


def _z(plane: Plane, pose: np.ndarray) -> float:
    return float(pose[2, :3] @ plane.center + pose[2, 3])


def _choose(planes: list[Plane], choice: str) -> Plane:
    """The largest plane that is no wall, the lowest parallel to that, or the one asked for.

    A floor's normal points up the image of an upright camera that looks down at it, and that of
    a wall does not. Seen in any other way, a floor and a wall cannot be told apart.
    """
    best = max(planes, key=lambda p: p.share * np.exp(3 * np.clip(-p.normal[1], -0.5, 0.4)))
    # A large thing's side is no rival, though it may fill much of the image.
    rivals = [p for p in planes if abs(p.normal @ best.normal) < 0.3 and p.area > best.area / 4]
    x, y, z = best.normal
    if rivals and choice in ("near", "far"):
        return (min if choice == "near" else max)([best, *rivals], key=lambda p: p.distance_m)
    if rivals and not (abs(x) < -y * _MOST_ROLL and _LEAST_PITCH < -z < _LEVEL):
        near, *_, far = sorted(plane.distance_m for plane in (best, *rivals))
        raise SimadaptError(
            f"the floor cannot be told from a wall: the camera is {near:.2f} m from one plane and "
            f"{far:.2f} m from another. Give support=near or support=far, or a pose="
        )
    if choice == "lowest":
        parallel = [plane for plane in planes if plane.normal @ best.normal > _LEVEL]
        return min(parallel, key=lambda plane: plane.center @ best.normal)
    return best


def _pose_over(plane: Plane) -> np.ndarray:
    z = plane.normal
    ahead = [0, 0, 1] if abs(z[2]) < 0.95 else [0, -1, 0]  # up the image, when looking down
    y = np.cross(z, ahead) / np.linalg.norm(np.cross(z, ahead))
    pose = np.eye(4)
    pose[:3] = np.column_stack([[np.cross(y, z), y, z], [0, 0, plane.distance_m]])
    return pose
