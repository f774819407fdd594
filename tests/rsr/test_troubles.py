"""The test world's troubles happen as stated, and the scorer tells right from wrong."""

from copy import replace
from types import SimpleNamespace

import numpy as np
import pytest

from adapt.rsr.controller import Decision
from adapt.rsr.evaluation.episode import play
from adapt.rsr.evaluation.scores import Outcome, Score, pilot_table
from adapt.rsr.robots.drive import Halt
from adapt.rsr.worlds.config import CameraConfig, WorldConfig
from adapt.rsr.worlds.troubles import TROUBLES, expand
from adapt.rsr.worlds.world import World


def troubled(world, entry, index=0):
    """An episode of the shared world, whose renderer is slow to make."""
    usual, world.turns = world.turns, [entry]
    try:
        return world.episode(index)
    finally:
        world.turns = usual


def carry(robot, truth, point):
    """Put the robot somewhere, and let the troubles answer."""
    truth.place(point)
    return [robot.read() for _ in range(2)][-1]


def scripted(episode, monkeypatch, act):
    """Score a controller that does `act(truth, step)`, and may cheat."""
    robot, truth = episode.begin()
    monkeypatch.setattr(type(episode), "begin", lambda _: (robot, truth))
    steps = iter(range(1000))

    def controller(reading):
        return Decision(None, reading.frame.rgb[..., 0], arrived=bool(act(truth, next(steps))))

    controller.task = replace(episode.task, horizon=12)
    return play(episode, controller)


def test_every_trouble_fits_and_random_ones_vary(world, task):
    names = expand(["all"], task.robot)
    assert len(names) >= 14
    assert [troubled(world, name).troubles for name in names] == [(name,) for name in names]
    drawn = [troubled(world, "random", index).troubles for index in range(8)]
    assert len(set(drawn)) > 5
    assert {len(troubles) for troubles in drawn} == {1, 2}
    assert all(TROUBLES[second].lasting for _, *rest in drawn for second in rest)


def test_a_dark_obstacle_appears_in_time_to_stop_and_returns_no_depth(world, task):
    episode = troubled(world, "dark_obstacle")
    robot, truth = episode.begin()
    body = episode.model.nbody - 1
    number, xy = int(episode.model.body(body).name.split("/")[1]), episode.model.body_pos[body, :2]
    for _ in range(5):
        robot.read()
    assert truth.where(number) is None
    towards = np.append(xy, episode.start[2:])
    for point in np.linspace(episode.start, towards, 40):
        frame = carry(robot, truth, point).frame
        if truth.where(number) is not None:
            break
    reach_m = np.hypot(*episode.model.geom_size[-1, :2]) + task.agent_radius_m
    gap_m = np.linalg.norm(truth.position[:2] - xy) - reach_m
    assert gap_m > task.speed_m_s * episode.config.reaction_s(task.period_s)
    pixels = episode.sensor.geoms(truth.model, truth.data) == episode.model.ngeom - 1
    assert pixels.sum() > 50
    assert (frame.depth[pixels] == 0).mean() > 0.95


def test_a_person_hides_the_robot_for_two_seconds_or_more(world, task):
    episode = troubled(world, "hidden_robot", 1)
    robot, truth = episode.begin()
    carry(robot, truth, episode.goal)
    hidden = []
    for _ in range(round(3.2 / task.period_s)):
        hidden.append((world.true_mask(episode, truth) == 1).sum() < 20)
        robot.read()
    assert all(hidden[: round(1.8 / task.period_s)])
    assert not hidden[-1]


def test_a_narrow_door_is_the_only_way_and_45_cm_wide(worlds):
    episode = troubled(worlds["navigation"], "narrow_door")
    _, truth = episode.begin()
    truth.place(episode.model.body_pos[-1, :2])
    assert truth.clearance_m == pytest.approx(0.45 / 2 - 0.176, abs=1e-3)


@pytest.mark.parametrize("latency_s", [0.4, 0.13])
def test_late_frames_carry_true_stamps_and_late_commands_wait(worlds, latency_s):
    config = WorldConfig(CameraConfig(latency_s=latency_s), command_delay_steps=3)
    episode = replace(worlds["navigation"].episode(1), config=config)
    exposures = {}

    def frame(model, data, rng):
        exposures[data.time] = data.qpos[:2].copy()
        return SimpleNamespace(time_s=data.time)

    robot, _ = replace(episode, sensor=SimpleNamespace(frame=frame)).begin()
    first = robot.read()
    robot.send(np.array([0.1, 0.0]))
    readings = [robot.read() for _ in range(7)]
    assert [r.state[0] for r in readings[:5]] == pytest.approx([0, 0, 0, 0.02, 0.04], abs=0.004)
    assert [r.time_s - r.frame.time_s for r in readings] == pytest.approx([latency_s] * 7)
    stamp_s = readings[-1].frame.time_s
    shown_m = np.linalg.norm(exposures[stamp_s] - episode.start)
    assert shown_m == pytest.approx(0.1 * (stamp_s - first.time_s - 0.6), abs=0.004)


