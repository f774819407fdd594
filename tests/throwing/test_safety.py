import csv
import json
from copy import replace

import mujoco
import numpy as np
import pytest

from adapt.errors import SimadaptError
from adapt.throwing.arms.assembly import build_arm
from adapt.throwing.arms.config import RobotConfig, ToolConfig
from adapt.throwing.domains.kinematic import KinematicDomain
from adapt.throwing.evaluation import evaluate
from adapt.throwing.export import aim, export
from adapt.throwing.methods import Procedure, ThrowAdaptation, Throws
from adapt.throwing.safety import faults
from adapt.throwing.targets import Field

TARGET = np.array([[1.8, 0, 0.3]])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (
            lambda m: replace(m, qd=m.qd * [1, 1, 1.5]),
            "W1 needs 6.* rad/s, and its speed limit is 6.28",
        ),
        (
            lambda m: replace(m, qd=m.qd + np.array([0, 0.01, 0])),
            "E1 does not start and end at rest",
        ),
        (
            lambda m: replace(m, q=m.q + np.array([1.6, -1.6, 0])),
            "S2 needs .* position limits are -1.641 to 1.641",
        ),
        (lambda m: replace(m, q=m.q * np.nan), "leaves the arm's reach"),
        (lambda m: replace(m, duration=m.duration / 3), "and its acceleration limit is"),
        (lambda m: replace(m, q=m.q + np.array([-1.6, -0.2, 1.8])), "within 1 cm of the floor"),
        (lambda m: replace(m, q=m.q - np.array([0, 0, 1.1])), "the ball rolls out"),
    ],
)
def test_an_unsafe_motion_is_never_exported(policy, spoil, cause):
    with pytest.raises(SimadaptError, match=cause):
        export(spoil(policy.motions(TARGET)), TARGET[0], 500)


def test_a_tool_that_would_strike_the_arm_is_refused(policy):
    arm = build_arm(RobotConfig(), ToolConfig("gripper"))
    motion = policy.motions(TARGET)
    folded = replace(motion, arm=arm, q=0 * motion.q + [0, 2.3, 2.0], qd=0 * motion.qd)
    assert "within 1 cm of the link of S" in faults(folded)[0]


def test_a_correction_beyond_a_joints_speed_is_not_executed_or_exported(policy):
    box = policy.workspace.planar_targets
    greedy = replace(policy, fields={"offset": Field(box, np.full((2, 2), 1.0))})
    domain = KinematicDomain()
    assert evaluate(greedy, domain).misses == 64 - domain.throws > 0
    with pytest.raises(SimadaptError, match="speed limit"):
        aim(greedy, 1.9, 0.5)

    class Reckless(Procedure):
        def steps(self):
            yield Throws(box.even(9), greedy.latents(box.even(9)))

    trials = ThrowAdaptation(Reckless, policy, 9, 0, faults).ask()
    assert len(trials) == 9 and not any(faults(policy.decode(trials.latents)))


def test_the_exported_file_holds_up_in_the_users_own_model(six_joints, six_joint_policy, tmp_path):
    target = six_joint_policy.workspace.targets.at(np.array([0.9, 0.1, 0.5]))
    aim(six_joint_policy, target[0], target[2], target[1], rate_hz=1000).save(tmp_path)
    with (tmp_path / "throw.csv").open() as file:
        header, *rows = csv.reader(file)
    table, facts = np.array(rows, float), json.loads((tmp_path / "throw.json").read_text())
    t, q, qd, ball = table[:, 0], table[:, 1:13:2], table[:, 2:13:2], table[:, 13:19]
    assert header[:3] == ["t", "pan_pos", "pan_vel"] and header[18:20] == ["tool_vz", "pan_acc"]
    assert np.diff(t) == pytest.approx(0.001) and t[0] == 0
    assert not qd[[0, -1]].any() and np.abs(qd).max() < 3.14
    assert np.gradient(q, t, axis=0) == pytest.approx(qd, abs=0.01)
    assert np.gradient(qd, t, axis=0) == pytest.approx(table[:, 19:], abs=0.3)

    model = mujoco.MjModel.from_xml_path(six_joints.model)
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT.value
    data = mujoco.MjData(model)
    for data.qpos, data.qvel, data.qacc in zip(q, qd, np.gradient(qd, t, axis=0), strict=True):
        mujoco.mj_inverse(model, data)
        assert (np.abs(data.qfrc_inverse) < model.jnt_actfrcrange[:, 1]).all()

    (release,) = ball[np.isclose(t, facts["release_time_s"])]
    flight = max(np.roots([-9.81 / 2, release[5], release[2] - facts["z"]]))
    assert release[:2] + flight * release[3:5] == pytest.approx([facts["x"], facts["y"]], abs=0.003)


@pytest.mark.parametrize(
    "target", [(2.0, 0.2, None), (1.5, -0.1, None), (1.5, 0.2, 0.3), (np.nan, 0, None)]
)
def test_a_target_outside_the_range_is_refused_with_the_range(policy, target):
    with pytest.raises(SimadaptError, match=r"x from 1\.2 to 1\.9 m, y = 0 m, z from 0 to 0\.5 m"):
        aim(policy, *target)
