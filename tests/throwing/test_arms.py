from copy import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest

from adapt.errors import SimadaptError
from adapt.throwing.arms.assembly import build_arm
from adapt.throwing.arms.config import RobotConfig, ToolConfig
from adapt.throwing.database import DatabaseConfig


def edited(robot, tmp_path, old, new):
    text = Path(robot.model).read_text()
    assert old in text
    (tmp_path / "urdf").mkdir(exist_ok=True)
    (tmp_path / "urdf" / "arm.urdf").write_text(text.replace(old, new))
    return replace(robot, model=str(tmp_path / "urdf" / "arm.urdf"))


def test_the_pa10_has_its_published_figures(arm):
    assert arm.joint_names == ["S1", "S2", "S3", "E1", "E2", "W1", "W2"]
    assert np.degrees(arm.ranges[:, 1]) == pytest.approx(
        [177, 94, 174, 137, 255, 165, 255], abs=0.01
    )
    assert arm.pace == 1
    assert arm.chain.origin == pytest.approx([0, 0.315])
    assert arm.chain.lengths == pytest.approx([0.45, 0.5, 0.08 + 0.25])


def test_kinematics_agree_with_mujoco_on_the_users_own_file(six_joints):
    arm = build_arm(six_joints, ToolConfig(length_m=0))
    spec = mujoco.MjSpec.from_file(six_joints.model)
    spec.compiler.fusestatic = False
    model = spec.compile()
    data, rng = mujoco.MjData(model), np.random.default_rng(0)
    for _ in range(10):
        q, yaw = rng.uniform(-2, 2, (1, 1, 3)), rng.uniform(-1, 1, 1)
        data.qpos = arm.all_joints(q, q, yaw)[0][0, 0]
        mujoco.mj_kinematics(model, data)
        ball = arm.in_space(arm.chain.forward(q, q)[0][0, :, :2], yaw)
        assert ball[0] == pytest.approx(data.body("tool0").xpos, abs=1e-5)
        planar, found = arm.facing(ball)
        assert arm.in_space(planar, found) == pytest.approx(ball)


def test_velocities_match_finite_differences_and_the_inverse_undoes_them(six_joints):
    chain, rng = build_arm(six_joints, ToolConfig()).chain, np.random.default_rng(1)
    near = np.array([-1.5, 0.8, -1.4])
    q, qd = near + rng.uniform(-0.6, 0.6, (50, 3)), rng.normal(size=(50, 3))
    pose, rate = chain.forward(q, qd)
    ahead, behind = (chain.forward(q + h * qd, qd)[0] for h in (1e-6, -1e-6))
    assert rate == pytest.approx((ahead - behind) / 2e-6, abs=1e-7)
    assert np.hstack(chain.inverse(pose, rate, near)) == pytest.approx(np.hstack([q, qd]))


def test_a_urdf_gives_its_own_limits_and_never_the_pa10s(six_joints):
    arm = build_arm(six_joints, ToolConfig())
    assert arm.speed_limits == [3.14] * 3
    assert arm.torque_limits.tolist() == [150, 150, 150, 28, 28, 28]
    assert np.isinf(arm.ranges[-1]).all()


def test_a_package_mesh_is_found_and_then_no_longer_needed(six_joints, tmp_path):
    mesh = '<mesh filename="package://my_arm/meshes/wrist.obj"/>'
    robot = edited(six_joints, tmp_path, '<sphere radius="0.04"/>', mesh)
    with pytest.raises(SimadaptError, match=r"wrist\.obj"):
        build_arm(robot, ToolConfig())
    (tmp_path / "meshes").mkdir()
    file = tmp_path / "meshes" / "wrist.obj"
    file.write_text(
        "v 0 0 0\nv .04 0 0\nv 0 .04 0\nv 0 0 .04\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\n"
    )
    xml = build_arm(robot, ToolConfig()).xml
    file.unlink()
    assert mujoco.MjModel.from_xml_string(xml).nmesh == 2


def test_the_suffix_of_a_model_file_does_not_matter(six_joints, tmp_path):
    renamed = replace(six_joints, model=str(Path(six_joints.model).copy(tmp_path / "ARM.URDF")))
    assert build_arm(renamed, ToolConfig()) == build_arm(six_joints, ToolConfig())


def test_a_joints_name_stays_text(six_joints, tmp_path):
    robot = edited(six_joints, tmp_path, 'name="wrist_3"', 'name="a&quot;/&gt;&lt;b"')
    assert build_arm(robot, ToolConfig()).joint_names[-1] == 'a"/><b'


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"joints": ["lift", "elbo", "wrist_1"]}, "no 'elbo'; choose from pan, lift, elbow"),
        ({"joints": ["lift", "elbow", "wrist_2"]}, "lift and wrist_2 are not parallel"),
        ({"joints": ["elbow", "lift", "wrist_1"]}, "from the base outwards"),
        ({"site": "forearm"}, "wrist_1 is not a hinge that moves forearm"),
        ({"site": "gripper"}, "no 'gripper'"),
        ({"yaw_joint": "wrist_2"}, "not a vertical hinge below lift"),
        ({"model": "nothing.urdf"}, "no file nothing.urdf"),
        ({"hold": {"wrist_2": 4.0}}, "wrist_2 only moves from"),
        ({"speed_limits": [0.3, 0.3, 0.3]}, "too slow to throw"),
        ({"torque_limits": [5.0, 5.0, 5.0]}, "lift needs .* N m, and its torque limit is 5"),
    ],
)
def test_a_bad_arm_is_refused_with_its_cause(six_joints, changes, cause):
    with pytest.raises(SimadaptError, match=cause):
        DatabaseConfig(robot=replace(six_joints, **changes)).database()


def test_an_mjcf_arm_needs_its_speed_limits(arm, tmp_path):
    (tmp_path / "arm.xml").write_text(arm.xml)
    with pytest.raises(SimadaptError, match="speed_limits"):
        build_arm(RobotConfig(str(tmp_path / "arm.xml"), site="tool"), ToolConfig())
