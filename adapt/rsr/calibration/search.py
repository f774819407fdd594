"""Find an arm in a depth image, knowing only its model, its joints and the plane."""

import numpy as np
from scipy import fft, ndimage
from scipy.spatial.transform import Rotation

from adapt.rsr.camera import Camera
from adapt.rsr.robots.arm.registration import (
    FROM_AFAR,
    View,
    compare,
    displacement_m,
    optical_points,
    register,
)
from adapt.rsr.robots.drive import Halt

_VOXEL_M = 0.03
_SHAPE = (40, 128, 128)  # z, x, y
_HEADINGS = 48
_CANDIDATES = 10
_LEAST_CM2 = 60


def find_arm(surface: np.ndarray, depth: np.ndarray, camera: Camera) -> np.ndarray:
    """The camera's pose (4, 4) in the arm's frame. Raises `Halt` if none fits, or two do.

    Args:
        surface: (M, 6) the arm's, at the joints that it had.
        camera: placed over the plane, with any x, y and heading.
    """
    views = [View(optical_points(depth, camera, 110), surface)]
    points = views[0].points @ camera.camera_to_robot[:3, :3].T + camera.position
    scored = []
    for placement in _placements(surface[:, :3], points):
        guess = np.linalg.inv(placement) @ camera.camera_to_robot
        pose = register(views, guess, FROM_AFAR, on_plane=False).pose
        seen, through, _ = compare(surface, depth, camera.placed(pose), 0.012)
        scored.append((seen - 2 * through, pose))
    (score, best), *others = sorted(scored, key=lambda pair: -pair[0])
    if score < _LEAST_CM2:
        raise Halt(
            "the camera does not see an arm like the model at these joints: check "
            "control.arm.model and the order of the joints, and bend the arm into view"
        )
    places = np.vstack([surface[::50, :3], best[:3, 3]])
    if any(s > 0.8 * score and displacement_m(best, pose, places) > 0.1 for s, pose in others):
        raise Halt(
            "what the camera sees of the arm fits more than one pose, so no move is known to be "
            "safe: bend the arm so that more of its links are in view"
        )
    return best


def _placements(model: np.ndarray, points: np.ndarray) -> list[np.ndarray]:
    """The (4, 4) turns and shifts on the plane that put the most voxels of `model` on `points`."""
    middle = np.append(np.median(points[:, :2], axis=0), 0)
    seen = fft.rfft2(_voxels(points - middle))
    peaks = []
    for heading in np.linspace(0, 2 * np.pi, _HEADINGS, endpoint=False):
        turn = Rotation.from_euler("z", heading).as_matrix()
        overlap = fft.irfft2((seen * fft.rfft2(_voxels(model @ turn.T)).conj()).sum(0))
        peaks.append(fft.fftshift(overlap))
    overlaps = np.array(peaks)
    tops = np.argwhere(overlaps == ndimage.maximum_filter(overlaps, 5, mode="wrap"))
    placements = []
    for step, *cell in tops[np.argsort(-overlaps[*tops.T])[:_CANDIDATES]]:
        placement = np.eye(4)
        placement[:3, :3] = Rotation.from_euler("z", 2 * np.pi * step / _HEADINGS).as_matrix()
        placement[:2, 3] = middle[:2] + (np.array(cell) - _SHAPE[1] // 2) * _VOXEL_M
        placements.append(placement)
    return placements


def _voxels(points: np.ndarray) -> np.ndarray:
    """Which voxels about the origin hold any of (N, 3) `points`, leaving out the plane's."""
    index = (points[:, [2, 0, 1]] // _VOXEL_M).astype(int)
    index += -1, _SHAPE[1] // 2, _SHAPE[2] // 2
    voxels = np.zeros(_SHAPE, np.float32)
    voxels[*index[((index >= 0) & (index < _SHAPE)).all(1)].T] = 1
    return voxels
