import json

import cv2
import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation

from adapt.cameras.calibration import read_calibration
from adapt.cameras.poses import read_pose, write_pose
from adapt.errors import SimadaptError

K = np.array([[610.5, 0, 331.25], [0, 608.0, 247.5], [0, 0, 1]])
D = [0.12, -0.2, 1e-05, -0.002, 0.07]
P = [590.0, 0, 325, 0, 0, 591, 240, 0, 0, 0, 1, 0]
SIZE = {"width": 640, "height": 480}
FOCAL = {"fx": 610.5, "fy": 608.0, "ppx": 331.25, "ppy": 247.5, **SIZE}
ROS_FILE = {
    "image_width": 640,
    "image_height": 480,
    "camera_matrix": {"rows": 3, "cols": 3, "data": K.ravel().tolist()},
    "distortion_model": "plumb_bob",
    "distortion_coefficients": {"rows": 1, "cols": 5, "data": D},
    "projection_matrix": {"rows": 3, "cols": 4, "data": P},
}
MESSAGE = {"K": K.ravel().tolist(), "D": D, "distortion_model": "plumb_bob", **SIZE}
FORMATS = {
    "ros.yaml": yaml.safe_dump(ROS_FILE),
    "echo.yaml": (yaml.safe_dump(MESSAGE) + "---\n") * 2,
    "ros2.yml": yaml.safe_dump({key.lower(): value for key, value in MESSAGE.items()}),
    "message.json": json.dumps(MESSAGE, indent="\t"),
    "realsense.json": json.dumps(FOCAL | {"coeffs": D, "model": "distortion.brown_conrady"}),
    "streams.json": json.dumps({"depth": FOCAL | {"fx": 380}, "color": FOCAL | {"coeffs": D}}),
}


def saved(folder, name, text, encoding="utf-8"):
    (folder / name).write_text(text, encoding)
    return folder / name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_camera(tmp_path, name, encoding):
    camera = read_calibration(saved(tmp_path, name, FORMATS[name], encoding)).camera(640, 480)
    assert np.array_equal(camera.matrix, K)
    assert np.array_equal(camera.distortion, D)


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_files_that_opencv_writes(tmp_path, suffix):
    storage = cv2.FileStorage(str(tmp_path / f"c{suffix}"), cv2.FILE_STORAGE_WRITE)
    for key, value in {"image_width": 640, "image_height": 480, "cameraMatrix": K}.items():
        storage.write(key, value)
    storage.write("distCoeffs", np.array([D]))
    storage.release()
    calibration = read_calibration(tmp_path / f"c{suffix}")
    assert calibration.size == (640, 480)
    assert np.array_equal(calibration.matrix, K)
    assert np.array_equal(calibration.distortion, D)


def test_open3d_stores_columns_first_and_units_a_metre(tmp_path):
    text = json.dumps({"intrinsic_matrix": K.T.ravel().tolist(), "depth_scale": 4000, **SIZE})
    calibration = read_calibration(saved(tmp_path, "c.json", text))
    assert np.array_equal(calibration.matrix, K)
    assert calibration.depth_scale == 0.00025


def test_rectified_images_use_the_projection_matrix(tmp_path):
    calibration = read_calibration(saved(tmp_path, "c.yaml", FORMATS["ros.yaml"]), rectified=True)
    assert calibration.matrix.tolist() == [[590, 0, 325], [0, 591, 240], [0, 0, 1]]
    assert calibration.distortion is None


def test_a_fisheye_with_no_coefficients_is_still_a_fisheye(tmp_path):
    text = json.dumps(MESSAGE | {"D": [0] * 4, "distortion_model": "equidistant"})
    ray = read_calibration(saved(tmp_path, "c.json", text)).camera(640, 480).rays[247, 0]
    assert np.arctan(-ray[0]) == pytest.approx(331.25 / 610.5, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("hd.json", '{"fx": 900, "fy": 900, "cx": 640, "cy": 360, "width": 1280, "height": 720}'),
        ("hd.txt", "900 0 640\n0 900 360\n0 0 1\n"),
    ],
)
def test_intrinsics_of_another_resolution_name_both_sizes(tmp_path, name, text):
    with pytest.raises(SimadaptError, match=r"1280 x 720.*640 x 480"):
        read_calibration(saved(tmp_path, name, text)).camera(640, 480)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("c.json", json.dumps(MESSAGE | {"K": [0] * 9}), "is the camera calibrated"),
        ("c.json", json.dumps(MESSAGE | {"D": [1, 2]}), "distortion"),
        ("c.json", json.dumps(MESSAGE | {"distortion_model": "ftheta"}), "ftheta"),
        ("c.json", json.dumps(FOCAL | {"fy": "wide"}), "fy in"),
        ("c.json", json.dumps({"left": FOCAL, "right": FOCAL}), "left, right"),
        ("c.json", '{"fx": 1', "not valid"),
        ("c.xml", "<opencv_storage><K>", "not valid"),
        ("c.yaml", "K: !!python/object/apply:os.getcwd []", "not valid"),
        ("c.yaml", "name: webcam", "no intrinsics"),
        ("c.yaml", "", "no keys"),
        ("c.txt", "1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1", "9 finite numbers"),
    ],
)
def test_a_bad_calibration_is_refused_with_its_cause(tmp_path, name, text, cause):
    with pytest.raises(SimadaptError, match=cause):
        read_calibration(saved(tmp_path, name, text))


def test_poses(tmp_path):
    pose, path = np.eye(4), tmp_path / "pose.txt"
    pose[:3] = np.c_[Rotation.from_rotvec([2, 0.3, -0.4]).as_matrix(), [0.5, -0.2, 1.1]]
    np.savetxt(path, pose, "%.3f", ",")
    read = read_pose(path)
    assert np.allclose(read, pose, atol=1e-3)
    assert np.allclose(read[:3, :3] @ read[:3, :3].T, np.eye(3))
    in_millimetres, mirrored = pose.copy(), pose * [-1, 1, 1, 1]
    in_millimetres[:3, 3] *= 1000
    faults = {"transposed": pose.T, "millimetres": in_millimetres, "rigid": mirrored, "3 x 3": K}
    for cause, matrix in faults.items():
        write_pose(path, matrix)
        with pytest.raises(SimadaptError, match=cause):
            read_pose(path)


@pytest.mark.parametrize(
    ("name", "fx", "cx"),
    [
        ("calibration/K_3x3.txt", 585, 320),
        ("calibration/open3d_primesense.json", 525, 319.5),
        ("calibration/opencv_left_intrinsics_with_header.yml", 535.916, 342.283),
        ("calibration/realsense_intrinsics.json", 610.040, 318.546),
        ("calibration/ros_camera_info_test.yaml", 1168.68, 295.015),
        ("frames/arc2017/camera_info.json", 517.620, 317.960),
    ],
)
def test_public_calibrations_load_and_their_lenses_invert(data_dir, name, fx, cx):
    camera = read_calibration(data_dir / name).camera(640, 480)
    assert camera.matrix[0, [0, 2]] == pytest.approx([fx, cx], abs=1e-3)
    pixels = np.dstack(np.meshgrid(np.arange(640), np.arange(480)))[::479, ::71]
    assert np.abs(camera.project(camera.rays[::479, ::71]) - pixels).max() < 0.05
