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


@pytest.fixture(scope="module")
def ros2_results(ros2):
    command = [sys.executable, Path(__file__).with_name("scenarios.py"), "ros2"]
    return json.loads(subprocess.check_output(command, timeout=300))


@pytest.fixture(params=["results", "ros2_results"], ids=["ros1", "ros2"])
def either(request):
    return request.getfixturevalue(request.param)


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


def test_a_base_is_clamped_on_its_arc(either):
    assert either["too fast"]["heard"][-1] == pytest.approx([0.25, -0.2])


def test_a_base_is_never_sent_nan(results):
    assert "not finite" in results["not finite"]["error"]
    assert not np.any(results["not finite"]["heard"])


def test_an_arm_gets_the_time_that_its_speed_limit_needs_and_then_holds_where_it_is(either):
    move, hold = either["arm"]["heard"][-2:]
    assert move == [[5, 4, 3, 2, 1, 1, 2]]
    assert hold == [[5, 4, 3, 2, 1, 0, pytest.approx(0.05)]]


def test_a_base_gets_the_twist_that_it_expects_and_the_pose_comes_from_tf(ros2_results):
    result = ros2_results["stamped, from TF"]
    speed, age_s = result["heard"][-1]
    assert (result["error"], speed) == ("", 0.1)
    assert age_s < 30


def test_a_base_is_stopped_even_if_the_bridge_dies(ros2_results):
    assert "link to ROS 2 was lost" in ros2_results["lost link"]["error"]
    assert ros2_results["lost link"]["heard"][-1] == [0.2, 0]
    assert ros2_results["after a lost link"][-1] == [0, 0]


def test_silent_topics_are_named(results):
    assert "nothing came on /elsewhere" in results["silent"]["error"]
    assert "nothing listens on /nobody" in results["silent"]["error"]


def test_a_simulated_clock_is_waited_for_and_named_if_it_never_starts(ros):
    results = play(ros, "simulated")
    assert results["starts late"]["error"] == ""
    assert 1000 in results["starts late"]["heard"]
    assert "nothing came on /clock" in results["never starts"]["error"]


@pytest.mark.parametrize("kind", ["base", "arm"])
def test_a_ros_robot_meets_the_contract_and_a_stop_drops_its_command(either, kind):
    result = either[f"{kind} contract"]
    assert result["error"] == ""
    at_rest = {"base": [0, 0], "arm": [[5, 4, 3, 2, 1, 0, pytest.approx(0.05)]]}[kind]
    assert all(command in (at_rest, []) for command in result["heard"])
