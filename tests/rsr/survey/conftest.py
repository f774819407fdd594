from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from adapt.rsr.camera import Camera, Frame

TALL = ((0.55, -0.20, 0), (0.65, -0.08, 0.20))
LOW = ((0.40, 0.10, 0), (0.50, 0.22, 0.06))
TABLE = ((-2, -2, -1), (2, 2, 0))


@pytest.fixture(scope="session")
def view():
    """Ray-casts boxes (low corner, high corner), with no code of the product's.

    The camera is 0.6 m above z = 0 and looks along +x. `boxes` says which each pixel shows.
    """

    def cast(boxes=(TABLE, TALL, LOW), pitch_deg=48, noise_m=0.001, k1=0.0, roll_deg=0):
        matrix = np.array([[290, 0, 171.0], [0, 285, 112.0], [0, 0, 1]])
        pose = np.eye(4)
        turn = Rotation.from_euler("ZXZ", [-90, -90 - pitch_deg, roll_deg], degrees=True)
        pose[:3] = np.c_[turn.as_matrix(), [0, 0, 0.6]]
        v, u = np.mgrid[:240, :320]
        ideal = bent = np.dstack([(u - 171) / 290, (v - 112) / 285]) + 1e-9
        for _ in range(30):
            ideal = bent / (1 + k1 * (ideal**2).sum(axis=-1, keepdims=True))
        rays = np.dstack([ideal, np.ones(u.shape)]) @ pose[:3, :3].T
        slabs = (np.array(boxes)[:, :, None, None] - pose[:3, 3]) / rays
        enter, leave = slabs.min(axis=1).max(axis=-1), slabs.max(axis=1).min(axis=-1)
        hits = np.where((enter < leave) & (enter > 0), enter, np.inf)
        depth = hits.min(axis=0) + np.random.default_rng(0).normal(0, noise_m, u.shape)
        seen = hits.argmin(axis=0)
        rgb = np.array([(200, 180, 150), (220, 40, 40), (40, 160, 60), (50, 50, 200)], np.uint8)[
            seen % 4
        ]
        frame = Frame(rgb, np.nan_to_num(depth, posinf=0).astype(np.float32))
        camera = Camera(matrix, 320, 240, distortion=np.array([k1, 0, 0, 0]) if k1 else None)
        return SimpleNamespace(frame=frame, camera=camera, pose=pose, boxes=seen.astype(np.uint8))

    cast.table, cast.tall, cast.low = TABLE, TALL, LOW
    return cast
