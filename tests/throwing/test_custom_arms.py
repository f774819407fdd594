"""Exported throws of users' arms, replayed on the user's own file."""

import json
from copy import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest

from adapt.errors import SimadaptError
from adapt.throwing.arms.assembly import build_arm
from adapt.throwing.arms.config import RobotConfig, ToolConfig
from adapt.throwing.arms.stated import notes
from adapt.throwing.database import Database
from adapt.throwing.database.encoding import decode, encode
from adapt.throwing.database.releases import plan_releases
from adapt.throwing.database.workspace import work_out
from adapt.throwing.export import export
from adapt.throwing.motion import KNOTS, Motions
from adapt.throwing.safety import faults, rate_faults
from adapt.throwing.targets import TargetsConfig

GRIPPER = ToolConfig("gripper")
STORED = Path(__file__).with_name("stored") / "version_1"


@pytest.fixture
def robot_with(tmp_path):
    def make(elbow="-2.8 2.8", turn=0, site="", world="", rest="", mass=1, height=0.4, **keys):
        link = f'<geom type="capsule" size="0.03" fromto="0 0 0 0 0 0.33" mass="{mass}"/>'
        (tmp_path / "arm.xml").write_text(f"""<mujoco>
          <compiler angle="radian" boundmass="1e-5" boundinertia="1e-8"/>
          <default><joint axis="0 1 0" actuatorfrcrange="-80 80"/></default><worldbody>
          <body euler="0 0 {turn}" pos="0.1 0 {height}"><joint name="pan" axis="0 0 1"/>
            <geom size="0.02"/>
            <body pos="0 0.1 0"><joint name="j1" range="-1.7 2.2"/>{link}
              <body pos="0 0 0.35"><joint name="j2" range="{elbow}"/>{link}
                <body pos="0 0 0.35"><joint name="j3" range="-3.1 3.1"/><geom size="0.03"/>
                  <site name="tip" pos="0 0 0.1" {site}/>
          </body></body></body></body>{world}</worldbody>{rest}</mujoco>""")
        keys = {"speed_limits": 2.5} | keys
        return RobotConfig(str(tmp_path / "arm.xml"), ["j1", "j2", "j3"], "tip", **keys)

    return make


def throws_at_corners(workspace):
    arm, targets = workspace.arm, workspace.targets.grid(2, 2, 1).reshape(-1, 3)
    planar, yaw = arm.facing(targets)
    motions = decode(arm, encode(arm, plan_releases(arm, planar)), yaw)
    return [export(motions[[row]], target, 1000) for row, target in enumerate(targets)]


def replayed(robot, throw):
    """The ball's path (T, 3) and its landing, by MuJoCo on the user's file."""
    model = mujoco.MjModel.from_xml_path(robot.model)
    data, path = mujoco.MjData(model), []
    for data.qpos in throw.q:
        mujoco.mj_kinematics(model, data)
        path.append(data.site("tip").xpos + 0.25 * data.site("tip").xmat[2::3])
    row = round(1000 * throw.release_time_s)
    at, velocity = path[row], (path[row + 1] - path[row - 1]) / 0.002
    flight = max(np.roots([-9.81 / 2, velocity[2], at[2] - throw.target[2]]))
    return np.array(path), at[:2] + flight * velocity[:2]


def still(arm, pose):
    q = np.tile(np.array(pose, float), (1, KNOTS, 1))
    return Motions(arm, q, 0 * q, np.ones(1), np.zeros(1))


@pytest.mark.parametrize(
    ("keys", "targets"),
    [
        ({"elbow": "0.1 2.8"}, TargetsConfig()),
        ({"elbow": "0.1 2.8"}, TargetsConfig(x=[-1.4, -1.2])),
        ({"site": 'euler="0 0.8 0"', "turn": 1.0, "yaw_joint": "pan"}, TargetsConfig()),
    ],
)
def test_throws_keep_the_assumed_limits_and_land_in_the_models_frame(
    robot_with, keys, targets, tmp_path
):
    robot = robot_with(**keys)
    for throw in throws_at_corners(work_out(build_arm(robot, GRIPPER), targets)):
        assert replayed(robot, throw)[1] == pytest.approx(throw.target[:2], abs=0.02)
        throw.save(tmp_path)
        rows = np.loadtxt(tmp_path / "throw.csv", delimiter=",", skiprows=1)[:, 1:9:2]
        rows = np.pad(rows, ((3, 3), (0, 0)), mode="edge")
        for order, limit in enumerate((2.5, 7.5, 3750), 1):
            assert np.abs(np.diff(rows, order, axis=0)).max() * 1000**order < limit
    assert json.loads((tmp_path / "throw.json").read_text())["assumed_jerk_limits"]["j1"] == 3750


def test_a_yaw_that_passes_half_a_turn_is_continuous(robot_with):
    robot = robot_with(elbow="-2.8 -0.1", yaw_joint="pan", acceleration_limits=40)
    arm = build_arm(replace(robot, release_pose=[0, -0.8, 0]), GRIPPER)
    throws = throws_at_corners(work_out(arm, TargetsConfig(x=[-1.5, -1.3], y=[-0.4, 0.4])))
    pans = [throw.q[0, 0] for throw in throws]
    assert np.abs(pans).min() < np.pi < np.abs(pans).max() and np.ptp(pans) < 1


