import runpy
from pathlib import Path

import pytest

from adapt.throwing.arms.config import RobotConfig, ToolConfig
from adapt.throwing.policy.pretraining import SkillConfig, pretrained_policy

URDF = Path(__file__).with_name("six_joints.urdf")


@pytest.fixture(scope="session")
def policy():
    """The PA-10 with its spoon, pretrained."""
    return pretrained_policy(SkillConfig(), 0)


@pytest.fixture(scope="session")
def arm(policy):
    return policy.workspace.arm


@pytest.fixture(scope="session")
def six_joints():
    joints = ["lift", "elbow", "wrist_1"]
    return RobotConfig(str(URDF), joints, "tool0", yaw_joint="pan", acceleration_limits=40)


@pytest.fixture(scope="session")
def six_joint_policy(six_joints):
    """With a gripper and a yaw joint."""
    return pretrained_policy(SkillConfig(robot=six_joints, tool=ToolConfig("gripper")), 0)


@pytest.fixture(scope="session")
def robot():
    """The stand-in robot's `throw`."""
    return runpy.run_path(str(URDF.with_name("stand_in_robot.py")))["throw"]
