import json
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import RigidTransform, Rotation

from adapt.cameras.boards import read_board
from adapt.cameras.poses import read_hand_poses, read_pose


def pose(place, angles):
    return RigidTransform.from_components(place, Rotation.from_euler("xyz", angles, degrees=True))


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    read_board("a3").draw("a3", folder := tmp_path_factory.mktemp("board"))
    return cv2.imread(folder / "board.png", cv2.IMREAD_GRAYSCALE)


@pytest.fixture
def camera(filmed, simadapt):
    camera = filmed.looking([1.1, -0.45, 0.65], [1, 0, 0])
    Path("k.json").write_text(json.dumps({"K": camera.matrix.tolist(), "D": [*camera.distortion]}))
    return camera


@pytest.fixture
def shoot(filmed, camera, page):
    def shoot(name, board, page=page, square_m=0.05):
        rng = np.random.default_rng(0)
        cv2.imwrite(name, filmed.photograph(camera, page, square_m, board.as_matrix(), rng))

    return shoot


def assert_found(simadapt, camera, *keys):
    result = simadapt("calibrate", "camera=k.json", *keys, "out=o")
    assert result.status == 0, result.err
    off = np.linalg.inv(camera.camera_to_robot) @ read_pose("o/pose.txt")
    assert np.linalg.norm(off[:3, 3]) < 0.002
    assert Rotation.from_matrix(off[:3, :3]).magnitude() < np.radians(0.2)
    assert json.loads(Path("o/residual.json").read_text())["residual_px"] < 0.3


def test_the_drawn_page_has_the_size_of_its_paper(simadapt):
    assert simadapt("calibrate", "board=a4", "out=o").status == 0
    box = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", Path("o/board.pdf").read_bytes())
    assert [float(side) * 25.4 / 72 for side in box.groups()] == pytest.approx([297, 210], abs=0.1)


def test_a_board_at_known_places(simadapt, refusal, camera, shoot):
    shoot("a.png", pose([0.85, -0.15, 0.01], [0, 0, 20]), square_m=0.049)
    shoot("b.png", pose([1.2, 0.1, 0], [0, 0, 180]), square_m=0.049)
    keys = ["board=a3", "square_m=0.049"]
    assert_found(simadapt, camera, *keys, "rgb=a.png", "at=[0.85,-0.15,0.01,20]")
    places = "at=[[0.85,-0.15,0.01,20],[1.2,0.1,0,0,0,180]]"
    assert_found(simadapt, camera, *keys, "rgb=[a.png,b.png]", places)
    keys = ["calibrate", "camera=k.json", "rgb=[b.png,a.png]"]
    assert "no pose explains" in refusal(*keys, "board=a3", places)
    assert "not found" in refusal(*keys, "board=a4")
    assert "2 pictures but 1" in refusal(*keys, "board=a3", "at=[[0,0,0]]")


def test_a_board_of_ones_own(simadapt, camera, shoot):
    markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_100)
    drawn = cv2.aruco.CharucoBoard((7, 5), 0.06, 0.045, markers).generateImage((2800, 2000))
    shoot("a.png", pose([0.8, -0.2, 0], [0, 0, 0]), np.pad(drawn, 200, constant_values=255), 0.06)
    layout = "squares: [7, 5]\nsquare_m: 0.06\nmarker_m: 0.045\ndictionary: DICT_5X5_100"
    Path("own.yaml").write_text(layout)
    assert_found(simadapt, camera, "board=own.yaml", "rgb=a.png", "at=[0.8,-0.2,0]")


def test_a_board_that_the_arm_holds(simadapt, refusal, camera, shoot):
    rng, grip = np.random.default_rng(1), pose([0.02, -0.05, 0.1], [170, 10, 80])
    places = rng.uniform([0.75, -0.2, 0], [0.95, -0.1, 0.1], (6, 3))
    boards = pose(places, rng.uniform([0, -25, -30], [45, 25, 30], (6, 3)))
    Path("views").mkdir()
    for index in range(6):
        shoot(f"views/{index + 7}.png", boards[index])

    def save(hands):
        rows = np.c_[hands.translation, hands.rotation.as_quat(scalar_first=True)]
        np.savetxt("poses.csv", rows, delimiter=",", header="x,y,z,qw,qx,qy,qz", comments="")

    keys = ["board=a3", "rgb=views", "poses=poses.csv"]
    save(boards * grip.inv())
    assert_found(simadapt, camera, *keys)
    save((boards * grip.inv())[::-1])
    assert "pose" in refusal("calibrate", "camera=k.json", *keys)
    save(pose(places, np.outer(range(6), [0, 0, 10])))
    assert "two different axes" in refusal("calibrate", "camera=k.json", *keys)


def test_hand_poses_as_matrices_and_as_rotation_vectors(tmp_path):
    hands = pose([[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]], [[10, 20, 30], [40, 50, 60]])
    np.savetxt(tmp_path / "a.txt", hands.as_matrix().reshape(2, 16))
    rows = np.c_[hands.translation, hands.rotation.as_rotvec()]
    np.savetxt(tmp_path / "b.txt", rows, header="X Y Z RX RY RZ", comments="")
    for name in ("a.txt", "b.txt"):
        assert read_hand_poses(tmp_path / name).as_matrix() == pytest.approx(hands.as_matrix())
