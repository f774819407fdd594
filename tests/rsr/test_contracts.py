"""What every segmenter and every robot must do, and that adding one takes no change here."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch

from adapt.errors import SimadaptError
from adapt.rsr.camera import Camera, Frame
from adapt.rsr.learning.policy import Policy
from adapt.rsr.segmenters import SegmenterConfig
from adapt.rsr.segmenters.fcn import FcnSegmenter
from adapt.rsr.segmenters.geometric import StandingSegmenter
from adapt.rsr.segmenters.networks import NETWORKS, build_network
from adapt.rsr.survey.survey import FixedMask, survey_frame

HERE = Path(__file__).parent
CLASSES = ("background", "obstacle", "target")
LOOKING_DOWN = np.array([[1, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 1], [0, 0, 0, 1.0]])
CAMERA = Camera(np.array([[90, 0, 50.0], [0, 90, 35], [0, 0, 1]]), 101, 71, LOOKING_DOWN)
check_robot = runpy.run_path(HERE / "driving" / "contract.py")["check_robot"]


def own(n_classes):
    return torch.nn.Sequential(torch.nn.Conv2d(5, n_classes, 1))


@pytest.fixture(scope="module", params=["geometric", "fixed", *NETWORKS, "own"])
def segmenter(request):
    if request.param == "geometric":
        return StandingSegmenter()
    if request.param == "fixed":
        return FixedMask(np.eye(71, 101, dtype=np.uint8), CLASSES)
    config = SegmenterConfig(request.param, width=40)
    return FcnSegmenter(build_network(request.param, len(CLASSES), own), CLASSES, config)


def frame(hole=None):
    rng = np.random.default_rng(0)
    depth = rng.normal(1, 0.001, (71, 101)).astype(np.float32)
    depth[20:40, 20:40] -= 0.1
    if hole is not None:
        depth[50:, 60:] = hole
    return Frame(rng.integers(0, 256, (71, 101, 3), np.uint8), depth)


@pytest.mark.parametrize("hole", [None, 0, np.nan])
def test_a_segmenter_gives_one_class_for_each_pixel_and_leaves_the_frame_alone(segmenter, hole):
    mask = segmenter(given := frame(hole), CAMERA)
    assert (mask.shape, mask.dtype) == ((71, 101), np.uint8)
    assert mask.max() < len(set(segmenter.classes))
    np.testing.assert_array_equal(segmenter(given, CAMERA), mask)
    np.testing.assert_array_equal(given.depth, frame(hole).depth)
    np.testing.assert_array_equal(given.rgb, frame(hole).rgb)


def test_a_segmenter_builds_a_scene(segmenter):
    scene = survey_frame(frame(), CAMERA, LOOKING_DOWN, segmenter).scene
    assert scene.classes == segmenter.classes


def test_a_simulated_robot_meets_the_contract(world, task):
    check_robot(world.episode(1).begin()[0], task)


@pytest.mark.parametrize("wrong", [lambda n: own(n + 1), lambda n: torch.nn.Conv2d(3, n, 1), int])
def test_an_own_network_of_the_wrong_shape_is_refused(wrong):
    with pytest.raises(SimadaptError, match="own_network"):
        build_network("own", 3, wrong)


def test_an_own_network_is_trained_and_no_stored_file_names_it(
    simadapt, refusal, tmp_path, monkeypatch
):
    (tmp_path / "my_net.py").write_text(
        "from torch import nn\ndef build(n, size): return nn.Conv2d(5, n, size, padding='same')"
    )
    monkeypatch.syspath_prepend(tmp_path)
    keys = ["+own_network._target_=my_net.build", "+own_network.size=3"]
    brief = ["ppo.steps=1", "ppo.copies=4", "ppo.rollout_steps=4", "ppo.batch_size=16"]
    brief += ["simulation.layouts=2", "episodes=1"]
    from adapt.rsr.segmenters.training import train_segmenter

    config = SegmenterConfig(width=100, steps=10, batch_size=2, crop_px=32)
    network = runpy.run_path(tmp_path / "my_net.py")["build"]
    labels = (frame().depth < 0.95).astype(np.uint8)
    trained = train_segmenter(
        [frame()], [labels], CAMERA, CLASSES, config, 0, lambda n: network(n, 3)
    )
    trained.save(tmp_path / "own")
    assert json.loads((tmp_path / "own/segmenter.json").read_text())["config"]["network"] == "own"

    run = ["rsr", "run", f"scene={HERE / 'stored/version_1'}", "segmenter=own", *brief, "out=run"]
    assert "+own_network._target_=" in refusal(*run)
    assert simadapt(*run, *keys).status == 0
    loaded = Policy.load(tmp_path / "run", lambda n: network(n, 3)).segmenter
    np.testing.assert_array_equal(loaded(frame(), CAMERA), trained(frame(), CAMERA))
    assert not any("my_net" in file.read_text() for file in tmp_path.glob("*/*.json"))


def test_a_new_robot_is_one_module_and_one_config_file(simadapt, worlds, tmp_path, monkeypatch):
    (tmp_path / "conf/robot").mkdir(parents=True)
    (tmp_path / "conf/robot/rover.yaml").write_text("_target_: my_rover.Rover\nepisode: 1\n")
    (tmp_path / "my_rover.py").write_text("""
from adapt.rsr.worlds.config import WorldConfig
from adapt.rsr.worlds.episode import StandInRobot
from adapt.rsr.worlds.physics import Physics
from adapt.rsr.worlds.world import World

class Rover(StandInRobot):
    def __init__(self, task, episode):
        layout = World(task, WorldConfig(), 7).episode(episode)
        super().__init__(layout, Physics(layout.model, layout.machine, layout.start))
    def __enter__(self):
        return self
    def __exit__(self, *_):
        print("disconnected")
""")
    monkeypatch.syspath_prepend(tmp_path)
    policy = f"policy={HERE / 'stored/version_1'}"
    result = simadapt("rsr", "deploy", "--config-dir", "conf", policy, "robot=rover")
    assert (result.status, result.err) == (0, "")
    assert "disconnected" in result.out
