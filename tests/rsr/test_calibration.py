import json
from copy import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from adapt.cameras.poses import read_pose
from adapt.cli.commands import rsr_calibrate
from adapt.rsr.calibration import calibrate
from adapt.rsr.calibration.odometry import fit_path
from adapt.rsr.robots.arm import ArmConfig
from adapt.rsr.robots.base import advance
from adapt.rsr.robots.drive import Halt
from adapt.rsr.robots.kinds import DriveConfig
from adapt.rsr.task import Navigation
from adapt.rsr.worlds.config import WorldConfig
from adapt.rsr.worlds.world import World


def begin(world, index, **changes):
    """A robot that knows nothing of its camera's pose, with a record of its commands."""
    episode = replace(world.episode(index), **changes)
    robot, truth = episode.begin()
    robot.camera, robot.sent, send = robot.camera.placed(np.eye(4)), [], robot.send
    robot.send = lambda command: (robot.sent.append(command), send(command))
    return episode, robot, truth


def errors(pose, true):
    turn = Rotation.from_matrix(pose[:3, :3] @ true[:3, :3].T)
    return np.linalg.norm((pose - true)[:3, 3]), np.degrees(turn.magnitude())


def test_the_command_calibrates_by_an_arm(worlds, tmp_path, monkeypatch):
    world = worlds["manipulation"]
    episode, robot, truth = begin(world, 1)
    monkeypatch.setattr("adapt.cli.robots.plug_in", lambda *_: lambda: robot)
    rsr_calibrate.run(rsr_calibrate.Config(world.task, {}), tmp_path)
    found = errors(read_pose(tmp_path / "pose.txt"), world.mount.camera_to_robot)
    assert np.less(found, (0.005, 0.3)).all()
    assert json.loads((tmp_path / "calibration.json").read_text())["residual_m"] < 0.003
    assert (tmp_path / "overlay.png").exists()
    assert truth.touched is None
    np.testing.assert_allclose(truth.position, episode.start, atol=0.003)
    assert np.abs(np.diff(robot.sent, axis=0)).max() <= 0.3 * world.task.period_s + 1e-9


def test_a_base_calibrates_in_the_frame_of_its_odometry():
    world = World(Navigation(), WorldConfig(), seed=1000)
    episode, robot, truth = begin(world, 3)  # whose wheels creep, by more at a higher speed
    pose, origin = calibrate(robot, world.task).camera.camera_to_robot, np.eye(4)
    origin[:3, :3] = Rotation.from_euler("z", episode.machine.heading).as_matrix()
    origin[:2, 3] = episode.start
    assert np.less(errors(origin @ pose, world.mount.camera_to_robot), (0.01, 0.5)).all()
    assert truth.touched is None
    assert np.abs(robot.sent)[:, 0].max() <= 0.1 + 1e-9


def test_a_base_that_is_not_seen_to_move_is_refused_after_a_nudge(worlds):
    _, robot, truth = begin(worlds["navigation"], 1)
    read, start = robot.read, truth.position
    frozen = read().frame

    def read_frozen():
        reading = read()
        return replace(reading, frame=replace(frozen, time_s=reading.time_s))

    robot.read = read_frozen
    with pytest.raises(Halt, match="saw no things of its size do that"):
        calibrate(robot, worlds["navigation"].task)
    assert np.linalg.norm(truth.position - start) < 0.05


def test_an_arm_unlike_its_model_and_the_wrong_task_are_refused_before_any_move(worlds):
    world = worlds["manipulation"]
    _, robot, _ = begin(world, 1)
    with pytest.raises(Halt, match="give task=manipulation"):
        calibrate(robot, worlds["navigation"].task)
    read = robot.read
    robot.read = lambda: replace(reading := read(), state=reading.state[::-1] / 2)
    with pytest.raises(Halt, match=r"does not see an arm like|more than one pose"):
        calibrate(robot, world.task, DriveConfig(arm=ArmConfig()))
    assert not robot.sent


def driven(moves):
    """Odometry whose wheels differ, and where a top that is off the axle then truly is."""
    told, true = [np.array([5.0, -3, 3])], [np.array([1.0, 2, 0.5])]
    for distance, turn in moves:
        for path, arc in (told, [distance, turn]), (true, [1.02 * distance, 0.97 * turn]):
            arc[1] += 0.06 * distance * (path is true)
            path.append(np.append(*advance(path[-1][:2], path[-1][2], np.array(arc), 1)))
    true = np.array(true)
    noise = np.random.default_rng(0).normal(0, 0.002, (len(true), 2)) @ [1, 1j]
    return np.array(told), true[:, :2] @ [1, 1j] + 0.05j * np.exp(1j * true[:, 2]) + noise


def test_odometrys_errors_and_the_axle_are_fitted_and_a_line_alone_leaves_doubt():
    line = [(0.1, 0)] * 6 + [(-0.1, 0)] * 12 + [(0.1, 0)] * 6
    fit = fit_path(*driven(line + [(0, 1)] * 3 + line))
    assert abs(fit.start - (1 + 2j)) < 0.002
    assert fit.headings[0] == pytest.approx(0.5, abs=0.003)
    assert fit.offset_m == pytest.approx(0.05, abs=0.002)
    assert np.sqrt(np.trace(fit_path(*driven(line)).covariance[:2, :2])) > 0.01
