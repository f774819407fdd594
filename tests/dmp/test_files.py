import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

import dmp

STORED = Path(__file__).with_name("pose_v1.json")
T = np.linspace(0, 2, 21)
Y = np.column_stack([np.sin(T), T**2 / 4, np.cos(T)])


@pytest.mark.parametrize(
    "primitive",
    [
        dmp.fit(T, Y, 5, place_kernels=True).retarget(goal_velocity=1.0),
        dmp.fit(T, np.stack([Y, -Y])).retarget(duration=[1, 2]),
        dmp.Primitive(np.ones((1, 3)), [0], [1], 1),
        dmp.fit_rhythmic(T, Y, period=1.5).retarget(start=[0, 0, 0]),
        dmp.fit_orientation(T, Rotation.from_rotvec(Y)),
        dmp.fit_pose(T, Y, Rotation.from_rotvec(Y)),
    ],
)
def test_every_kind_comes_back(tmp_path, primitive):
    dmp.save(primitive, tmp_path / "p.json", metadata={"arm": "left"})
    loaded, metadata = dmp.load_with_metadata(tmp_path / "p.json")
    assert (type(loaded), metadata) == (type(primitive), {"arm": "left"})
    for name, value in vars(primitive.rollout()).items():
        again = getattr(loaded.rollout(), name)
        if name == "rotation":
            value, again = value.as_matrix(), again.as_matrix()
        assert_allclose(again, value, atol=1e-12)


def test_a_file_of_version_1_still_plays_the_motion_it_was_fitted_to():
    motion = dmp.load(STORED).rollout()
    assert_array_equal(motion.t, T)
    assert_allclose(motion.y, Y, atol=1e-3)
    assert_allclose(motion.rotation.as_rotvec(), Y, atol=1e-3)


def test_saving_does_not_overwrite_unasked(tmp_path):
    path = tmp_path / "p.json"
    dmp.save(dmp.fit(T, Y), path)
    with pytest.raises(dmp.DMPError, match="overwrite=True"):
        dmp.save(dmp.fit(2 * T, Y), path)
    assert dmp.load(path).duration == 2
    dmp.save(dmp.fit(2 * T, Y), path, overwrite=True)
    assert (dmp.load(path).duration, list(tmp_path.iterdir())) == (4, [path])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:100], "not JSON"),
        (lambda text: "[]", "not a saved primitive"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "format version 2"),
        (lambda text: text.replace('"goal"', '"gaol"'), "primitive.position.goal is missing"),
        (lambda text: text.replace('"pose"', '"promp"'), "'promp' is missing or unknown"),
        (lambda text: text.replace('"duration": 2.0', '"duration": NaN'), "duration must be"),
        (lambda text: text.replace('"times": [0.0', '"times": [9.0'), "times must rise"),
        (lambda text: json.dumps(json.loads(text) | {"primitive": 3}), "damaged"),
    ],
)
def test_damaged_files_are_refused(tmp_path, damage, message):
    (tmp_path / "p.json").write_text(damage(STORED.read_text()))
    with pytest.raises(dmp.DMPError, match=message):
        dmp.load(tmp_path / "p.json")
