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
NAMED = dict(zip(("k1", "k2", "p1", "p2", "k3"), D, strict=True))
PINHOLE = {"fx": 610.5, "fy": 608.0, "cx": 331.25, "cy": 247.5}
KALIBR = {
    "camera_model": "pinhole",
    "intrinsics": list(PINHOLE.values()),
    "distortion_model": "radtan",
    "distortion_coeffs": D,
    "resolution": [640, 480],
    "rostopic": "/camera/color/image_raw",
    "T_cam_imu": np.eye(4).tolist(),
    "cam_overlaps": [1],
    "timeshift_cam_imu": 0.002,
}
BOP = {"cam_K": K.ravel().tolist(), "depth_scale": 0.1, "cam_t_w2c": [1, 2, 900], "elev": 45}


def lines(keys, form):
    return "".join(form.format(*item) + "\n" for item in keys.items())


def orbslam(group, **keys):
    settings = "Camera.fps: 30\nORBextractor.scaleFactor: 1.2\nViewer.PointSize:2\n"
    return "# Lab 2\n%YAML:1.0\n\n# Camera\n" + lines(PINHOLE | keys, group + ".{}: {}") + settings


def zed(**sections):
    return "".join(f"[{name}]\n{lines(keys, '{}={} ; px')}\n" for name, keys in sections.items())


