import os
import shutil
import socket
import subprocess
import xmlrpc.client

import numpy as np
import pytest

from adapt.ros.node import wait_until
from adapt.rsr.learning.training import PpoConfig, train_policy
from adapt.rsr.scene import Scene
from adapt.rsr.simulation import SimulationConfig
from adapt.rsr.task import Navigation


@pytest.fixture(scope="session")
def navigator():
    """A policy with no segmenter. With much less training, whether it arrives is luck."""
    task = Navigation()
    scene = Scene(task.grid, np.zeros(task.grid.shape, np.float32))
    ppo = PpoConfig(steps=400_000, copies=128)
    return train_policy(scene, task, SimulationConfig(layouts=128), ppo, 0)


@pytest.fixture(scope="module")
def ros(tmp_path_factory):
    """A roscore of its own on loopback; gives the environment for its nodes, and its API."""
    if not shutil.which("roscore"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("install .ci/ros-packages")
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "ROS starts only in a network that has nothing but loopback, which ./run test makes"
        )
    home = tmp_path_factory.mktemp("ros")
    # The usual roscore.xml also starts rosout, which no test needs.
    (home / "roscore.xml").write_text('<launch><param name="rosversion" value="1"/></launch>')
    (home / "python_logging.conf").symlink_to("/etc/ros/python_logging.conf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    uri = f"http://127.0.0.1:{port}"
    env = {name: value for name, value in os.environ.items() if not name.startswith("ROS_")}
    # With a host name in place of ROS_IP, rospy looks its own addresses up through netifaces.
    env |= {"ROS_HOSTNAME": "localhost", "ROS_MASTER_URI": uri, "OMP_NUM_THREADS": "1"}
    env |= {"ROS_HOME": str(home), "ROS_ETC_DIR": str(home)}
    master = xmlrpc.client.ServerProxy(uri)

    def is_up():
        try:
            return master.hasParam("/test", "/run_id")[2]
        except OSError:
            return False

    command = ["roscore", "-p", str(port)]
    with master, subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as core:
        try:
            assert wait_until(is_up, 60), "roscore did not start"
            yield env, master
        finally:
            core.terminate()
