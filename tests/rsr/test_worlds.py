import os
import subprocess
import sys

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from adapt.rsr.robots.arm import ArmConfig
from adapt.rsr.worlds.labs.table import Table
from adapt.rsr.worlds.model import build_model
from adapt.rsr.worlds.physics import Physics
from adapt.rsr.worlds.props import Prop, plain, standing


def first_frame(episode):
    return episode.begin()[0].read().frame


def test_episodes_repeat_in_any_order_and_splits_share_nothing(world):
    first, other, again = (first_frame(world.episode(index)) for index in (0, 1, 0))
    np.testing.assert_array_equal(first.rgb, again.rgb)
    np.testing.assert_array_equal(first.depth, again.depth)
    assert (first.rgb != other.rgb).mean() > 0.5

    trained_on, scored_on = world.episode(0, "training"), world.episode(0)
    assert not np.allclose(trained_on.goal, scored_on.goal)
    # One model, drawn with each split's textures.
    _, truth = scored_on.begin()
    a, b = (
        e.sensor.frame(truth.model, truth.data, np.random.default_rng(0)).rgb.astype(int)
        for e in (trained_on, scored_on)
    )
    assert np.abs(a - b).mean() > 8


def test_episodes_have_one_to_three_obstacles_and_half_are_blocked(world):
    episodes = [world.episode(index) for index in range(12)]
    assert all(episode.blocked for episode in episodes[::2])
    assert not all(episode.blocked for episode in episodes)
    for episode in episodes:
        labels = [episode.model.body(n).name.split("/")[0] for n in range(episode.model.nbody)]
        assert 1 <= labels.count("obstacle") <= 3
        assert all(labels.count(name) == 1 for name in world.classes[3:])


def test_the_goal_is_a_stated_height_above_the_middle_of_the_chosen_toy(worlds):
    episodes = [worlds["manipulation"].episode(index) for index in range(12)]
    assert len({episode.roles.target for episode in episodes}) == 4
    for episode in episodes:
        model, (_, truth) = episode.model, episode.begin()
        own = [g for g in range(model.ngeom) if truth.label(g) == episode.roles.target]
        corners = np.vstack([model.geom_pos[own] + s * model.geom_size[own] for s in (-1, 1)])
        middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
        center = model.body_pos[model.geom_bodyid[own[0]]] + middle * (0, 0, 1)
        assert np.abs(middle[:2]).max() < 1e-6
        np.testing.assert_allclose(episode.goal, center + np.array([0, 0, 0.12]), atol=1e-5)


def test_the_camera_is_as_imperfect_as_stated(world):
    episode = world.episode(0)
    robot, truth = episode.begin()
    true_pose = np.eye(4)
    true_pose[:3, :3] = truth.data.cam_xmat[0].reshape(3, 3) * (1, -1, -1)
    true_pose[:3, 3] = truth.data.cam_xpos[0]
    error = np.linalg.inv(true_pose) @ robot.camera.camera_to_robot
    assert np.linalg.norm(error[:3, 3]) == pytest.approx(0.005, rel=0.01)
    assert np.degrees(Rotation.from_matrix(error[:3, :3]).magnitude()) == pytest.approx(0.3, 0.01)

    depth = robot.read().frame.depth
    plane = episode.sensor.geoms(truth.model, truth.data) == truth.model.geom("plane").id
    heights = robot.camera.placed(true_pose).heights(depth)[plane]
    assert 0.005 < np.isnan(heights).mean() < 0.05
    assert abs(np.nanmean(heights)) < 0.001
    assert np.nanstd(heights) == pytest.approx(0.0015 * true_pose[2, 3] * np.median(depth), 0.2)


def test_a_command_takes_effect_one_step_late_and_odometry_follows(worlds):
    robot, truth = worlds["navigation"].episode(1).begin()
    robot.read()
    start = truth.position
    robot.send(np.array([0.1, 0.0]))
    travelled = [(robot.read().state[0], np.linalg.norm(truth.position - start)) for _ in range(4)]
    odometry, true = np.transpose(travelled)
    assert true == pytest.approx([0, 0.02, 0.04, 0.06], abs=0.004)
    assert odometry == pytest.approx(true, abs=0.002)


def test_the_arm_is_torque_limited_and_its_elbow_counts_as_contact():
    rng = np.random.default_rng(0)
    machine, start = Table().machine(rng), np.array([0.65, -0.3, 0.2])
    post = Prop(
        "obstacle", [standing("box", 0.02, 0.02, 1.0, plain(1, 0, 0))], np.array([0.3, 0.1])
    )
    physics = Physics(build_model(Table.mount, machine.mjcf(), [post], rng), machine, start)
    swung = physics.data.qpos + np.array([1.5, 0, 0, 0, 0, 0])
    physics.run(swung, 0.01)
    assert physics.touched is None
    assert physics.data.qfrc_actuator[0] == pytest.approx(150)
    physics.run(swung, 1.0)
    assert physics.touched == "obstacle"
    assert np.linalg.norm(physics.position[:2] - post.xy) > 0.3


def test_the_arms_kinematics_agree_with_mujoco(worlds):
    rng, arm = np.random.default_rng(0), ArmConfig().load()
    _, truth = worlds["manipulation"].episode(0).begin()
    site = truth.data.site("agent")
    for _ in range(20):
        truth.data.qpos[:] = rng.uniform(-3, 3, 6)
        mujoco.mj_kinematics(truth.model, truth.data)
        np.testing.assert_allclose(arm.tool(truth.data.qpos)[0], site.xpos, atol=1e-5)
        tool = rng.uniform((0.28, -0.34, 0.11), (0.66, 0.34, 0.33))
        truth.place(tool)
        np.testing.assert_allclose(site.xpos, tool, atol=1e-5)
        np.testing.assert_allclose(site.xmat.reshape(3, 3)[:, 2], (0, 0, -1), atol=1e-5)
    assert not truth.fits(np.array([1.0, 0, 0.2]))


def python(code, **variables):
    clean = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "MUJOCO_GL")}
    clean.pop("PYOPENGL_PLATFORM", None)
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=clean | variables, capture_output=True, text=True)


DRAW = """
from adapt.rsr.task import Navigation
from adapt.rsr.worlds.world import World, WorldConfig
print(World(Navigation(), WorldConfig(), 0).episode(0).begin()[0].read().frame.rgb.std() > 5)
"""


def test_it_renders_with_no_display_and_no_variable():
    result = python(DRAW)
    assert (result.stdout, result.stderr) == ("True\n", "")


def test_without_egl_a_message_names_the_packages(tmp_path):
    result = python(DRAW, __EGL_VENDOR_LIBRARY_DIRS=str(tmp_path))
    assert "SimadaptError: rendering needs EGL and Mesa" in result.stderr
    assert "libegl1" in result.stderr


def test_the_pipeline_cannot_reach_the_stand_in_world_or_mujoco():
    code = "import sys, adapt.rsr.deployment, adapt.rsr.learning.training, adapt.rsr.env\n"
    code += "print(*sys.modules)"
    loaded = python(code).stdout.split()
    assert "adapt.rsr.perception" in loaded
    assert not [name for name in loaded if name.startswith(("adapt.rsr.worlds", "mujoco"))]
