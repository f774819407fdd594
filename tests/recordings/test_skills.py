import json
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import dmp
from adapt.errors import SimadaptError
from adapt.recordings import ReadOptions, Skill, fit_recordings, play

T = np.linspace(0, 2, 101)
XYZ = np.column_stack([0.5 + 0.2 * np.sin(T), 0.1 * T, 0.3 * np.cos(T)])
VECTORS = np.column_stack([2.6 + 0.5 * T, 0.3 * np.sin(2 * T), 0.1 * T])
QUATERNIONS = Rotation.from_rotvec(VECTORS).as_quat()
FLIPS = np.where(np.arange(101) % 7 > 3, -1, 1)[:, None]
STORED = Path(__file__).with_name("skill_v1.json")


@pytest.mark.parametrize(
    ("saved", "continuous"),
    [
        (QUATERNIONS * FLIPS, QUATERNIONS),
        (-np.roll(QUATERNIONS, 1, 1) * FLIPS, -np.roll(QUATERNIONS, 1, 1)),
        (Rotation.from_rotvec(VECTORS).as_rotvec(), VECTORS),
    ],
)
@pytest.mark.parametrize("others", [0, 3])
def test_an_orientation_that_jumps_is_found_and_played_continuously(
    table, saved, continuous, others
):
    result = fit_recordings(table("", T, XYZ[:, :others], saved, T[:, None][:, :others]))
    assert result.skill.orientations[0].indices == list(range(others, others + saved.shape[1]))
    assert_allclose(
        result.trajectory.y[:, result.skill.orientations[0].indices], continuous, atol=1e-3
    )
    assert max(np.abs(result.errors).max(), result.angles.max()) < 1e-3


def test_a_named_rotation_vector_may_pass_a_full_turn(table):
    vectors = np.outer(3.7 * T, [0.6, 0, 0.8])
    path = table("t,a,b,c", T, Rotation.from_rotvec(vectors).as_rotvec())
    result = fit_recordings(path, ReadOptions(orientation=["a", "b", "c"]))
    assert_allclose(result.trajectory.y, vectors, atol=1e-3)


def test_a_circle_and_a_wrapping_joint_are_not_taken_for_orientations(table):
    circle = fit_recordings(table("t,a,b,c,d", T, np.cos(T), np.sin(T), 0 * T, 0 * T))
    wrapped = np.angle(np.exp(1j * (3 + 0.2 * T)))
    joints = fit_recordings(table("t,a,b,c", T, 0.4 + 0 * T, wrapped, 0.7 + 0 * T))
    assert circle.skill.orientations == joints.skill.orientations == []
    assert "Unwrapped b" in joints.summary()


def test_a_dropped_quaternion_is_reported_by_its_line(table):
    path = table("t,qx,qy,qz,qw", T, QUATERNIONS * (np.arange(101) != 40)[:, None])
    with pytest.raises(SimadaptError, match=r"line 42: .* is not a unit quaternion"):
        fit_recordings(path)


def test_files_of_unequal_length_give_their_mean(table):
    slow = np.linspace(0, 4, 77)
    paths = [table("t,x", T, np.sin(T) + 0.1), table("T,X", slow, np.sin(slow / 2), name="b.csv")]
    result = fit_recordings(paths)
    assert_allclose(result.trajectory.y[:, 0], np.sin(T) + 0.05, atol=1e-3)
    assert_allclose(np.abs(result.errors), 0.05, atol=1e-3)
    assert result.skill.duration == 3


def test_a_stored_skill_of_version_1_plays_its_recording_and_new_goals():
    skill = Skill.load(STORED)
    assert_allclose(play(skill, t=T).y, np.c_[XYZ, np.roll(QUATERNIONS, 1, 1)], atol=2e-3)
    goal = [1, 2, 3, 0, 0.6, 0.8, 0]
    y = play(skill, start={"z": 0.5}, goal=goal).y
    assert_allclose([y[0, :3], y[-1, :3]], [[0.5, 0, 0.5], goal[:3]], atol=1e-9)
    assert_allclose(y[-1, 3:], goal[3:], atol=1e-9)
    assert_allclose(np.linalg.norm(y[:, 3:], axis=1), 1)


def test_limits_choose_a_whole_number_of_steps_that_keeps_them():
    skill = Skill.load(STORED)
    played = play(skill, goal={"x": 2}, max_speed=0.5, max_acceleration={"z": 9}, dt=0.01)
    assert 0.495 < np.abs(np.diff(played.y[:, :3], axis=0)).max() / 0.01 <= 0.5
    assert played.y[-1, 0] == pytest.approx(2, abs=1e-9)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"goal": [1, 2]}, r"goal needs 7 values \(x, y, z, qw"),
        ({"goal": {"height": 1}}, "no column 'height'"),
        ({"start": "home"}, "start must hold numbers"),
        ({"start": {"x": np.inf}}, "must be finite"),
        ({"goal": {"qw": 3}}, "quaternion of unit length"),
        ({"max_speed": 0.01, "duration": 1.0}, "breaks the limits"),
        ({"max_speed": {"qx": 1}}, "cannot limit a column of the orientation"),
        ({"max_speed": -1}, "must be positive"),
        ({"dt": 1e-6}, "limit of 8,000,000 values"),
    ],
)
def test_refusals_to_play(changes, message):
    with pytest.raises(SimadaptError, match=message):
        play(Skill.load(STORED), **changes)


def test_a_primitive_saved_from_python_plays_but_a_batch_or_damaged_file_does_not(tmp_path):
    dmp.save(dmp.fit(T, XYZ), tmp_path / "one.json")
    assert_allclose(play(Skill.load(tmp_path / "one.json")).y, XYZ, atol=1e-4)
    dmp.save(dmp.fit(T, np.stack([XYZ] * 3)), tmp_path / "batch.json")
    (tmp_path / "damaged.json").write_text(STORED.read_text().replace('"x", ', ""))
    (tmp_path / "floats.json").write_text(STORED.read_text().replace("[3, 4,", "[3.0, 4,"))
    for name, key in {"batch": "primitive", "damaged": "names", "floats": "indices"}.items():
        with pytest.raises(SimadaptError, match=rf"{name}\.json.*{key}"):
            Skill.load(tmp_path / f"{name}.json")


def keys(content, place=()):
    """The place of every key in a JSON document."""
    inside = enumerate(content) if isinstance(content, list) else ()
    for key, value in content.items() if isinstance(content, dict) else inside:
        if isinstance(key, str):
            yield (*place, key)
        yield from keys(value, (*place, key))


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("wrong", ["removed", "1.5", {"a": 1}, [None]])
def test_a_key_that_is_removed_or_of_another_type_is_named(table, tmp_path, version, wrong):
    path, text = tmp_path / "dmp.json", STORED.read_text()
    if version == 2:
        fit_recordings(table("", T, XYZ, QUATERNIONS, QUATERNIONS)).skill.save(path)
        text = path.read_text()
    for *parents, key in keys(json.loads(text)):
        owner = reduce(getitem, parents, document := json.loads(text))
        owner[key] = wrong
        if wrong == "removed":
            del owner[key]
        path.write_text(json.dumps(document))
        with pytest.raises(SimadaptError, match=rf"dmp\.json.*{key}"):
            Skill.load(path)