def test_a_wall_is_cleared_by_the_arm_and_stops_the_ball(robot_with):
    wall = '<geom name="wall" type="plane" pos="{} 0 0" zaxis="{} 0 0" size="5 5 1"/>'.format
    robot = robot_with(world=wall(-0.3, 1))
    for throw in throws_at_corners(work_out(build_arm(robot, GRIPPER), TargetsConfig())):
        assert replayed(robot, throw)[0][:, 0].min() > -0.3 + 0.05
    arm = build_arm(robot_with(world=wall(1.25, -1), acceleration_limits=40), GRIPPER)
    assert work_out(arm, TargetsConfig()).region.high[0] < 1.35


def test_what_is_not_housing_is_a_collision(robot_with):
    crate = '<body name="crate" pos="0.6 0.1 0.4"><freejoint/><geom size="0.1"/></body>'
    arm = build_arm(robot_with(world=crate), GRIPPER)
    assert "the crate" in faults(still(arm, [1.5, 0, 0]))[0]
    assert "tool envelope" in faults(still(arm, [0, 0, 3.0]))[0]
    assert faults(still(arm, [0, 0, 0])) == [None]


def test_an_arm_without_a_yaw_joint_states_its_turned_frame(robot_with):
    arm = build_arm(robot_with(turn=0.5), GRIPPER)
    assert "turned 28.65 degrees" in notes(arm)[-1]
    assert export(still(arm, [0, 0, 0]), np.zeros(3), 500).about_arm["frame_turn_deg"] == 28.6479


def test_no_claim_is_made_about_torque_without_masses(robot_with):
    arm = build_arm(robot_with(mass=0), GRIPPER)
    assert any("no mass for the links of j1, j2" in note for note in notes(arm))
    assert export(still(arm, [0, 0, 0]), np.zeros(3), 500).about_arm["torque_checked"] is False


def test_the_ball_sits_at_the_offset_of_a_weightless_tool(robot_with):
    tool = ToolConfig("gripper", mass_kg=0, offset_m=[0.3, 0.02, 0])
    arm = build_arm(robot_with(site=f'euler="0 {np.pi / 2} 0"'), tool)
    ball = still(arm, [0, 0, 0]).ball(np.zeros((1, 1)))[0]
    assert ball[0, 0] == pytest.approx([0.1, 0.12, 0.9], abs=1e-5)


def test_a_mimic_follows_or_is_refused(robot_with, tmp_path):
    tie = '<equality><joint joint1="{}" joint2="j2" polycoef="0.1 -2 0 0 0"/></equality>'.format
    with pytest.raises(SimadaptError, match="j3 mimics j2"):
        build_arm(robot_with(rest=tie("j3")), GRIPPER)
    robot = robot_with(rest=tie("flap"))
    flap = '<body><joint name="flap"/><geom size="0.01"/></body><site '
    Path(robot.model).write_text(Path(robot.model).read_text().replace("<site ", flap))
    arm = build_arm(robot, GRIPPER)
    assert export(still(arm, [0, 0.5, 0]), np.zeros(3), 500).q[0, -1] == pytest.approx(-0.9)


def test_a_joint_slows_towards_its_end_as_its_safety_controller_asks(robot_with):
    motion = still(
        build_arm(robot_with(acceleration_limits=1e5, jerk_limits=1e9), GRIPPER), [2, 0, 0]
    )
    arm = replace(motion.arm, approach_gains=[4.0, None, None])
    towards, away = (replace(motion, arm=arm, qd=motion.qd + way) for way in (1, -1))
    assert "k_position" in rate_faults(towards)[0] and rate_faults(away) == [None]


def test_the_last_check_sees_the_controllers_rate(policy):
    motion = policy.motions(np.array([[1.8, 0, 0.3]]))
    motion = replace(motion, arm=replace(motion.arm, jerk_limits=[2000.0] * 3))
    export(motion, np.zeros(3), 1000)
    with pytest.raises(SimadaptError, match=r"rate_hz=50000.*jerk limit is 2000"):
        export(motion, np.zeros(3), 50_000)


def test_a_released_policy_of_a_custom_arm_takes_its_limits_and_keeps_them(simadapt):
    folder = (STORED / "policy").copy(Path("custom"))
    stored = (folder / "policy.json").read_text()
    (folder / "policy.json").write_text(stored.replace("W1", "wrist"))
    aim = ["aim", "policy=custom", "x=1.5", "z=0.2"]
    refused = simadapt(*aim, "out=a")
    assert refused.status == 2 and "robot.acceleration_limits=" in refused.err
    assert not Path("a/throw.csv").exists()
    assert simadapt(*aim, "robot.acceleration_limits=[10,20,60]", "out=b").status == 0
    assert simadapt(*aim, "out=c").status == 0
    assert simadapt("aim", f"policy={STORED / 'policy'}", *aim[2:], "out=d").status == 0
    kept, released = (Path(out, "throw.csv").read_text().splitlines()[1:] for out in "cd")
    assert kept == released
    assert "torque limit is 1 N m" in simadapt(*aim, "robot.torque_limits=1", "out=e").err


@pytest.mark.parametrize("key", ["xml", "pace", "joints"])
def test_a_stored_arm_that_lost_a_key_is_refused_by_name(tmp_path, key):
    file = (STORED / "database").copy(tmp_path / "database") / "database.json"
    stored = json.loads(file.read_text())
    del stored["arm"][key]
    file.write_text(json.dumps(stored))
    with pytest.raises(SimadaptError, match=rf"database\.json is damaged: arm\.{key} is missing"):
        Database.load(file.parent)
