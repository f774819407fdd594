"""Recordings as sensors and loggers leave them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from adapt.errors import SimadaptError
from adapt.recordings import ReadOptions, Skill, fit_recordings, play

T = np.linspace(0, 2, 201)
S = (1 - np.cos(np.pi * T / 2)) / 2
XYZ = np.column_stack([0.3 + 0.2 * S, 0.1 * S**2, 0.4 - 0.1 * S])
HAND = Rotation.from_rotvec(np.outer(0.3 + S, [0.8, 0.5, 0.2]) + np.outer(S**2, [0, 0, 0.3]))
Q = HAND.as_quat()
FLIPS = np.where(np.arange(len(T)) % 50 > 30, -1, 1)[:, None]


def blanked(values, rows):
    cells = values.astype(str)
    cells[rows] = ""
    return cells


@pytest.mark.parametrize(("turn", "low"), [(2 * np.pi, -np.pi), (2 * np.pi, 0), (360, -180)])
def test_a_wrapping_joint_is_unwrapped_and_takes_goals_as_its_sensor_reads(table, turn, low):
    angle = low + turn * (0.9 + 0.3 * S)
    wrapped = (angle - low) % turn + low
    skill = fit_recordings(table("t,j1,j2", T, wrapped, S)).skill
    assert_allclose(play(skill).y[:, 0], angle, atol=1e-4 * turn)
    assert_allclose(play(skill, goal=[wrapped[-1], 1]).y[:, 0], angle, atol=1e-4 * turn)
    assert play(skill, goal={"j1": angle[0]}).y[-1, 0] == pytest.approx(angle[0])


def test_recordings_on_either_side_of_the_cut_have_a_mean_at_the_cut(table):
    paths = [table("t,j", T, 3.1 - 0.1 * S), table("t,j", T, 0.1 * S - 3.1, name="b.csv")]
    assert_allclose(fit_recordings(paths).trajectory.y, np.pi, atol=1e-6)


def test_a_switch_is_neither_a_wrap_nor_a_jump(table):
    grip = 5.0 * (np.abs(T - 1) < 0.03)
    result = fit_recordings(table("t,grip", T, grip))
    assert (result.notes, result.recorded[0].y[:, 0].tolist()) == ([], grip.tolist())


@pytest.mark.parametrize("place_kernels", [True, False])
def test_a_pause_without_samples_is_named_and_held(table, place_kernels):
    result = fit_recordings(table("t,x", T + 10 * (T > 1), S), place_kernels=place_kernels)
    assert "line 103: a gap of 10 s" in result.summary()
    assert_allclose(play(result.skill, t=np.linspace(1.5, 10.5)).y, 0.5, atol=0.04)


@pytest.mark.parametrize("others", [0, 3])
def test_a_trackers_jump_is_named_and_not_chased(table, others):
    path = table("", T, 0.7 * S + 0.12 * (T > 0.705), np.tanh(30 * (T[:, None] - [0.7] * others)))
    even, placed = (fit_recordings(path, place_kernels=each) for each in (False, True))
    assert "line 72: y1 jumps by 0.1" in placed.summary()
    peaks = [np.abs(each.skill.position.rollout().ydd[:, 0]).max() for each in (even, placed)]
    assert peaks[1] < 2 * peaks[0]


def test_a_glitch_is_left_out_unless_it_is_an_end(table):
    lost = np.c_[XYZ, Q]
    lost[90:95] = [0, 0, 0, 0, 0, 0, 1]
    result = fit_recordings(table("t,x,y,z,qx,qy,qz,qw", T, lost))
    assert_allclose(result.trajectory.y, np.c_[XYZ, Q], atol=1e-3)
    with pytest.raises(SimadaptError, match=r"line 2: x is 0\.3 from its neighbour"):
        fit_recordings(table("t,x", T, XYZ[:, 0] * (T > 0)))


@pytest.mark.parametrize(
    ("header", "order"),
    [
        ("q_w [-],q_x [-],q_y [-],q_z [-]", [3, 0, 1, 2]),
        ("W_rot,X_rot,Y_rot,Z_rot", [3, 0, 1, 2]),
        ("q0 (1),q1 (1),q2 (1),q3 (1)", [3, 0, 1, 2]),
        ("qz,qw,qy,qx", [2, 3, 1, 0]),
    ],
)
def test_names_give_the_order_of_a_quaternion(table, header, order):
    skill = fit_recordings(table(f"t,{header}", T, Q[:, order])).skill
    assert (skill.rotations[0].rollout().rotation * HAND.inv()).magnitude().max() < 1e-4


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("t,ax,ay,az,aw,bx,by,bz,bw", {}),
        ("", {}),
        ("", {"orientation": [[1, 2, 3, 4], [5, 6, 7, 8]]}),
    ],
)
def test_two_quaternions_are_both_orientations_and_are_stored(table, tmp_path, header, options):
    path = table(header, T, Q * FLIPS, Q[::-1] * FLIPS)
    fit_recordings(path, ReadOptions(**options)).skill.save(tmp_path / "dmp.json")
    skill = Skill.load(tmp_path)
    assert_allclose(play(skill).y, np.c_[Q, Q[::-1]], atol=1e-4)
    y = play(skill, goal=[*Q[-1], 0, 0.6, 0.8, 0]).y
    assert_allclose(np.linalg.norm(y[:, 4:], axis=1), 1)
    assert_allclose(y[-1, 4:], [0, 0.6, 0.8, 0], atol=1e-9)


def test_motive_with_an_occlusion_and_markers(table):
    header = "\n".join(
        [
            "Format Version,1.23,Take Name,pour,Rotation Type,Quaternion\n",
            ",Type" + ",Rigid Body" * 8 + ",Marker" * 3,
            ",Name" + ",my cup" * 8 + ",Unlabeled 7" * 3,
            ",ID" + ",1" * 11,
            "," + ",Rotation" * 4 + ",Position" * 3 + ",Mean Marker Error" + ",Position" * 3,
            "Frame,Time (Seconds),X,Y,Z,W,X,Y,Z,,X,Y,Z",
        ]
    )
    body = blanked(np.c_[Q * FLIPS, XYZ, 1e-4 * S], slice(78, 86))
    result = fit_recordings(table(header, range(len(T)), T, body, blanked(XYZ, slice(9, None))))
    assert result.skill.names[3:5] == ["my_cup_rotation_w", "my_cup_position_x"]
    assert_allclose(result.trajectory.y, np.c_[Q, XYZ], atol=1e-3)


def test_plotjuggler_with_topics_at_different_times(table):
    header = "__time,/j,/p/header/stamp," + ",".join(
        f"/p/orientation/{each}" for each in ("w", "x", "y", "yaw", "z")
    )
    pose = blanked(np.c_[T, Q[:, [3, 0, 1]], S, Q[:, 2]], slice(1, None, 2))
    joint = blanked(np.angle(np.exp(1j * (3 + S))), slice(0, None, 2))
    result = fit_recordings(table(header, T + 1.7e9, joint, pose))
    assert_allclose(result.trajectory.y, np.c_[3 + S, Q[:, [3, 0, 1, 2]]], atol=1e-3)
    assert len(result.skill.orientations) == 1


@pytest.mark.parametrize("stamped", [True, False])
def test_rostopic_counts_nanoseconds_and_prefers_the_messages_stamp(table, stamped):
    fields = ("header.seq", "header.stamp", "header.frame_id", "name0", "position0", "velocity0")
    header = "%time," + ",".join(f"field.{each}" for each in fields)
    arrived = (T + 0.1 * S * stamped + 5) * 1e9
    columns = (arrived, range(len(T)), (T + 4) * 1e9 * stamped, [""] * len(T), ["j"] * len(T), S, T)
    result = fit_recordings(table(header, *columns))
    assert result.skill.names == ["field.position0"]
    assert_allclose(result.trajectory.t, T, atol=1e-9)
