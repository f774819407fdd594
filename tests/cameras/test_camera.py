import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from adapt.rsr.camera import Camera, Frame

MATRIX = np.array([[300, 0, 131.0], [0, 290, 140.5], [0, 0, 1]])
POSE = np.eye(4)
POSE[:3] = np.c_[Rotation.from_euler("xyz", [-2.4, 0.1, 0.4]).as_matrix(), [0.2, -1.0, 1.3]]
LENSES = {
    "pinhole": {},
    "barrel": {"distortion": np.array([-0.27, 0.04, 0.002, -0.001, 0.02])},
    "fisheye": {"distortion": np.array([0.05, -0.01, 0.002, 0.0]), "fisheye": True},
}


def test_points_land_on_a_tilted_plane_with_an_off_centre_principal_point():
    normal, offset = np.array([0.1, -0.2, 0.97]), 0.05
    v, u = np.mgrid[:240, :320]
    local = np.stack([(u - 131) / 300, (v - 140.5) / 290, np.ones(u.shape)], axis=-1)
    depth = (offset - normal @ POSE[:3, 3]) / (local @ POSE[:3, :3].T @ normal)
    camera = Camera(MATRIX, 320, 240, POSE)
    points = camera.back_project(depth.astype(np.float32))
    assert np.abs(points @ normal - offset).max() < 1e-3
    assert np.allclose(camera.heights(depth), points[..., 2], atol=1e-5)
    assert np.allclose(camera.depths(points), depth, atol=1e-5)


@pytest.mark.parametrize("lens", LENSES)
def test_back_projection_inverts_opencvs_lens_models(lens):
    camera = Camera(MATRIX, 320, 240, POSE, **LENSES[lens])
    points = camera.back_project(np.full((240, 320), 2, np.float32)).astype(float)[::17, ::11]
    pixels = np.stack(np.meshgrid(np.arange(320), np.arange(240)), axis=-1)[::17, ::11]
    inverse = np.linalg.inv(POSE)
    project = cv2.fisheye.projectPoints if camera.fisheye else cv2.projectPoints
    turn = Rotation.from_matrix(inverse[:3, :3]).as_rotvec()
    seen, _ = project(
        points.reshape(-1, 1, 3), turn, inverse[:3, 3].copy(), MATRIX, camera.distortion
    )
    assert np.abs(seen.reshape(pixels.shape) - pixels).max() < 0.02
    assert np.abs(camera.project(points) - pixels).max() < 0.02


def test_a_pixel_without_depth_has_no_point():
    depth = np.array([[0, np.nan, np.inf, -1, 1]], np.float32)
    points = Camera(MATRIX, 5, 1, POSE).back_project(depth)
    assert np.isnan(points[0, :4]).all()
    assert np.isfinite(points[0, 4]).all()


def test_points_behind_the_camera_or_far_outside_its_view_have_no_pixel():
    camera = Camera(MATRIX, 320, 240, distortion=np.array([-0.2, 0, 0, 0]))
    # This lens's polynomial sends the second point to the centre of the image.
    assert np.isnan(camera.project(np.array([[0, 0, -1], [5**0.5, 0, 1]]))).all()


def test_a_resized_camera_sees_the_mean_ray_of_each_block_of_pixels():
    camera = Camera(MATRIX, 320, 240, POSE)
    blocks = camera.rays.reshape(60, 4, 80, 4, 3).mean(axis=(1, 3))
    assert np.allclose(camera.resized(80, 60).rays, blocks, atol=1e-5)


def test_resizing_a_frame_invents_no_depth():
    depth = np.random.default_rng(0).choice(np.float32([1, 3]), (48, 64))
    small = Frame(np.zeros((48, 64, 3), np.uint8), depth, 7.0).resized(20, 15)
    assert (set(small.depth.ravel()), small.rgb.shape, small.time_s) == ({1, 3}, (15, 20, 3), 7.0)


def test_pixels_that_a_lens_model_cannot_explain_have_no_point():
    camera = Camera(MATRIX, 320, 240, distortion=np.array([-0.6, 0, 0, 0]))
    points = camera.back_project(np.ones((240, 320)))
    known = np.isfinite(points[..., 0])
    # r (1 - 0.6 r^2) is at most 0.497, which is 149 pixels from the principal point.
    assert known[140, 5:265].all()
    assert not known[140, 281:].any()
    assert np.abs(camera.project(points[known]) - np.argwhere(known)[:, ::-1]).max() < 0.5
