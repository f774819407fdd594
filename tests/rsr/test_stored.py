"""A folder that `rsr run seed=40` wrote. Every later version must open it, and drive with it."""

from pathlib import Path

import pytest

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
