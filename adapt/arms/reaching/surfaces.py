"""A link's shape as points on its surface, and as a few spheres that enclose it."""

import copy

import mujoco
import numpy as np
from scipy.spatial.distance import cdist

SPACING_M = 0.01
_BULGE_M = 0.008
_VIEWS = np.array(
    [v for v in np.indices((3, 3, 3)).reshape(3, -1).T - 1.0 if np.abs(v).sum() in (1, 3)]
)
_FAR_M = 10.0


def surface(model: mujoco.MjModel, data: mujoco.MjData, geoms: np.ndarray) -> np.ndarray:
    """(N, 6) points `SPACING_M` apart on the outside of `geoms`, and their outward normals.

    They are where rays from all sides first hit, so shapes within others add nothing.
    """
    if not len(geoms):
        return np.empty((0, 6))
    alone = copy.copy(model)
    alone.geom_group[:], alone.geom_group[geoms], alone.geom_rgba[:, 3] = 1, 0, 1
    groups = np.array([1, 0, 0, 0, 0, 0], np.uint8)
    centers, radii = data.geom_xpos[geoms], model.geom_rbound[geoms, None]
    found = []
    for view in _VIEWS / np.linalg.norm(_VIEWS, axis=1, keepdims=True):
        across = np.linalg.svd(view[None])[2][1:]
        flat = centers @ across.T
        low, high = (flat - radii).min(0), (flat + radii).max(0)
        spans = (np.arange(low[axis], high[axis], SPACING_M) for axis in (0, 1))
        aims = np.stack(np.meshgrid(*spans), -1).reshape(-1, 2) @ across
        aims += view * (centers @ view).mean()
        eye = aims.mean(0) + _FAR_M * view
        rays, count = aims - eye, len(aims)
        hit, share, normals = np.empty(count, np.int32), np.empty(count), np.empty(3 * count)
        mujoco.mj_multiRay(
            alone, data, eye, rays.ravel(), groups, True, -1, hit, share, normals, count, 2 * _FAR_M
        )
        normals = normals.reshape(-1, 3)
        normals *= np.sign(normals @ view)[:, None]  # a mesh may be wound either way
        found.append(np.hstack([eye + share[:, None] * rays, normals])[hit >= 0])
    points = np.vstack(found)
    return points[np.unique(points[:, :3] // SPACING_M, axis=0, return_index=True)[1]]


def enclosing_spheres(points: np.ndarray) -> np.ndarray:
    """(S, 4) centres and radii of spheres that hold the (N, 6) `points` of a `surface`.

    Each is the largest that fits inside the surface at one of its points, made 8 mm larger.
    """
    if not len(points):
        return np.empty((0, 4))
    on, (seeds, normals) = points[:, :3], np.hsplit(points[:: 1 + len(points) // 600], 2)
    depths = (seeds * normals).sum(1, keepdims=True) - normals @ on.T
    fitting = cdist(seeds, on, "sqeuclidean") / (2 * depths.clip(1e-9))
    radii = np.where(depths > _BULGE_M / 4, fitting, np.inf).min(1)
    radii[np.isinf(radii)] = 0  # a sheet has no inside
    centers, radii = seeds - radii[:, None] * normals, radii + _BULGE_M
    holds = (cdist(centers, on) <= radii[:, None]).astype(np.float32)
    left, chosen = np.ones(len(on), np.float32), []
    while (gains := holds @ left).max() > len(on) / 60:
        chosen.append(gains.argmax())
        left *= 1 - holds[chosen[-1]]
    # What is left lies at edges and corners. The nearest sphere grows to take it in.
    centers, radii = centers[chosen or [0]], radii[chosen or [0]]
    distances = cdist(on, centers)
    nearest = (distances - radii).argmin(1)
    np.maximum.at(radii, nearest, distances[np.arange(len(on)), nearest])
    return np.column_stack([centers, radii])
