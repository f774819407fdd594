from copy import replace
from types import SimpleNamespace

import numpy as np
import pytest

from adapt.rsr.controller import ControlConfig, Controller
from adapt.rsr.controller.pilots import PlannerPilot, straight
from adapt.rsr.deployment import deploy
from adapt.rsr.evaluation.episode import play
from adapt.rsr.robots.drive import Halt
from adapt.rsr.scene import Scene


@pytest.fixture
def rig(world, task, true_masks, monkeypatch):
    """A blocked episode, and controllers for it that have true masks and need no training."""
    episode = world.episode(2)
    robot, truth = episode.begin()
    monkeypatch.setattr(type(episode), "begin", lambda _: (robot, truth))
    calls, segmenter = [], true_masks(world, episode, truth)
    send, stop = robot.send, robot.stop
    robot.send = lambda command: (calls.append(command), send(command))
    robot.stop = lambda: (calls.append(None), stop())

    def controller(pilot=None, hide=lambda mask: mask, **settings):
        def masks(frame, camera):
            return hide(segmenter(frame, camera))

        masks.classes = world.classes
        scene = Scene(task.grid, np.zeros(task.grid.shape))
        policy = SimpleNamespace(task=task, scene=scene, segmenter=masks)
        config = ControlConfig(**settings)
        return Controller(policy, robot.camera, episode.roles, config, pilot or PlannerPilot())

    return SimpleNamespace(episode=episode, robot=robot, calls=calls, controller=controller)


def test_it_arrives_within_its_limits_though_the_target_is_seen_only_at_first(rig, task):
    def hide(mask):
        return mask * (mask < 3) if len(rig.calls) > 3 else mask

    outcome = play(rig.episode, rig.controller(hide=hide))
    assert (outcome.blocked, outcome.failure) == (True, "")
    assert rig.calls[-1] is None
    commands = np.array([call for call in rig.calls if call is not None])
    if task.dims == 2:
        assert (np.abs(commands) <= (task.speed_m_s + 1e-9, np.pi)).all()
    else:
        assert np.abs(np.diff(commands, axis=0)).max() <= np.pi * task.period_s


def test_driving_straight_on_a_blocked_episode_is_scored_as_a_collision(rig):
    outcome = play(rig.episode, rig.controller(straight, guard=False))
    assert outcome.collided
    assert outcome.failure.startswith("touched an obstacle at step")


@pytest.mark.parametrize("fault", ["stale", "lost", "state", "error", "interrupt"])
def test_a_fault_stops_the_robot(rig, task, fault):
    read, last = rig.robot.read, []

    def faulty_read():
        last.append(read())
        if len(last) > 3 and fault == "lost":
            return replace(last[-1], frame=replace(last[-1].frame, depth=last[-1].frame.depth * 0))
        if len(last) <= 3:
            return last[-1]
        if fault == "stale":
            return replace(last[-1], frame=last[2].frame)
        if fault == "state":
            return replace(last[-1], state=last[-1].state * np.nan)
        raise OSError(fault) if fault == "error" else KeyboardInterrupt(fault)

    rig.robot.read = faulty_read
    with pytest.raises((Halt, OSError, KeyboardInterrupt), match=fault):
        deploy(rig.robot, rig.controller(stale_s=0.3, lost_s=0.3))
    assert rig.calls[0] is not None
    assert rig.calls[-1] is None
    assert len(rig.calls) <= 4 + 0.31 / task.period_s


@pytest.mark.parametrize(("hidden", "message"), [([1], "agent is lost"), ([3, 4, 5, 6], "target")])
def test_it_never_moves_without_the_agent_and_the_target(rig, task, hidden, message):
    if task.knows_position and hidden == [1]:
        pytest.skip("an arm is found from its model")
    controller = rig.controller(hide=lambda mask: mask * ~np.isin(mask, hidden), lost_s=0.3)
    with pytest.raises(Halt, match=message):
        deploy(rig.robot, controller)
    assert all(call is None for call in rig.calls)


def test_it_never_moves_from_outside_the_workspace(rig, task):
    task.y = [5, 6]
    with pytest.raises(Halt, match=r"outside the task's workspace|cannot reach"):
        deploy(rig.robot, rig.controller())
    assert all(call is None for call in rig.calls)
