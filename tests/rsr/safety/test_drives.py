"""Whole drives under the test world's troubles, with true masks or with none."""

from copy import replace
from types import SimpleNamespace

import numpy as np
import pytest

from adapt.errors import SimadaptError
from adapt.rsr.controller import Controller
from adapt.rsr.controller.pilots import PlannerPilot
from adapt.rsr.deployment import deploy
from adapt.rsr.deployment.session import LiveConfig, goals_of, run_episode
from adapt.rsr.evaluation.episode import play
from adapt.rsr.perception import Roles
from adapt.rsr.readers.dataset import LabelledFolder
from adapt.rsr.robots.drive import Halt
from adapt.rsr.scene import Scene
from adapt.rsr.task import Navigation

UNLABELLED = Roles(None, None)


def untrained(task, segmenter=None):
    return SimpleNamespace(task=task, scene=Scene.empty(task.grid), segmenter=segmenter)


@pytest.mark.parametrize(
    ("name", "troubles"),
    [
        ("navigation", "dark_obstacle+late_commands"),
        ("navigation", "narrow_door"),
        ("navigation", "hidden_robot+wheel_slip"),
        ("navigation", "removed_target"),
        ("navigation", "bumped_camera"),
        ("manipulation", "moved_target"),
        ("manipulation", "blocked_way"),
    ],
)
def test_a_trouble_ends_in_an_arrival_or_the_right_stop(
    worlds, true_masks, monkeypatch, name, troubles
):
    monkeypatch.setattr(world := worlds[name], "turns", [troubles])
    episode = world.episode(1)
    robot, truth = episode.begin()
    monkeypatch.setattr(type(episode), "begin", lambda _: (robot, truth))
    policy = untrained(world.task, true_masks(world, episode, truth))
    outcome = play(episode, Controller(policy, robot.camera, episode.roles, pilot=PlannerPilot()))
    assert outcome.failure == ""
    assert outcome.arrived == (troubles not in ("removed_target", "bumped_camera"))


def test_with_no_labels_it_visits_each_goal_and_logs_masks_to_train_on(world, task, tmp_path):
    episode = world.episode(3)
    robot, truth = episode.begin()
    visits, read = [], robot.read
    robot.read = lambda: (visits.append(truth.position.copy()), read())[1]
    goals = [episode.goal.tolist(), episode.start.tolist()]
    run_episode(
        robot, untrained(task), UNLABELLED, LiveConfig(pilot="planner", goal=goals), tmp_path
    )
    assert not truth.touched
    assert np.linalg.norm(np.array(visits) - episode.goal, axis=-1).min() < task.tolerance_m
    assert np.linalg.norm(truth.position - episode.start) < task.tolerance_m

    data = LabelledFolder.open(tmp_path)
    _, labels, _ = data.read(max(data.labels), None, None)
    agent = world.true_mask(episode, truth) == 1
    assert data.classes == ("background", "robot", "obstacle")
    assert (labels[agent] == 1).mean() > 0.8
    assert "model-labelled" in (tmp_path / "README.txt").read_text()


def test_a_base_is_not_sought_where_nothing_stands_nor_guessed_when_nothing_moves(worlds):
    episode, task = worlds["navigation"].episode(3), Navigation()

    def drive(robot, **keys):
        goals = episode.goal[None]
        deploy(robot, Controller(untrained(task), robot.camera, UNLABELLED, goals=goals, **keys))

    robot, truth = episode.begin()
    with pytest.raises(Halt, match="nothing of the base's size stands free near start="):
        drive(robot, start=np.array([9.0, 9]))
    assert truth.position == pytest.approx(episode.start, abs=1e-3)

    first, read, away_m = robot.read().frame, robot.read, []

    def frozen():
        reading = read()
        away_m.append(np.linalg.norm(truth.position - episode.start))
        return replace(reading, frame=replace(first, time_s=reading.time_s))

    robot.read = frozen
    with pytest.raises(Halt, match="no one thing moves"):
        drive(robot)
    assert 0.01 < max(away_m) < 0.35 * task.agent_radius_m


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ([1, 2, 3], r"must be \[x,y\]"),
        ([[1, 1], [2]], r"must be \[x,y\]"),
        (["a", "b"], r"must be \[x,y\]"),
        ([], r"must be \[x,y\]"),
        ([[0, 0], [3, 0]], r"\[3.0, 0.0\] is outside the workspace: x from -2.25 to 2.25"),
        ([np.nan, 0], "outside the workspace"),
    ],
)
def test_a_goal_that_cannot_be_meant_is_refused(goal, message):
    with pytest.raises(SimadaptError, match=message):
        goals_of(LiveConfig(goal=goal), untrained(Navigation()))
