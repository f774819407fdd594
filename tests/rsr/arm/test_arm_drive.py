"""`ArmDrive` on the test world's arm, whose true state it is never shown."""

from copy import replace

import numpy as np
import pytest

from adapt.arms.reaching.postures import working_posture
from adapt.rsr.planning import FreeSpace
from adapt.rsr.robots.arm import ArmConfig, ArmDrive
from adapt.rsr.robots.arm.registration import displacement_m
from adapt.rsr.robots.drive import Halt
from adapt.rsr.task import Manipulation
from adapt.rsr.worlds.config import WorldConfig
from adapt.rsr.worlds.sensor import displaced
from adapt.rsr.worlds.world import World

TASK = Manipulation()
PLACES = np.array([[0.3, -0.3, 0], [0.7, 0.3, 0.2]])
UP = np.array([0, 0, 0.005])


class Rig:
    def __init__(self, world, arm=None, **changes):
        self.episode = replace(world.episode(1), **changes)
        self.robot, self.truth = self.episode.begin()
        self.drive, self.camera = ArmDrive(TASK, arm or world.config.arm), self.robot.camera
        self.space = FreeSpace(TASK, TASK.grid, self.episode.heights, 0.065)
        self.true_pose = world.mount.camera_to_robot

    def look(self):
        self.reading = reading = self.robot.read()
        self.drive.update(reading.state, reading.time_s)
        self.camera = self.drive.observe(reading.frame, self.camera)

    def step(self, move):
        self.look()
        self.robot.send(self.drive.command(move, self.space))


@pytest.fixture
def table(worlds):
    return worlds["manipulation"]


def test_a_small_error_of_calibration_is_corrected(table):
    rig, rng = Rig(table), np.random.default_rng(0)
    rig.camera = rig.camera.placed(displaced(rig.true_pose, 0.02, np.radians(1.5), rng))
    assert displacement_m(rig.true_pose, rig.camera.camera_to_robot, PLACES) > 0.015
    rig.look()
    assert rig.drive.confirmed
    assert displacement_m(rig.true_pose, rig.camera.camera_to_robot, PLACES) < 0.003


def test_a_pose_in_base_link_is_refused_with_the_key_that_cures_it(table):
    for arm in ArmConfig(), ArmConfig(turn_deg=180):
        rig = Rig(table, arm)
        rig.camera = rig.camera.placed(np.diag([-1, -1, 1, 1]) @ rig.true_pose)
        if arm.turn_deg:
            rig.look()
        else:
            with pytest.raises(Halt, match=r"base_link.*turn_deg=180"):
                rig.look()
    assert rig.drive.confirmed


def test_a_bumped_camera_halts_it(table):
    rig = Rig(table)
    for _ in range(6):
        rig.step(UP)
    rig.truth.knock_camera(displaced(np.eye(4), 0.025, 0, np.random.default_rng(1)))
    with pytest.raises(Halt, match="camera has moved"):
        [rig.look() for _ in range(19)]


def test_late_commands_are_measured_and_late_frames_masked_at_their_stamp(table):
    config = table.config
    late = replace(config, command_delay_steps=3, camera=replace(config.camera, latency_s=0.4))
    rig = Rig(table, config=late)
    rig.space = FreeSpace(TASK, TASK.grid, np.zeros(TASK.grid.shape), 0.065)
    rig.truth.place(np.array([0.5, -0.25, 0.33]))
    for _ in range(15):
        rig.step(np.array([0, 0.025, 0]))
    assert rig.drive.delay_s == pytest.approx(0.3, abs=0.03)
    assert rig.drive.position[1] - rig.drive.expected[1] == pytest.approx(0.1, abs=0.015)
    points = rig.camera.back_project(rig.reading.frame.depth).reshape(-1, 3)
    covered = rig.drive.covers(points)
    assert covered[points[:, 2] > 0.25].mean() > 0.999
    assert not covered[(points[:, 2] < 0.23) & (points[:, 0] > 0.25)].any()


