"""Where a camera is, from the arm and the plane that it sees: point-to-plane ICP."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from adapt.rsr.camera import Camera

FROM_AFAR = (0.04, 0.04, 0.03, 0.03, 0.02, 0.02, 0.015, 0.01, 0.007, 0.005, 0.004, 0.004)
"""The scale of each iteration's outliers, in metres, for a pose that is some centimetres out."""
_ABOVE_PLANE_M = 0.03
_PRIOR = np.diag(np.repeat([np.radians(3), 0.05], 3) ** -2.0)
_INDEPENDENT = 60  # a camera's errors are smooth, so many points are worth no more than these


@dataclass(frozen=True, eq=False)
class View:
    """One frame's (N, 3) `points` in the optical frame, and the arm's (M, 6) `surface` then."""

    points: np.ndarray
    surface: np.ndarray


@dataclass(frozen=True, eq=False)
class Fit:
    """A camera's pose, and how well it is known.

    Attributes:
        pose: (4, 4) camera-to-robot.
        residual_m: the typical distance of the arm's points from its model.
        covariance: (6, 6) of a turn about the robot's origin, in radians, and a shift.
        level_m: the z of the plane.
    """

    pose: np.ndarray
    residual_m: float
    covariance: np.ndarray
    level_m: float

    def uncertainty_m(self, places: np.ndarray) -> float:
        """The largest standard deviation with which the pose locates any of (N, 3) `places`."""
        rows = _rows(np.repeat(places, 3, axis=0), np.tile(np.eye(3), (len(places), 1)))
        return float(np.sqrt(((rows @ self.covariance) * rows).reshape(-1, 18).sum(1).max()))


def optical_points(depth: np.ndarray, camera: Camera, columns: int) -> np.ndarray:
    """(N, 3) in the optical frame: those of about `columns` columns of `depth` that have any."""
    stride = max(1, round(camera.width / columns))
    z = depth[::stride, ::stride]
    known = (z > 0) & (z < np.inf)
    points = (
        camera.rays[::stride, ::stride][known] * z[known, None] @ camera.camera_to_robot[:3, :3]
    )
    return points[np.isfinite(points[:, 0])]


def displacement_m(before: np.ndarray, after: np.ndarray, places: np.ndarray) -> float:
    """How far any of (N, 3) `places` seems to move, if the pose (4, 4) `before` becomes `after`."""
    change = after @ np.linalg.inv(before)
    return float(np.linalg.norm(places @ change[:3, :3].T + change[:3, 3] - places, axis=1).max())


def register(
    views: Sequence[View], pose: np.ndarray, scales: Sequence[float], on_plane: bool = True
) -> Fit:
    """Refine `pose` (4, 4), until the arm's points lie on its model and the plane's on z = 0.

    What the views leave open stays as it was.

    Args:
        scales: for each iteration, the distance in metres beyond which a point counts for little.
        on_plane: whether the arm stands on the plane. If not, the plane need only be level.
    """
    facing = [v.surface[_incidence(v.surface, pose[:3, 3]) > 0] for v in views]
    trees = [KDTree(s[:, :3], balanced_tree=False, compact_nodes=False) for s in facing]
    moved, level_m = np.zeros(6), 0.0
    for scale in scales:
        matches, flat = [], []
        for view, surface, tree in zip(views, facing, trees, strict=True):
            points = view.points @ pose[:3, :3].T + pose[:3, 3]
            heights = points[:, 2] - level_m
            raised = points[heights > _ABOVE_PLANE_M]
            apart, index = tree.query(raised, distance_upper_bound=2 * scale + 0.01)
            matches.append(np.hstack([raised[apart < np.inf], surface[index[apart < np.inf]]]))
            low = points[np.abs(heights) < 2 * scale + 0.01]
            flat.append(low[:: 1 + len(low) // 500])
        seen, model, normals = np.hsplit(np.vstack(matches), 3)
        errors, plane = ((seen - model) * normals).sum(1), np.vstack(flat)
        upward = _rows(plane, np.broadcast_to([0.0, 0, 1], plane.shape))
        if not on_plane and len(plane):
            level_m, upward = float(np.median(plane[:, 2])), upward - upward.mean(0)
        information, gradient = _PRIOR.copy(), _PRIOR @ moved
        for rows, off in (_rows(seen, normals), errors), (upward, plane[:, 2] - level_m):
            weights = (1 + (off / scale) ** 2) ** -2  # Geman-McClure
            weights /= max(1, weights.sum() / (_INDEPENDENT * len(views))) * _spread(off) ** 2
            information += rows.T * weights @ rows
            gradient += rows.T * weights @ off
        step, change = -np.linalg.solve(information, gradient), np.eye(4)
        change[:3] = np.column_stack([Rotation.from_rotvec(step[:3]).as_matrix(), step[3:]])
        pose, moved = change @ pose, moved + step
    return Fit(pose, _spread(errors), np.linalg.inv(information), level_m)


def compare(
    surface: np.ndarray, depth: np.ndarray, camera: Camera, tolerance_m: float
) -> tuple[int, int, int]:
    """How many points of the model's (M, 6) `surface` are seen there, seen through, and hidden."""
    points = surface[_incidence(surface, camera.position) > 0.5, :3]
    pixels, in_view = camera.pixel_indices(points)
    measured = depth.take(pixels)
    beyond = (measured - camera.depths(points))[in_view & (measured > 0) & (measured < np.inf)]
    through, hidden = int((beyond > tolerance_m).sum()), int((beyond < -tolerance_m).sum())
    return len(beyond) - through - hidden, through, hidden


def _incidence(surface: np.ndarray, eye: np.ndarray) -> np.ndarray:
    """The cosine between each normal and the way to the `eye`."""
    sight = eye - surface[:, :3]
    return np.einsum("ij,ij->i", sight, surface[:, 3:]) / np.linalg.norm(sight, axis=1)


def _rows(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(N, 6) how far a small turn and shift move each point along its normal."""
    return np.hstack([np.cross(points, normals), normals])


def _spread(errors: np.ndarray) -> float:
    """A standard deviation that outliers do not move, and never less than a millimetre."""
    return max(1e-3, 1.48 * float(np.median(np.abs(errors)))) if len(errors) else 1.0