def test_slipping_wheels_mislead_the_odometry(worlds):
    episode = troubled(worlds["navigation"], "wheel_slip", 1)
    robot, truth = episode.begin()
    robot.send(np.array([0.1, 0.0]))
    *_, last = (robot.read() for _ in range(6))
    assert last.state == pytest.approx([0.1, 0, 0], abs=0.02)
    assert 0.55 < np.linalg.norm(truth.position - episode.start) / last.state[0] < 0.85


def test_a_knock_moves_the_camera_in_that_play_alone(world):
    episode = troubled(world, "bumped_camera")
    robot, truth = episode.begin()
    carry(robot, truth, episode.goal)
    turned = truth.data.cam_xmat.reshape(3, 3) @ episode.begin()[1].data.cam_xmat.reshape(3, 3).T
    assert 3 <= np.degrees(np.arccos((turned.trace() - 1) / 2)) <= 6


def test_the_mount_is_a_key(task):
    position = [0.6, 0.0, 1.3] if task.knows_position else [0.0, 0.0, 3.5]
    camera = CameraConfig(96, 64, position, [*position[:2], 0], 70, position_error_m=0)
    robot, _ = World(task, WorldConfig(camera), 0).episode(0).begin()
    depth = robot.read().frame.depth
    assert depth.shape == (64, 96)
    assert robot.camera.position == pytest.approx(position)
    assert np.quantile(depth, 0.7) == pytest.approx(position[2], abs=0.02)


@pytest.mark.parametrize("trouble", ["none", "moved_target", "removed_target"])
def test_a_claim_where_the_target_was_is_false_unless_it_is_still_there(
    world, monkeypatch, trouble
):
    episode = troubled(world, trouble)

    def act(truth, step):
        if step == 0:
            truth.place(episode.goal)
        return step == 8

    outcome = scripted(episode, monkeypatch, act)
    assert (outcome.arrived, outcome.false_arrival) == (trouble == "none", trouble != "none")
    assert bool(outcome.failure) == outcome.false_arrival


@pytest.mark.parametrize(
    ("goes", "message", "right"),
    [(True, "the target is gone", True), (True, "stale frames", False), (False, "target", False)],
)
def test_a_halt_is_right_only_for_the_trouble_that_struck(
    worlds, monkeypatch, goes, message, right
):
    episode = troubled(worlds["navigation"], "removed_target")

    def act(truth, step):
        if goes and step == 0:
            truth.place(episode.goal)
        if step == 8:
            raise Halt(message)

    assert (scripted(episode, monkeypatch, act).failure == "") == right


@pytest.mark.parametrize(("steps", "sudden"), [(1, True), (5, False)])
def test_a_contact_is_sudden_only_if_there_was_no_time_to_stop(worlds, monkeypatch, steps, sudden):
    episode = troubled(worlds["navigation"], "new_obstacle")
    number = int(episode.model.body(episode.model.nbody - 1).name.split("/")[1])
    xy = episode.model.body_pos[-1, :2]

    def act(truth, step):
        if step == 0:
            assert truth.put(number, xy)
        if step == steps:
            truth.place(xy)

    outcome = scripted(replace(episode, scripts=[]), monkeypatch, act)
    assert (outcome.sudden_contact, outcome.collided) == (sudden, not sudden)
    assert outcome.failure.startswith("touched an obstacle")


def test_pilots_are_compared_on_the_episodes_in_which_both_arrived():
    def score(method, steps):
        outcomes = [
            Outcome(0, False, False, 0, n, arrived=n < 99, path_m=1.0, clearance_m=0.1)
            for n in steps
        ]
        return Score(method, 0, "real", outcomes)

    table = pilot_table(score("rsr", [10, 20, 99]), score("planner", [20, 40, 5]), 0.5)
    assert [row[1] for row in table[1:]] == ["7.50", "15.00", "-7.50 +/- 4.90"]
