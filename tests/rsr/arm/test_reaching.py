"""The arm's model and its inverse kinematics, against closed forms and MuJoCo's own distances."""

import mujoco
import numpy as np
import pytest

from adapt.arms.reaching.columns import NO_COLUMNS, Columns
from adapt.arms.reaching.differential import DifferentialIk
from adapt.arms.reaching.postures import DOWN, working_posture
from adapt.errors import SimadaptError
from adapt.rsr.robots.arm import ArmConfig
from adapt.rsr.robots.arm.surroundings import within

PLACE = np.array([0.5, -0.1, 0.2])


@pytest.fixture(params=["ur5", "urdf"])
def arm(request, urdf):
    return ArmConfig(model=urdf if request.param == "urdf" else None).load()


def test_a_urs_lengths_give_the_denavit_hartenberg_product():
    a, d = [0, -0.6127, -0.57155, 0, 0, 0], [0.1807, 0, 0, 0.17415, 0.11985, 0.11655]
    arm = ArmConfig(a, d, 0.2).load()
    for joints in np.random.default_rng(0).uniform(-3, 3, (10, 6)):
        pose = np.eye(4)
        for q, length, offset, twist in zip(joints, a, d, [1, 0, 0, 1, -1, 0], strict=True):
            c, s, ct, st = np.cos(q), np.sin(q), 1 - abs(twist), twist
            rows = [[c, -s * ct, s * st, length * c], [s, c * ct, -c * st, length * s]]
            pose = pose @ [*rows, [0, st, ct, offset], [0, 0, 0, 1]]
        np.testing.assert_allclose(arm.tool(joints)[0], (pose @ [0, 0, 0.2, 1])[:3], atol=1e-9)


def test_a_file_gives_the_joints_without_the_fingers_and_a_tool_at_their_tips(urdf):
    arm = ArmConfig(model=urdf).load()
    assert arm.names == tuple(f"j{n}" for n in range(1, 8))
    assert (arm.speeds == 1.5).all()
    np.testing.assert_allclose(arm.tool(np.zeros(7))[0], [0, 0, 1.23 + 0.04 + 0.11], atol=1e-3)
    mounted = ArmConfig(model=urdf, site="l7", tool_m=0, turn_deg=90, height_m=0.1).load()
    bent = np.array([0, np.pi / 2, 0, 0, 0, 0, 0])
    np.testing.assert_allclose(mounted.tool(bent)[0], [0, 0.88, 0.45], atol=1e-6)
    assert ArmConfig(model=urdf, limits="iiwa14").load().speeds[3] == np.radians(75)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"model": "nowhere.xml"}, "arm.model: there is no file"),
        ({"site": "wrist"}, "arm.site: there is no 'wrist'"),
        ({"site": "l2"}, "moved by 2 joints"),
        ({"limits": "ur5e"}, "arm.limits: the ur5e has 6 joints"),
        ({"d": [0.1] * 6}, "has its own lengths"),
    ],
)
def test_a_mistake_names_its_key(urdf, keys, message):
    with pytest.raises(SimadaptError, match=message):
        ArmConfig(**{"model": urdf} | keys).load()


def test_the_spheres_hold_the_whole_surface(arm):
    for joints in np.random.default_rng(0).uniform(-2, 2, (3, len(arm.names))):
        assert within(arm.spheres(joints), arm.surface(joints)[:, :3], 1e-3).all()


def test_moves_are_made_exactly_with_the_tool_down_and_within_the_speeds(arm):
    joints, rng = working_posture(arm, PLACE), np.random.default_rng(0)
    ik = DifferentialIk(arm, np.full(len(joints), 0.1), 0.015)
    for move in rng.normal(0, 0.008, (20, 3)):
        before, joints = joints, ik(joints, move, NO_COLUMNS)
        np.testing.assert_allclose(arm.tool(joints)[0] - arm.tool(before)[0], move, atol=1.5e-3)
        assert arm.tool(joints)[1] @ DOWN > 0.999
    for _ in range(40):  # and far out of reach
        before, joints = joints, ik(joints, np.array([0.025, 0, 0]), NO_COLUMNS)
        assert np.abs(joints - before).max() <= 0.1 + 1e-9
        assert ((arm.low <= joints) & (joints <= arm.high)).all()


def test_a_post_that_only_the_forearm_would_hit_is_not_touched(arm):
    spec, top = arm.spec.copy(), np.array([0.38, 0.1, 0.9])
    post = spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX, size=[0.02, 0.02, 0.45], pos=top * [1, 1, 0.5]
    )
    model = spec.compile()
    data, links = mujoco.MjData(model), np.flatnonzero(model.geom_bodyid).tolist()

    def least_gap(columns):
        joints, gaps = working_posture(arm, np.array([0.55, -0.3, 0.2])), []
        ik = DifferentialIk(arm, np.full(len(joints), 0.1), 0.015)
        for _ in range(25):
            data.qpos[:] = joints = ik(joints, np.array([0, 0.025, 0]), columns)
            mujoco.mj_kinematics(model, data)
            gaps += [mujoco.mj_geomDistance(model, data, g, post.id, 1, None) for g in links]
        return min(gaps)

    assert least_gap(NO_COLUMNS) < 0
    assert least_gap(Columns(top[None], np.array([0.02]))) > 0.01
