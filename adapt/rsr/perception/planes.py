"""Find the large planes of a depth image, by RANSAC."""

from dataclasses import dataclass

import numpy as np

from adapt.rsr.camera import Camera, resize_nearest

_SAMPLE_WIDTH = 128
_TRIALS = 200
_MOST_PLANES = 6
_LEAST_SHARE = 0.03
_TOLERANCE = 0.006
"""How far a point may lie from its plane, per metre of depth: sensors are worse far away."""


@dataclass(frozen=True, eq=False)
class Plane:
    """A plane in the camera's optical frame.

    Attributes:
        normal: a unit vector that points to the camera's side.
        center: the mean of the plane's points.
        share: the fraction of all measured pixels that lie on it.
    """

    normal: np.ndarray
    center: np.ndarray
    share: float

    @property
    def distance_m(self) -> float:
        """The camera's height above the plane."""
        return float(-self.normal @ self.center)

    @property
    def area(self) -> float:
        """Roughly in proportion to the square metres of it that are in view."""
        return float(self.share * self.center[2] ** 3 / max(self.distance_m, 1e-3))


def find_planes(depth: np.ndarray, camera: Camera) -> list[Plane]:
    """The planes that each hold at least 3% of the points. The same depth gives the same planes.

    `depth` is (H, W) in metres. The pose of `camera` does not matter.
    """
    size = _SAMPLE_WIDTH, max(1, round(_SAMPLE_WIDTH * camera.height / camera.width))
    rays = resize_nearest(camera.rays, *size) @ camera.camera_to_robot[:3, :3]
    points = (rays * resize_nearest(depth, *size)[..., None]).reshape(-1, 3)
    points = points[(points[:, 2] > 0) & np.isfinite(points).all(axis=1)]
    least = max(50, _LEAST_SHARE * len(points))
    rng, rest = np.random.default_rng(0), points
    planes: list[Plane] = []
    while len(rest) >= least and len(planes) < _MOST_PLANES:
        normal, center = _refine(rest, *_best_guess(rest, rng))
        misfit = _misfit(rest, normal, center)
        if (count := np.count_nonzero(misfit < 1)) < least:
            break
        planes.append(Plane(-np.copysign(1, normal @ center) * normal, center, count / len(points)))
        rest = rest[misfit > 2]
    return planes


def _misfit(points: np.ndarray, normal: np.ndarray, center: np.ndarray) -> np.ndarray:
    return np.abs((points - center) @ normal) / (_TOLERANCE * points[:, 2])


def _best_guess(points: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The best plane through three points, by truncated squared error (MSAC)."""
    # Points are in raster order, so a window of them is a band of the image. Drawing within
    # one finds a plane that is a small part of a cluttered view.
    spread = rng.integers(-len(points) // 6, len(points) // 6 + 1, (3, _TRIALS))
    a, b, c = points[(rng.integers(len(points), size=_TRIALS) + spread) % len(points)]
    normals = np.cross(b - a, c - a)
    lengths = np.linalg.norm(normals, axis=1)
    normals /= np.maximum(lengths, 1e-12)[:, None]
    judges = points[rng.integers(len(points), size=1000)]
    misfit = (judges @ normals.T - (a * normals).sum(axis=1)) / (_TOLERANCE * judges[:, 2:])
    best = np.where(lengths > 1e-12, np.minimum(misfit**2, 1).sum(axis=0), np.inf).argmin()
    return normals[best], a[best]


def _refine(
    points: np.ndarray, normal: np.ndarray, center: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Total least squares, reweighted by Tukey's biweight."""
    for _ in range(8):
        weights = np.maximum(1 - (_misfit(points, normal, center) / 1.5) ** 2, 0) ** 2
        center = weights @ points / weights.sum()
        offsets = points - center
        normal = np.linalg.eigh(offsets.T * weights @ offsets).eigenvectors[:, 0]
    return normal, center
