import ast
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from adapt.errors import SimadaptError
from adapt.ros import ros2 as module
from adapt.ros.distribution import find_python
from adapt.ros.node import wait_until
from adapt.ros.ros2 import Ros2Node

GRIP = "control_msgs/action/GripperCommand"
CLIENT = f"""
import sys, time
from adapt.ros.node import wait_until
from adapt.ros.ros2 import Ros2Node
node = Ros2Node("client")
base = node.sender("/cmd_vel", "geometry_msgs/msg/Twist")
grip = node.sender("/grip", "{GRIP}").guard()
assert wait_until(lambda: base.is_heard() and grip.is_heard(), 60, 0.02)
base.part_with({{}}, eval(sys.argv[1]))
base.send({{"linear": {{"x": 1}}}})
grip.send({{"command": {{"position": 3}}}})
base.send({{"linear": {{"x": 2}}}}, at_s=time.time() + 100)
time.sleep(100)
"""


@pytest.fixture(scope="module")
def link(ros2):
    """Our node, and all that the peer has reported."""
    command, heard = [find_python(), Path(__file__).with_name("peer.py")], []
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as peer, Ros2Node("test") as node:
        try:
            node.subscribe("/heard", None, lambda text: heard.append(text.data), depth=100)
            assert wait_until(lambda: heard, 60)
            yield node, heard
        finally:
            peer.terminate()


def connected(node, name):
    assert wait_until(lambda: node.listeners(name), 30, 0.02)
    sender = node.sender(name, node.listeners(name)[0])
    assert wait_until(sender.is_heard, 30, 0.02)
    return sender


def test_best_effort_and_latched_publishers_are_both_heard(link):
    joints, images = [], []
    link[0].subscribe("/best_effort", "sensor_msgs/msg/JointState", joints.append)
    link[0].subscribe("/latched", None, images.append)
    assert wait_until(lambda: joints and images, 30)
    assert (joints[0].name, joints[0].position) == (["a"], [0.5])
    assert (images[0].width, images[0].data) == (640, bytes(range(256)) * 3600)


def test_a_status_is_heard_only_so_often(link):
    times = []
    link[0].subscribe("/heard", None, lambda _: times.append(time.monotonic()), every_s=1000)
    assert wait_until(lambda: times, 30)
    beats = len(link[1])
    assert wait_until(lambda: len(link[1]) > beats + 5, 30)
    assert len(times) == 1


def test_a_call_is_made_at_its_time_and_not_at_all_if_it_is_withdrawn(link):
    switch = connected(link[0], "/switch")
    withdrawn = switch.send({"data": False}, time.time() + 0.5)
    switch.cancel()
    due_s = time.time() + 0.6
    outcome = switch.send({"data": True}, due_s).result(30)
    assert outcome.response.success
    assert due_s <= outcome.sent_s <= float(outcome.response.message)
    assert not withdrawn.done()
    assert switch.send({}, by_s=due_s).result(30).failure == "late"


def test_each_end_of_a_goal_is_told_apart(link):
    grip = connected(link[0], "/grip")
    ends = [grip.send({"command": {"position": p}}).result(30) for p in (1, 2, -1)]
    assert [end.failure for end in ends] == [None, "aborted", "rejected"]
    assert ends[0].response.position == 7


def test_mistakes_are_named_and_the_link_lives_on(link):
    node, switch = link[0], connected(link[0], "/switch")
    with pytest.raises(SimadaptError, match="no 'date', only data"):
        switch.is_heard({"date": True})
    with pytest.raises(SimadaptError, match="bool"):
        switch.is_heard({"data": "open"})
    with pytest.raises(SimadaptError, match="franka_msgs"):
        node.sender("/move", "franka_msgs/action/Move")
    with pytest.raises(SimadaptError, match="my topic"):
        node.subscribe("my topic", None, print)
    assert switch.is_heard()


@pytest.mark.parametrize(("number", "within_s"), [(signal.SIGKILL, None), (signal.SIGSTOP, 1.0)])
def test_a_killed_or_frozen_client_stops_the_base_and_cancels_its_goal(link, number, within_s):
    heard = link[1]
    heard.clear()
    with subprocess.Popen([sys.executable, "-c", CLIENT, str(within_s)]) as client:
        try:
            assert wait_until(lambda: {"speed 1.0", "goal"} <= set(heard), 60)
            client.send_signal(number)
            assert wait_until(lambda: {"speed 0.0", "cancel"} <= set(heard), 30)
        finally:
            client.kill()
    assert wait_until(lambda: heard[-10:] == ["beat"] * 10, 30)
    assert "speed 2.0" not in heard


def test_the_bridge_is_valid_on_python_3_10_and_needs_nothing_of_ours():
    tree = ast.parse(module._BRIDGE.read_text(), feature_version=(3, 10))
    names = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    names |= {a.name for node in ast.walk(tree) if isinstance(node, ast.Import) for a in node.names}
    packages = {name.partition(".")[0] for name in names} - sys.stdlib_module_names
    assert packages == {"rclpy", "action_msgs", "unique_identifier_msgs"}


@pytest.mark.parametrize("layout", ["lib/{}/site-packages", "local/lib/{}/dist-packages"])
def test_the_python_of_the_sourced_distribution_is_found(tmp_path, monkeypatch, layout):
    (tmp_path / "ros" / layout.format("python3.2") / "rclpy").mkdir(parents=True)
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"{tmp_path}/workspace:{tmp_path}/ros")
    with pytest.raises(SimadaptError, match=r"needs python3\.2"):
        find_python()
    (tmp_path / "python3.2").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_python() == str(tmp_path / "python3.2")


def test_no_ros_and_a_python_without_rclpy_are_one_line_each(monkeypatch):
    monkeypatch.delenv("AMENT_PREFIX_PATH", raising=False)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    with pytest.raises(SimadaptError, match=r"setup\.bash"):
        Ros2Node("test")
    with pytest.raises(SimadaptError, match="No module named 'rclpy'"):
        Ros2Node("test", python=sys.executable)
