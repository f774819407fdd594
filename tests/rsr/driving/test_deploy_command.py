import json
import signal
import socket
import subprocess
import sys
from copy import replace
from pathlib import Path
from subprocess import PIPE

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

from adapt.ros.node import wait_until
from adapt.rsr.segmenters import SegmenterConfig
from adapt.rsr.segmenters.training import train_segmenter
from adapt.rsr.task import Navigation
from adapt.rsr.worlds.config import WorldConfig
from adapt.rsr.worlds.world import World

NODE = Path(__file__).parents[3] / "examples" / "ros_stand_in.py"
WORLD = World(Navigation(), WorldConfig(), 0)


@pytest.fixture(scope="module")
def policy(navigator, tmp_path_factory):
    """Its segmenter has seen these episodes, as these tests are not of how it generalises."""
    frames, masks = zip(*WORLD.labelled("evaluation", 3), strict=True)
    fcn = SegmenterConfig(width=240, steps=500, batch_size=8, crop_px=64, colour_jitter=0.1)
    segmenter = train_segmenter(frames, masks, WORLD.calibration, WORLD.classes, fcn)
    replace(navigator, segmenter=segmenter).save(folder := tmp_path_factory.mktemp("policy"))
    return folder


def launch(env, policy, folder, *more):
    keys = (
        f"policy={policy}",
        "robot=ros",
        "pose=pose.txt",
        "robot.watchdog_s=30",
        "robot.connect_s=60",
    )
    command = [sys.executable, "-m", "adapt.cli", "rsr", "deploy", *keys, *more, "out=run"]
    return subprocess.Popen(command, env=env, cwd=folder, stdout=PIPE, stderr=PIPE, text=True)


def test_the_stand_in_is_driven_to_its_target_and_stopped_by_a_signal(ros, policy, tmp_path):
    env, master = ros
    master.setParam("/test", "/use_sim_time", True)
    command = [sys.executable, NODE, "navigation", "--pose", tmp_path / "pose.txt", "--lockstep"]

    def verdict():
        print(file=node.stdin, flush=True)
        truth, _next_episode = json.loads(node.stdout.readline()), node.stdout.readline()
        return truth

    def is_moving():
        logs = list(tmp_path.glob("run/.simadapt-*/log.csv"))
        return logs and logs[0].read_text().count("\n") > 5

    with subprocess.Popen(command, env=env, stdin=PIPE, stdout=PIPE, text=True) as node:
        node.stdout.readline()
        deployment = launch(env, policy, tmp_path)
        assert (deployment.communicate(timeout=200)[1], deployment.returncode) == ("", 0)
        truth, log = verdict(), pd.read_csv(tmp_path / "run/log.csv")
        assert (truth["blocked"], truth["touched"], truth["stopped"]) == (True, None, True)
        assert truth["error_m"] < 0.1
        assert 0.2 < log.speed.abs().max() <= 0.5
        assert len(list(tmp_path.glob("run/depth/*.png"))) == len(log)

        for number in (signal.SIGINT, signal.SIGTERM):
            # So slow that it cannot arrive before the signal does.
            deployment = launch(env, policy, tmp_path, "control.base.speed_limit_m_s=0.01")
            assert wait_until(is_moving, 100)
            deployment.send_signal(number)
            assert deployment.communicate(timeout=60)[1].endswith("interrupted\n")
            assert deployment.returncode == 130
            assert verdict()["stopped"]
            assert pd.read_csv(tmp_path / "run/log.csv").speed.any()
        node.communicate()


def test_no_master_is_one_line(ros, policy, tmp_path):
    np.savetxt(tmp_path / "pose.txt", np.eye(4))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        uri = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        deployment = launch(ros[0] | {"ROS_MASTER_URI": uri}, policy, tmp_path)
        (line,) = deployment.communicate(timeout=100)[1].splitlines()
    assert deployment.returncode == 2
    assert f"no ROS master answers at {uri}" in line


def test_a_robot_of_ones_own_and_a_camera_that_has_moved(simadapt, refusal, policy, monkeypatch):
    robot, truth = (episode := WORLD.episode(1)).begin()
    module = type(sys)("my_lab")
    module.connect = lambda port: {"usb": robot}[port]
    monkeypatch.setitem(sys.modules, "my_lab", module)
    arguments = (
        "rsr",
        "deploy",
        f"policy={policy}",
        "robot=own",
        "robot._target_=my_lab.connect",
        "+robot.port=usb",
    )

    true_camera, bump = robot.camera, np.eye(4)
    bump[:3, :3] = Rotation.from_euler("x", 4, degrees=True).as_matrix()
    robot.camera = true_camera.placed(true_camera.camera_to_robot @ bump)
    assert "support plane is tilted" in refusal(*arguments)
    assert np.allclose(truth.position, episode.start, atol=1e-3)

    robot.camera = true_camera
    assert simadapt(*arguments).status == 0
    assert np.linalg.norm(truth.position - episode.goal) < 0.1
    assert "pose=" in refusal("rsr", "deploy", f"policy={policy}", "robot=ros")
