"""A folder that `rsr run seed=40` wrote. Every later version must open it, and drive with it."""

import json
from pathlib import Path

import pytest

from adapt.errors import SimadaptError
from adapt.rsr.controller import ControlConfig
from adapt.rsr.evaluation.episode import make_controller, play
from adapt.rsr.learning.policy import Policy

STORED = Path(__file__).parent / "stored" / "version_1"


def test_a_stored_policy_keeps_its_scene_and_its_curve():
    policy = Policy.load(STORED)
    assert policy.scene.heights.shape == policy.scene.unseen.shape == (80, 90)
    assert policy.scene.agent.radius_m == pytest.approx(0.176, abs=0.03)
    assert policy.segmenter.classes == ("background", "robot", "obstacle", "target")
    assert policy.curve[-1, 0] == 1_204_224


@pytest.mark.parametrize("index", [0, 2, 4])
def test_a_stored_policy_and_segmenter_drive_round_obstacles_in_another_world(worlds, index):
    episode, control = worlds["navigation"].episode(index), ControlConfig()
    assert episode.blocked
    assert (
        play(episode, make_controller("rsr", Policy.load(STORED), episode, control)).failure == ""
    )


@pytest.mark.parametrize("removed", [True, False])
@pytest.mark.parametrize(
    ("file", "key"),
    [
        ("rsr_policy.json", "task.margin_m"),
        ("rsr_policy.json", "task.name"),
        ("rsr_policy.json", "view.kind"),
        ("rsr_policy.json", "has_segmenter"),
        ("scene.json", "grid.cell_m"),
        ("scene.json", "agent.center_m"),
        ("scene.json", "target"),
        ("segmenter.json", "classes"),
        ("segmenter.json", "config.width"),
    ],
)
def test_a_removed_or_mistyped_key_is_named_with_its_file(tmp_path, file, key, removed):
    folder = STORED.copy(tmp_path / "policy")
    content = json.loads((folder / file).read_text())
    parent, _, name = key.rpartition(".")
    node = content[parent] if parent else content
    node[name] = [None]
    if removed:
        del node[name]
    (folder / file).write_text(json.dumps(content))
    with pytest.raises(SimadaptError, match=f"{file} is damaged: {key}"):
        Policy.load(folder)


def test_a_stored_policy_is_saved_again_whole(tmp_path):
    Policy.load(STORED).save(tmp_path)
    for file in STORED.glob("*.json"):
        assert json.loads((tmp_path / file.name).read_text()) == json.loads(file.read_text())
