from copy import replace

import mujoco
import numpy as np
import pytest
from scipy.signal import lfilter

from adapt.errors import SimadaptError
from adapt.throwing.driving import Aborted, JointLog
from adapt.throwing.driving.approach import Approach
from adapt.throwing.driving.checks import check_followed, check_links

HERE, THERE = np.array([-0.8, -1.2, 0.6, 0, 0, 0]), np.array([0.8, -1.2, 0.6, 0, 0, 0])


@pytest.fixture(scope="module")
def six(six_joint_policy):
    return six_joint_policy.workspace.arm


def posed(arm, q):
    data = mujoco.MjData(arm.model)
    data.qpos[: len(q)] = q
    mujoco.mj_kinematics(arm.model, data)
    return data


def with_obstacle(arm, shape, centre):
    place = " ".join(map(str, centre))
    body = f'<body name="obstacle 0"><geom name="lamp" {shape} pos="{place}"/></body></worldbody>'
    return replace(arm, xml=arm.xml.replace("</worldbody>", body))


@pytest.mark.parametrize("seed", range(3))
def test_a_move_keeps_its_speed_and_its_derivatives_are_true(six, seed):
    here = HERE + np.random.default_rng(seed).uniform(-0.2, 0.2, 6)
    move = Approach(six, 0.4, 500).plan(here, THERE)
    np.testing.assert_allclose(move.q[[0, -1]], [here, THERE], atol=1e-12)
    np.testing.assert_allclose(np.gradient(move.q, move.t, axis=0), move.qd, atol=1e-4)
    np.testing.assert_allclose(np.gradient(move.qd, move.t, axis=0), move.qdd, atol=2e-3)
    assert 0.39 < np.abs(move.qd).max() <= 0.4


def test_a_move_goes_round_an_obstacle(six):
    centre = posed(six, (HERE + THERE) / 2).body("tool").xpos
    arm = with_obstacle(six, 'size="0.1"', centre)
    move, lamp = Approach(arm, 1, 100).plan(HERE, THERE), arm.model.geom("lamp").id
    np.testing.assert_allclose(move.q[[0, -1]], [HERE, THERE], atol=1e-12)
    gaps = [
        mujoco.mj_geomDistance(arm.model, data, geom, lamp, 1, None)
        for data in (posed(arm, q) for q in move.q)
        for geom in np.flatnonzero(arm.model.body_weldid[arm.model.geom_bodyid])
    ]
    assert min(gaps) > 0.005


def test_a_wall_with_no_way_round_is_named(six):
    x = posed(six, (HERE + THERE) / 2).body("tool").xpos[0]
    arm = with_obstacle(six, 'type="box" size="2 0.01 3"', [np.sign(x) * 2.2, 0, 0])
    with pytest.raises(SimadaptError, match=r"no clear way.*the lamp"):
        Approach(arm, 1, 100).plan(HERE, THERE)


def test_lag_is_allowed_but_a_scaled_speed_and_a_dead_joint_are_not(six):
    move = Approach(six, 1, 100).plan(HERE, THERE + 0.7 * np.eye(6)[2])

    def log(pace, lag_s):
        t = np.arange(0, move.t[-1] / pace + lag_s, 0.004)
        return JointLog(
            t, np.transpose([np.interp(pace * (t - lag_s), move.t, q) for q in move.q.T])
        )

    check_followed(move, log(1, 0.15))
    for pace in (0.9, 0.5, 0.1):
        with pytest.raises(Aborted, match=f"{pace:.0%} of the planned speed"):
            check_followed(move, log(pace, 0.02))
    short = Approach(six, 1, 500).plan(HERE, HERE + 0.15)
    held = np.pad(short.q - HERE, ((0, 200), (0, 0)), "edge")
    soft = HERE + lfilter([0.04], [1, -0.96], held, axis=0)  # a servo with a lag of 50 ms
    check_followed(short, JointLog(np.arange(len(soft)) / 500, soft))
    dead = log(1, 0)
    dead.q[:, 2] = HERE[2]
    with pytest.raises(Aborted):
        check_followed(move, dead)


def test_links_that_are_elsewhere_are_refused(six):
    def robot_at(q):
        bodies = map(posed(six, q).body, range(six.model.nbody))
        return {body.name.partition(" ")[2]: body.xpos for body in bodies}.get

    positions = dict(zip(six.joint_names, HERE, strict=False))
    assert check_links(six, positions, robot_at(HERE)) >= 6
    with pytest.raises(SimadaptError, match="cm from where the model has it"):
        check_links(six, positions, robot_at(HERE + 0.1 * np.eye(6)[1]))