FORMATS = {
    "tutorial.yaml": yaml.safe_dump({"camera_matrix": K.tolist(), "dist_coeff": [D], "rms": 0.3}),
    "named.json": json.dumps(PINHOLE | {"distortion": NAMED, "board": {"width": 9}}),
    "kalibr.yaml": yaml.safe_dump(
        {"cam0": KALIBR | {"intrinsics": [380, 380, 320, 240], "rostopic": "/ir"}, "cam1": KALIBR}
    ),
    "camodocal.yaml": yaml.safe_dump(
        {"model_type": "PINHOLE", "projection_parameters": PINHOLE, "distortion_parameters": NAMED}
    ),
    "orbslam2.yaml": orbslam("Camera", **NAMED, width=640, height=480, bf=40.0),
    "orbslam3.yaml": orbslam("Camera1", **NAMED) + 'Camera.type: "PinHole"\nCamera2.fx: 500.0\n',
    "zed.conf": zed(
        LEFT_CAM_HD={key: 2 * value for key, value in PINHOLE.items()},
        RIGHT_CAM_VGA=PINHOLE,
        LEFT_CAM_VGA=PINHOLE | NAMED,
    ),
    "matlab.json": json.dumps(
        {
            "IntrinsicMatrix": (K + np.outer([1, 1, 0], [0, 0, 1])).T.tolist(),
            "RadialDistortion": [D[0], D[1], D[4]],
            "TangentialDistortion": D[2:4],
            "ImageSize": [480, 640],
            "NumRadialDistortionCoefficients": 3,
        }
    ),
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
def test_every_format_gives_the_same_camera(tmp_path, name, encoding, caplog):
    camera = read_calibration(saved(tmp_path, name, FORMATS[name], encoding)).camera(640, 480)
    assert np.array_equal(camera.matrix, K)
    assert np.array_equal(camera.distortion, D)
    assert not caplog.records


@pytest.mark.parametrize(
    ("name", "text", "expected", "fisheye"),
    [
        ("c.json", json.dumps(PINHOLE | NAMED | {"k4": 0.4, "k5": 0.5, "k6": 0.6}), None, False),
        ("c.json", json.dumps(MESSAGE | {"k4": 0.4, "k5": 0.5, "k6": 0.6}), None, False),
        (
            "c.conf",
            zed(
                LEFT_CAM_VGA=PINHOLE | {"k1": 9},
                LEFT_DISTO=NAMED | {"k4": 0.4, "k5": 0.5, "k6": 0.6},
            ),
            None,
            False,
        ),
        (
            "c.yaml",
            orbslam("Camera", type='"KannalaBrandt8"', k1=0.1, k2=0.2, k3=0.3, k4=0.4),
            [0.1, 0.2, 0.3, 0.4],
            True,
        ),
    ],
)
def test_higher_coefficients_find_their_places(tmp_path, name, text, expected, fisheye):
    camera = read_calibration(saved(tmp_path, name, text)).camera(640, 480)
    assert camera.distortion.tolist() == (expected or [*D, 0.4, 0.5, 0.6])
    assert camera.fisheye == fisheye


@pytest.mark.parametrize(
    ("name", "text", "metres"),
    [
        ("c.json", json.dumps(BOP), 1e-4),
        ("c.json", json.dumps(PINHOLE | {"depth_scale": 1.0}), 1e-3),
        ("c.json", json.dumps({"color": FOCAL, "depth": FOCAL | {"depth_units": 25e-5}}), 25e-5),
        ("c.yaml", orbslam("Camera") + "DepthMapFactor: 5000.0\n", 2e-4),
        ("c.yaml", orbslam("Camera1") + "RGBD.DepthMapFactor: 5000.0\n", 2e-4),
    ],
)
def test_each_tools_way_to_state_the_depth_unit(tmp_path, name, text, metres):
    intrinsics = read_calibration(saved(tmp_path, name, text)).intrinsics(640, 480)
    assert intrinsics.depth_scale == pytest.approx(metres)


def test_a_bop_scene_gives_each_frame_its_camera(tmp_path):
    frames = {"0": BOP, "12": BOP | {"cam_K": [500, 0, 300, 0, 500, 200, 0, 0, 1]}}
    calibration = read_calibration(saved(tmp_path, "scene_camera.json", json.dumps(frames)))
    assert calibration.intrinsics(640, 480, "rgb/000000.png").matrix[0, 0] == 610.5
    assert calibration.intrinsics(640, 480, "rgb/000012.png").matrix[0, 0] == 500
    with pytest.raises(SimadaptError, match="several cameras"):
        calibration.intrinsics(640, 480, "rgb.png")


def test_a_cropped_and_binned_image(tmp_path):
    roi = {"x_offset": 100, "y_offset": 40, "width": 400, "height": 300, "do_rectify": False}
    text = json.dumps(MESSAGE | {"binning_x": 2, "binning_y": 2, "roi": roi})
    calibration = read_calibration(saved(tmp_path, "c.json", text))
    point = np.array([[0.1, -0.2, 1.0]])
    whole = cv2.projectPoints(point, np.zeros(3), np.zeros(3), K, np.array(D))[0].ravel()
    assert calibration.camera(200, 150).project(point)[0] == pytest.approx((whole - [100, 40]) / 2)


def test_skew_is_kept_beside_distortion(tmp_path):
    plain, skewed = (
        read_calibration(saved(tmp_path, "c.json", json.dumps(PINHOLE | NAMED | {"skew": skew})))
        for skew in (0, 8)
    )
    ray = skewed.camera(640, 480).rays[450, 100]
    assert plain.camera(640, 480).project(ray) == pytest.approx(
        [100 - 8 * 202.5 / 608, 450], abs=0.01
    )


def test_a_number_that_is_not_used_is_named(tmp_path, caplog):
    read_calibration(saved(tmp_path, "c.json", json.dumps(FOCAL | {"gain": 16, "lab": "B2"})))
    assert caplog.messages[0].endswith("not used: gain")


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_files_that_opencv_writes(tmp_path, suffix):
    storage = cv2.FileStorage(str(tmp_path / f"c{suffix}"), cv2.FILE_STORAGE_WRITE)
    for key, value in {"image_width": 640, "image_height": 480, "cameraMatrix": K}.items():
        storage.write(key, value)
    storage.write("distCoeffs", np.array([D]))
    storage.release()
    calibration = read_calibration(tmp_path / f"c{suffix}").intrinsics(640, 480)
    assert calibration.size == (640, 480)
    assert np.array_equal(calibration.matrix, K)
    assert np.array_equal(calibration.distortion, D)


def test_open3d_stores_columns_first_and_units_a_metre(tmp_path):
    text = json.dumps({"intrinsic_matrix": K.T.ravel().tolist(), "depth_scale": 4000, **SIZE})
    calibration = read_calibration(saved(tmp_path, "c.json", text)).intrinsics(640, 480)
    assert np.array_equal(calibration.matrix, K)
    assert calibration.depth_scale == 0.00025


def test_rectified_images_use_the_projection_matrix(tmp_path):
    path = saved(tmp_path, "c.yaml", FORMATS["ros.yaml"])
    calibration = read_calibration(path, rectified=True).camera(640, 480)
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
        ("c.json", json.dumps({"left": FOCAL, "right": FOCAL | {"fx": 600}}), "left, right"),
        ("c.json", json.dumps(FOCAL | {"my_terms": D}), "my_terms"),
        ("c.json", json.dumps(FOCAL | {"updated_distortion": [0.1, 0.2]}), "updated_distortion"),
        ("c.json", json.dumps(FOCAL | {"optics": {"k1": 0.1}}), "place k1"),
        ("c.yaml", yaml.safe_dump(FOCAL) + "k7: 1e-3", "place k7"),
        ("c.json", json.dumps(FOCAL | {"k1": 0.1, "k4": 0.1}), "k4 in"),
        ("c.json", json.dumps(MESSAGE | {"dist_coeffs": [0] * 5}), "D and dist_coeffs"),
        ("c.json", json.dumps(MESSAGE | PINHOLE | {"fx": 500}), "disagree"),
        ("c.json", json.dumps(MESSAGE | {"distortion_model": "equidistant"}), "coefficient 5"),
        ("c.json", json.dumps(FOCAL | {"coeffs": D, "model": 3}), "model 3"),
        ("c.yaml", yaml.safe_dump(KALIBR | {"camera_model": "omni"}), "omni"),
        ("c.yaml", yaml.safe_dump(FOCAL) + "fx: 500", "fx is given twice"),
        ("c.conf", "fx=1", "no ZED"),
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
        read_calibration(saved(tmp_path, name, text)).camera(640, 480)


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