def test_it_stops_where_it_is_and_goes_on_from_there(table):
    rig = Rig(table, config=replace(table.config, command_delay_steps=0))
    rig.truth.place(np.array([0.5, -0.2, 0.33]))
    for _ in range(5):
        rig.step(np.array([0, 0.025, 0]))
    stopped_at = rig.truth.position
    for _ in range(4):
        rig.robot.stop()
        rig.drive.stopped()
        rig.look()
    assert rig.drive.at_rest
    assert np.linalg.norm(rig.truth.position - stopped_at) < 0.004
    np.testing.assert_allclose(rig.drive.predicted, rig.truth.position, atol=1e-3)


@pytest.mark.parametrize("degrees", [[0, -90, 0, -90, 0, 0], [0, -90, 90, -90, -90, 0]])
def test_it_comes_from_a_urs_usual_poses_to_the_workspace(table, degrees):
    rig, path = Rig(table, joints=np.radians(degrees)), []
    for _ in range(200):
        rig.look()
        path.append(rig.truth.position)
        if (command := rig.drive.prepare(rig.space)) is None:
            break
        rig.robot.send(command)
    assert (command, rig.truth.touched) == (None, None)
    np.testing.assert_allclose(rig.space.clip(path[-1]), path[-1], atol=1e-3)
    assert rig.truth.data.site("agent").xmat[8] < -0.999
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 1.05 * TASK.step_m


def prepare(drive, joints, space):
    for step in range(300):
        drive.update(joints, 0.1 * step)
        if (joints := drive.prepare(space)) is None:
            return


def test_a_pose_that_it_cannot_leave_safely_is_refused():
    walled = FreeSpace(TASK, TASK.grid, np.full(TASK.grid.shape, 2.0), 0.065)
    with pytest.raises(Halt, match="cannot leave its pose safely"):
        prepare(ArmDrive(TASK, ArmConfig()), np.radians([0, -90, 0, -90, 0, 0]), walled)


def test_an_arm_that_sticks_is_not_outrun_and_one_that_sags_is_made_up_for():
    arm, space = ArmConfig().load(), FreeSpace(TASK, TASK.grid, np.zeros(TASK.grid.shape), 0.065)
    drive, start, aims = ArmDrive(TASK, ArmConfig()), arm.tool(arm.home)[0], []
    with pytest.raises(Halt, match="does not follow"):
        for step in range(40):
            drive.update(arm.home, 0.1 * step)
            aims.append(arm.tool(drive.command(np.array([0, 0.025, 0]), space))[0])
    assert np.linalg.norm(aims - start, axis=1).max() < 5 * TASK.step_m

    drive, joints, goal = ArmDrive(TASK, ArmConfig()), arm.home, start - UP
    for step in range(20):
        drive.update(joints, 0.1 * step)
        joints = drive.command(goal - drive.predicted, space) + np.array([0, 0.02, 0.01, 0, 0, 0])
    np.testing.assert_allclose(drive.position, goal, atol=1e-3)


def test_joints_in_degrees_are_refused():
    with pytest.raises(Halt, match="radians"):
        ArmDrive(TASK, ArmConfig()).update(np.array([0, -90, 0, -90, 0, 0.0]), 0)


def test_an_arm_from_a_file_is_simulated_seen_and_moved(urdf):
    rig = Rig(World(TASK, WorldConfig(arm=ArmConfig(model=urdf)), seed=7))
    start = rig.truth.position
    for move in [UP] * 4 + [0 * UP] * 4:
        rig.step(move)
    assert rig.drive.confirmed
    np.testing.assert_allclose(rig.truth.position, start + 4 * UP, atol=2e-3)


def test_an_arm_with_a_spare_joint_rests_when_it_is_asked_for_no_move(urdf):
    config = ArmConfig(model=urdf)
    drive, joints = (
        ArmDrive(TASK, config),
        working_posture(config.load(), np.array([0.6, -0.3, 0.3])),
    )
    space = FreeSpace(TASK, TASK.grid, np.zeros(TASK.grid.shape), 0.065)
    for step in range(30):
        drive.update(joints, 0.1 * step)
        joints = drive.command(np.array([-0.005, 0.024, -0.005]) * (step < 25), space)
    assert drive.at_rest
