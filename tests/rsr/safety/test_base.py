from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest

from adapt.rsr.planning import FreeSpace
from adapt.rsr.robots.base import BaseConfig, BaseDrive, advance
from adapt.rsr.robots.drive import Halt
from adapt.rsr.robots.response import Response
from adapt.rsr.scene import Ball
from adapt.rsr.task import Navigation


def drive_base(
    heading, steps, seen_for=999, grip=1.0, delay=1, age=0, start=(-1.5, 0), fix=lambda _, at: at
):
    """A base that is told to go along +x. Gives its true position, and its drive."""
    task, rng = Navigation(), np.random.default_rng(0)
    drive = BaseDrive(task, BaseConfig())
    space = FreeSpace(task, task.grid, np.zeros(task.grid.shape), 0.2)
    true, odometry = (np.array(start), heading), (np.array([40.0, -7]), 2.0)
    coming, past = deque([np.zeros(2)] * delay), deque([true[0]] * age, age + 1)
    for step in range(steps):
        past.append(true[0])
        seen = Ball(np.append(fix(step, past[0]) + rng.normal(0, 0.005, 2), 0.2), 0.17, 0.4)
        drive.update(np.append(odometry[0], odometry[1] % (2 * np.pi)), 0.2 * step)
        drive.observe(SimpleNamespace(time_s=0.2 * (step - age)), None)
        drive.locate(seen if step < seen_for else None)
        sent = drive.prepare(space)
        coming.append(drive.command(np.array([0.1, 0]), space) if sent is None else sent)
        active = coming.popleft()
        true, odometry = advance(*true, active * grip, 0.2), advance(*odometry, active, 0.2)
    return past[-1], drive


@pytest.mark.parametrize("heading", [0.0, 1.4, 3.0, -2.0])
def test_it_finds_its_heading_and_goes_on_by_odometry_while_hidden(heading):
    true, drive = drive_base(heading, steps=24, seen_for=18)
    assert true[0] > -0.1
    assert abs(true[1]) < 0.25
    assert drive.position == pytest.approx(true, abs=0.03)


@pytest.mark.parametrize(("delay", "age", "grip"), [(0, 0, 1), (3, 0, 1), (1, 2, 1), (4, 2, 0.6)])
def test_it_keeps_its_course_when_late_or_slipping(delay, age, grip):
    true, drive = drive_base(1.0, 36, grip=grip, delay=delay, age=age)
    assert drive.delay_s == pytest.approx(0.2 * delay, abs=0.03)
    assert true[0] > -0.9
    assert abs(true[1]) < 0.2 / grip**2  # it is given a direction, and no line to keep to
    assert drive.position == pytest.approx(true, abs=0.02)


def test_the_response_foretells_how_far_a_sluggish_base_will_go():
    response, rng, speed = Response(), np.random.default_rng(0), np.zeros(2)
    coming, moved = deque([np.zeros(2)] * 2), []
    for step in range(60):
        coming.append(rng.uniform(0, 0.1, 2) * (step < 30))
        response.send(coming[-1])
        speed = speed + (coming.popleft() - speed) / 2
        response.measure(speed)
        moved.append(speed)
        if step == 29:
            foretold = response.pending.sum(axis=0)
    assert foretold == pytest.approx(np.sum(moved[30:], axis=0), rel=0.03)


def test_a_base_that_faces_a_wall_stays_off_it_while_its_fixes_lag():
    reached = []

    def stuck(step, at):
        reached.append(at[1])
        return np.array([0, 1.7])

    with pytest.raises(Halt):
        drive_base(np.pi / 2, steps=200, start=(0.0, 1.7), fix=stuck)
    assert 1.73 < max(reached) < 2 - 0.176 - 0.04


def test_fixes_that_jump_at_the_start_do_not_send_the_estimate_astray():
    true, drive = drive_base(0.0, 24, 20, fix=lambda step, at: at - (0.12 * (step < 3), 0))
    assert true[0] > -0.5
    assert drive.position == pytest.approx(true, abs=0.05)


def test_a_base_whose_wheels_spin_is_halted():
    with pytest.raises(Halt, match="wheels slip"):
        drive_base(0.0, steps=20, grip=0)


def test_a_base_whose_motors_are_off_is_halted():
    with pytest.raises(Halt, match="does not answer"):
        drive_base(0.0, steps=40, delay=99)
