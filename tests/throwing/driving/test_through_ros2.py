"""`tune run` against the simulated arm's node, which keeps its own time."""

import contextlib
import signal
import subprocess
import sys
import threading
from pathlib import Path
from subprocess import PIPE

import numpy as np
import pandas as pd
import pytest

from adapt.ros.node import wait_until
from adapt.throwing.arms.config import ToolConfig
from adapt.throwing.driving import Aborted
from adapt.throwing.driving.ros2 import Ros2Driver
from adapt.throwing.driving.ros2_config import Command, Ros2Config
from adapt.throwing.tuning.folder import Tuner, TuningConfig

NODE = Path(__file__).parents[3] / "examples" / "ros2_arm.py"
KEYS = [
    *("tune", "run", "dir=arm", "confirm=never", "move_speed_rad_s=2", "driver.use_sim_time=true"),
    *("driver.load.name=/load", "driver.connect_s=60", "driver.watchdog_s=60"),
]


@contextlib.contextmanager
def simulated(folder, *options):
    """Gives the node's process, whose `said` are the lines that it has printed."""
    with subprocess.Popen([sys.executable, NODE, folder, *options], stdout=PIPE, text=True) as node:
        node.said = []
        reader = threading.Thread(target=lambda: node.said.extend(map(str.strip, node.stdout)))
        reader.start()
        try:
            yield node
        finally:
            node.kill()
            reader.join()


@pytest.fixture
def tuner(ros2, policy, tmp_path):
    return Tuner.create(tmp_path / "arm", TuningConfig(budget=3))


def test_an_abort_and_a_kill_stop_the_arm_and_lose_no_throw(tuner, simadapt, tmp_path):
    with simulated(tuner.folder, "--abort=2", "--wall=7") as node:
        # The controller's clock is 7 s ahead of ours. The lead leaves a busy computer time.
        wall = [*KEYS, "driver.use_sim_time=false", "driver.lead_s=1.5"]
        result = simadapt(*wall, "driver.track=/ball", "driver.frame=base")
        assert "controller aborted the motion: the arm left the path's tolerance" in result.err
        (entry,) = tuner.log.told
        assert np.linalg.norm(np.subtract(entry.outcome, entry.goal)) < 0.3
        log, plan = (
            pd.read_csv(tmp_path / f"arm/runs/throw_1/{n}.csv") for n in ("joints", "throw")
        )
        assert np.abs(np.interp(log.t, plan.t, plan.E1_pos) - log.E1_pos).max() < 0.02

        node.said.clear()
        keys = [*wall, "driver.landing=/landing", "driver.lead_s=10"]
        with subprocess.Popen([sys.executable, "-m", "adapt.cli", *keys]) as client:
            assert wait_until(lambda: node.said.count("done") == 1, 100)
            assert wait_until(lambda: node.said[-1] == "throwing", 100)
            client.kill()
        assert wait_until(lambda: node.said[-1] == "cancelled", 30)
    assert ([e.number for e in tuner.log.told], tuner.log.waiting[0].number) == ([1], 2)


def test_an_arm_that_scales_its_speed_or_falls_silent_is_not_moved(tuner):
    config = Ros2Config(use_sim_time=True, connect_s=60, watchdog_s=60, prefix="left_")
    with (
        simulated(tuner.folder, "--scaling=0.5", "--prefix=left_") as node,
        Ros2Driver(config, tuner.start.workspace.arm) as driver,
    ):
        with pytest.raises(Aborted, match="scaling its speed to 50%"):
            wait_until(lambda: not driver.positions(), 30)
        node.send_signal(signal.SIGSTOP)
        config.watchdog_s = 0.3
        with pytest.raises(Aborted, match="fell silent"):
            driver._arm.wait(lambda: False, 100)
    assert "moving" not in node.said


def test_a_gripper_opens_by_topic_service_or_action(ros2, six_joint_policy, six_joints, tmp_path):
    config = TuningConfig(robot=six_joints, tool=ToolConfig("gripper"), budget=1)
    tuner = Tuner.create(tmp_path / "arm", config)
    settings = {"use_sim_time": True, "connect_s": 60, "watchdog_s": 60}
    with simulated(tuner.folder) as node:
        for count, name in enumerate(("/gripper/open", "/gripper/trigger"), 1):
            config = Ros2Config(open=Command(name), **settings)
            with Ros2Driver(config, tuner.start.workspace.arm) as driver:
                driver._complete("open", 30)
                assert wait_until(lambda count=count: node.said.count("opened") == count, 30)
        node.said.clear()
        keys = [
            *(
                "driver.open.name=/gripper/gripper_cmd",
                "driver.open.fields={command:{position:0.04}}",
            ),
            *("driver.close.fields={command:{position:0}}", "driver.grip_s=0", "driver.late_s=1"),
        ]
        command = [sys.executable, "-m", "adapt.cli", *KEYS, *keys, "driver.track=/ball"]
        subprocess.run(command, cwd=tmp_path, check=True, timeout=200)
    assert node.said[:6] == ["moving", "done", "opened", "throwing", "opened", "done"]
    assert tuner.log.told[0].outcome
