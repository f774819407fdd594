import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import dmp

UNIT = np.linspace(0, 1, 200)


def apart(a, b):
    return np.max((a.inv() * b).magnitude())


def random_rotation(rng):
    return Rotation.from_quat(rng.normal(size=4))


@pytest.fixture
def path(rng, t, wave):
    return random_rotation(rng) * Rotation.from_euler("xyz", 0.4 * wave(t))


def test_a_path_is_reproduced(t, path):
    primitive = dmp.fit_orientation(t, path)
    assert apart(primitive.rollout().rotation, path) < 5e-3
    assert apart(primitive.start, path[0]) + apart(primitive.goal, path[-1]) < 1e-12


def test_flipped_quaternions_give_the_same_motion(rng, t, path):
    flipped = Rotation.from_quat(path.as_quat() * rng.choice([-1, 1], (len(t), 1)))
    a, b = (dmp.fit_orientation(t, each).rollout().rotation for each in (path, flipped))
    assert apart(a, b) < 1e-10


def test_a_rotation_vector_that_jumps_gives_the_same_motion():
    smooth = np.column_stack([2.5 + 1.2 * UNIT, 0.3 * np.sin(4 * UNIT), 0.2 * UNIT])
    jumping = Rotation.from_rotvec(smooth).as_rotvec()
    assert np.abs(np.diff(jumping, axis=0)).max() > 6
    a, b = (dmp.fit_orientation(UNIT, Rotation.from_rotvec(v)).rollout() for v in (smooth, jumping))
    assert apart(a.rotation, b.rotation) < 1e-10
    assert apart(b.rotation, Rotation.from_rotvec(smooth)) < 1e-3


def test_one_and_a_half_wobbling_turns_keep_their_winding_at_a_new_goal():
    path = Rotation.from_euler("xz", np.column_stack([0.1 * np.sin(5 * UNIT), 3 * np.pi * UNIT]))
    primitive = dmp.fit_orientation(UNIT, path)
    assert apart(primitive.rollout().rotation, path) < 5e-3
    motion = primitive.rollout(goal=Rotation.from_euler("z", 0.2) * path[-1])
    turned = np.trapezoid(motion.angular_velocity[:, 2], motion.t)
    assert turned == pytest.approx(3 * np.pi + 0.2, abs=0.05)


def test_rates_are_the_derivatives_of_the_rotations(t, path):
    primitive, h = dmp.fit_orientation(t, path), 1e-6
    before, now, after = (primitive.rollout(t[1:-1] + shift) for shift in (-h, 0, h))
    turn = (after.rotation * before.rotation.inv()).as_rotvec()
    change = after.angular_velocity - before.angular_velocity
    assert_allclose(turn / (2 * h), now.angular_velocity, atol=1e-6)
    assert_allclose(change / (2 * h), now.angular_acceleration, atol=1e-5)


def test_the_choice_of_frames_does_not_matter(rng, t, path):
    world, tool = random_rotation(rng), random_rotation(rng)
    primitive = dmp.fit_orientation(t, path)
    base = primitive.rollout().rotation
    refitted = dmp.fit_orientation(t, world * path * tool).rollout().rotation
    carried = primitive.rollout(start=world * path[0], goal=world * path[-1]).rotation
    assert apart(refitted, world * base * tool) < 1e-9
    assert apart(carried, world * base) < 1e-9


def test_new_ends_and_via_points_are_met(rng, t, path):
    start, via, goal = (random_rotation(rng) for _ in range(3))
    primitive = dmp.fit_orientation(t, path).retarget(start=start, goal=goal, duration=2.0)
    reached = primitive.via(0.9, via).rollout([0, 0.9, 2]).rotation
    assert apart(reached, Rotation.concatenate([start, via, goal])) < 1e-8


def test_stepping_to_a_new_goal(rng, t, path):
    primitive, goal = dmp.fit_orientation(t, path), random_rotation(rng)
    stepper = dmp.Stepper(primitive.tangent)
    halfway = primitive.lift(stepper.step(0.7))
    assert_allclose(halfway.angular_velocity, primitive.rollout([0.7]).angular_velocity[0])
    settled = primitive.lift(stepper.step(5.0, goal=primitive.coordinates(goal)))
    assert apart(settled.rotation, goal) < 1e-9


def test_a_pose_moves_both_parts_on_one_clock(rng, t, wave, path):
    pose, goal = dmp.fit_pose(t, wave(t), path), random_rotation(rng)
    assert_allclose(pose.rollout().y, wave(t), atol=2e-3)
    motion = pose.rollout(dt=0.1, duration=3.0, goal=[1, 2, 3], goal_rotation=goal)
    assert len(motion.t) == len(motion.rotation) == 31
    assert_allclose(motion.y[-1], [1, 2, 3])
    assert apart(motion.rotation[-1], goal) < 1e-9


def test_demonstrations_on_both_sides_of_half_a_turn_average_to_it():
    times = [UNIT, np.linspace(0, 3, 50)]
    angles = [np.pi - 0.1 + UNIT, -np.pi + 0.1 + times[1] / 3]
    paths = [Rotation.from_euler("z", each[:, None]) for each in angles]
    pose = dmp.fit_pose(times, [each[:, None] for each in times], paths)
    expected = Rotation.from_euler("z", np.pi + UNIT[:, None])
    assert apart(pose.rollout(2 * UNIT).rotation, expected) < 1e-3


def test_refusals():
    with pytest.raises(dmp.DMPError, match="more than 330 degrees"):
        dmp.fit_orientation(UNIT, Rotation.from_euler("z", 20 * UNIT[:, None]))
    with pytest.raises(dmp.DMPError, match="scipy Rotation of length T"):
        dmp.fit_orientation(UNIT, np.ones((200, 4)))
    with pytest.raises(dmp.DMPError, match="goal must be a single"):
        dmp.fit_orientation(UNIT, Rotation.identity(200)).rollout(goal=[0, 0, 0, 1])
