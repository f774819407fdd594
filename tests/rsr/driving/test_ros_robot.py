import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest


def play(ros, clock):
    env, master = ros
    master.setParam("/test", "/use_sim_time", clock == "simulated")
    command = [sys.executable, Path(__file__).with_name("scenarios.py"), clock]
    return json.loads(subprocess.check_output(command, env=env, timeout=200))


@pytest.fixture(scope="module")
def results(ros):
    return play(ros, "wall")


def test_faults_stop_a_moving_base(results):
    causes = {
        "stale frames": "frames are stale",
        "stale odometry": "/odom is stale",
        "lost agent": "agent is lost",
        "exception": "division by zero",
        "hang": "",
        "shutdown": "shut down",
    }
    for name, cause in causes.items():
        assert cause in results[name]["error"], name
        assert np.any(results[name]["heard"]), name
        assert results[name]["heard"][-1] == [0, 0], name


def test_a_base_is_clamped_on_its_arc_and_never_sent_nan(results):
    assert results["too fast"]["heard"][-1] == pytest.approx([0.25, -0.2])
    assert "not finite" in results["not finite"]["error"]
    assert not np.any(results["not finite"]["heard"])


def test_an_arm_gets_the_time_that_its_speed_limit_needs_and_then_an_empty_trajectory(results):
    assert results["arm"]["heard"][-2:] == [[[5, 4, 3, 2, 1, 1, 2]], []]


def test_silent_topics_are_named(results):
    assert "nothing came on /elsewhere" in results["silent"]["error"]
    assert "nothing listens on /nobody" in results["silent"]["error"]


def test_a_simulated_clock_is_waited_for_and_named_if_it_never_starts(ros):
    results = play(ros, "simulated")
    assert results["starts late"]["error"] == ""
    assert 1000 in results["starts late"]["heard"]
    assert "nothing came on /clock" in results["never starts"]["error"]


@pytest.mark.parametrize("kind", ["base", "arm"])
def test_a_ros_robot_meets_the_contract_and_a_stop_drops_its_command(results, kind):
    assert results[f"{kind} contract"]["error"] == ""
    assert not np.any(results[f"{kind} contract"]["heard"])
