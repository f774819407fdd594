"""Whole-arm throws, judged by a robot that shares no code with them."""

import json
import runpy
import shlex
from copy import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest

from adapt.errors import SimadaptError
from adapt.rsr.scene.grid import Grid
from adapt.rsr.scene.scene import Ball, Scene
from adapt.throwing.arms.config import RobotConfig, ToolConfig
from adapt.throwing.export import aim
from adapt.throwing.methods import Procedure, Throws
from adapt.throwing.scenes import Surroundings
from adapt.throwing.targets import TargetsConfig
from adapt.throwing.tuning.folder import Tuner, TuningConfig, load_policy, start_policy
from adapt.throwing.tuning.measurements import Measurement
from adapt.throwing.tuning.status import tuning_status
from adapt.throwing.whole_arm.planning.planner import Task
from adapt.throwing.whole_arm.planning.safety import fault

HERE = Path(__file__).parent
MODEL, OFFSET = HERE / "seven_joints.xml", [0, 0, 0.1034]
ROBOT = runpy.run_path(str(HERE / "servo_robot.py"))
ServoRobot, read_throw = ROBOT["ServoRobot"], ROBOT["read_throw"]
PANDA_LIMITS = (
    np.array([2.175] * 4 + [2.61] * 3),
    np.array([15, 7.5, 10, 12.5, 15, 20, 20]),
    np.array([7500, 3750, 5000, 6250, 7500, 10000, 10000]),
)
CONFIG = TuningConfig(
    robot=RobotConfig(str(MODEL), [], "hand", limits="panda"),
    tool=ToolConfig("gripper", mass_kg=0, offset_m=OFFSET),
    targets=TargetsConfig([1.0, 1.5], [-0.3, 0.3], [0.0, 0.3]),
    budget=10,
    rate_hz=1000,
)
KEYS = ["robot=custom", "tool=gripper", f"robot.model={MODEL}", "robot.site=hand"]
KEYS += ["robot.limits=panda", "tool.mass_kg=0", "tool.offset_m=[0,0,0.1034]"]
RANGE = ["targets.x=[1.0,1.5]", "targets.y=[-0.3,0.3]", "targets.z=[0,0.3]"]


@pytest.fixture(scope="module")
def start():
    return start_policy(CONFIG, 0)


@pytest.fixture
def tuner(tmp_path):
    return Tuner.create(tmp_path / "arm", CONFIG)


def servo_robot(**physics):
    return ServoRobot(MODEL, "hand", OFFSET, **physics)


def play(tuner, robot, count, logs=False):
    """Also holds every exported throw against the limits."""
    for _ in range(count):
        tuner.ask()
        x, y, z = robot.taped(robot.throw(tuner.folder / "next")[0])
        columns, _ = read_throw(tuner.folder / "next")
        assert max(ROBOT["largest_shares"](columns, *PANDA_LIMITS)) < 1
        if logs:
            robot.write_log(tuner.folder / "log.csv", clock=1.8e9)
        tuner.tell(x, z, y, log=tuner.folder / "log.csv" if logs else None)


def scores(policy, robot, folder, count=5):
    """The true and the expected miss, and the true and the expected scatter."""
    rows = []
    for x, y, z in policy.workspace.targets.points(policy.goals.scattered(count)):
        throw = aim(policy, x, z, y, 1000)
        throw.save(folder)
        landings = robot.throw(folder, 8)
        miss = np.linalg.norm(landings - [x, y, z], axis=1).mean()
        scatter = np.sqrt(landings.var(0, ddof=1).sum())
        rows.append([miss, throw.expected_error_m or np.nan, scatter, throw.expected_scatter_m])
    return np.mean(rows, 0)


def test_ten_landings_make_an_accurate_and_repeatable_throw(tuner, tmp_path):
    robot = servo_robot(drag=0.05)
    assert scores(tuner.policy(), robot, tmp_path, 2)[0] > 0.015
    play(tuner, robot, 10)
    miss, expected, scatter, expected_scatter = scores(tuner.policy(), robot, tmp_path)
    assert miss < 0.005 and miss / 3 < expected < 0.008
    assert scatter < 0.002 and scatter / 2 < expected_scatter < 0.004
    status = tuning_status(tuner)
    assert status.physics["drag_per_m"][0] == pytest.approx(0.05, abs=0.012)
    assert status.spent == 10 and 0.003 < status.noise_m < 0.012


@pytest.mark.parametrize("servos", [{"stiffness": 0.12}, {"feeds_forward": False}])
def test_encoder_logs_take_away_the_scatter_of_other_servos(tuner, tmp_path, servos):
    robot = servo_robot(**servos)
    before = scores(tuner.policy(), robot, tmp_path, 3)[2]
    play(tuner, robot, 4, logs=True)
    assert scores(tuner.policy(), robot, tmp_path, 3)[2] < min(0.002, before / 2)
    fitted, model = tuner.policy().servos, tuner.start.servos
    share = np.divide(fitted.stiffness, model.stiffness)[1]
    assert share == pytest.approx(servos.get("stiffness", 1), rel=0.2)


def test_landings_show_a_delay_that_is_far_from_the_guess(tuner, tmp_path):
    robot = servo_robot(delay=0.125)
    play(tuner, robot, 10)
    assert tuner.policy().conditions.delay_s == pytest.approx(0.121, abs=0.025)
    assert scores(tuner.policy(), robot, tmp_path)[0] < 0.008


def test_a_bad_log_records_nothing_and_undo_forgets_a_good_one(tuner, refusal, simadapt):
    robot = servo_robot(stiffness=0.7)
    tuner.ask_many(2)
    x, y, z = robot.throw(tuner.folder / "next")[0]
    robot.write_log("log.csv")
    header, *rows = Path("log.csv").read_text().splitlines()
    values = np.loadtxt(rows, delimiter=",")
    tell = ["tune", "tell", "dir=arm", f"x={x}", f"y={y}", f"z={z}"]
    for cause, table in {
        "radians": values * [1, *[57.3] * 7],
        "seconds": values * [1000, *[1] * 7],
        "missing": np.delete(values, slice(300, 400), 0),
    }.items():
        np.savetxt("bad.csv", table, delimiter=",", header=header, comments="")
        assert cause in refusal(*tell, "log=bad.csv")
    Path("bad.csv").write_text("\n".join([header.replace("a4_pos", "elbow"), *rows]))
    assert "a4_pos" in refusal(*tell, "log=bad.csv")
    assert "follow" in refusal("tune", "tell", "dir=arm", "throw=2", "log=log.csv")
    assert not tuner.log.told
    assert simadapt(*tell, "log=log.csv").status == 0
    assert tuner.policy().servos.logs == 1
    tuner.undo()
    assert tuner.policy().servos == tuner.start.servos


def test_throws_keep_their_numbers_and_a_changed_ball_is_noticed(tuner, tmp_path):
    robot, throws = servo_robot(), tuner.ask_many(6)
    assert np.array_equal(tuner.ask().q, throws[0].q)
    rows = []
    for throw in throws:
        throw.save(tmp_path)
        x, y, z = robot.taped(robot.throw(tmp_path)[0], 0.003)
        rows.append(Measurement(x, z, y))
    with pytest.raises(SimadaptError, match="fits far better"):
        tuner.tell_many(rows[::-1])
    with pytest.raises(SimadaptError, match="centimetres"):
        tuner.tell(100 * rows[0].x, 0, 100 * rows[0].y)
    assert list(tuner.tell_many(rows)) == [1, 2, 3, 4, 5, 6]
    with pytest.raises(SimadaptError, match="already"):
        tuner.tell_many(rows)
    robot.drag = 0.1
    play(tuner, robot, 4)
    assert "changed since throw 7" in tuner.news()
    assert scores(tuner.policy(), robot, tmp_path, 3)[0] < 0.015


def test_an_export_keeps_torque_and_clearance_on_the_users_own_model(start, tmp_path):
    model = mujoco.MjModel.from_xml_path(str(MODEL))
    data = mujoco.MjData(model)
    for x, y, z in start.goals.even(8):
        aim(start, x, z, y, 250).save(tmp_path)
        columns, facts = read_throw(tmp_path)
        assert not any("finger" in name for name in columns)
        assert facts["release_time_s"] in columns["t"]
        q, qd, qdd = (
            np.transpose([columns[f"a{joint}_{kind}"] for joint in range(1, 8)])
            for kind in ("pos", "vel", "acc")
        )
        assert np.allclose(np.gradient(q, 0.004, axis=0), qd, atol=0.005)
        assert not qd[[0, -1]].any()
        for data.qpos[:7], data.qvel[:7], data.qacc[:7] in zip(q, qd, qdd, strict=True):
            mujoco.mj_inverse(model, data)
            assert (np.abs(data.qfrc_inverse[:7]) < [87] * 4 + [12] * 3).all()
            assert data.contact.dist.min(initial=0) > -1e-6 or data.ncon <= 4  # the closed fingers
            assert data.xpos[3:, 2].min() > 0.05


def test_the_freed_ball_clears_the_open_hand(start, tmp_path):
    robot, spec = servo_robot(), mujoco.MjSpec.from_file(str(MODEL))
    spec.worldbody.add_body(mocap=True).add_geom(name="ball", type=2, size=[0.02, 0, 0])
    model = spec.compile()
    data, ball = mujoco.MjData(model), model.geom("ball").id
    data.qpos[7:] = 0.04
    for x, y, z in start.goals.even(8)[::3]:
        throw = aim(start, x, z, y, 1000)
        throw.save(tmp_path)
        robot.play(read_throw(tmp_path)[0])
        for freed in round(1000 * throw.release_time_s) + np.array([50, 68, 86]):
            position, velocity = robot.states[freed].reshape(2, 3)
            for t in np.arange(0, 0.3, 0.005):
                data.qpos[:7] = robot.q[freed + round(1000 * t)]
                data.mocap_pos = position + t * velocity - [0, 0, 4.905 * t**2]
                mujoco.mj_kinematics(model, data)
                others = set(range(model.ngeom)) - {ball}
                assert (
                    min(mujoco.mj_geomDistance(model, data, ball, g, 1, None) for g in others) > 0
                )


def test_the_check_refuses_what_an_optimiser_might_return(start):
    planner, target = start.workspace.planner, np.array([1.4, 0, 0.1])
    task, points = Task(target, start.conditions), start.throw_at(target)[0].points
    assert fault(planner, start.motion(points), task) is None
    assert "limit" in fault(planner, start.motion(points[0] + 1.2 * (points - points[0])), task)
    folded = np.tile([0, 2.0, 0, 1.5, 0, 0, 0], (len(points), 1))
    assert "floor" in fault(planner, start.motion(folded), task)
    assert "palm" in fault(planner, start.motion(0 * folded), task)
    assert "degrees" in fault(planner, start.motion(points), replace(task, entry_deg=80))


def test_the_chain_moves_as_mujoco_says(start):
    arm, rng = start.workspace.arm, np.random.default_rng(0)
    data, (q, qd, qdd) = mujoco.MjData(arm.model), rng.normal(size=(3, 1, 7))

    def position(t):
        data.qpos[arm.throwing] = (q + t * qd + t**2 / 2 * qdd)[0]
        mujoco.mj_kinematics(arm.model, data)
        return data.body("tool").xpos.copy()

    before, now, after = map(position, (-1e-4, 0, 1e-4))
    pose, velocity, acceleration = arm.chain.motion(q, qd, qdd)
    assert np.allclose(pose.position, now)
    assert np.allclose(velocity, (after - before) / 2e-4, atol=1e-6)
    assert np.allclose(acceleration, (after - 2 * now + before) / 1e-8, atol=1e-5)


def test_a_sector_is_covered_steeply(simadapt, refusal):
    sector = ["targets.distance=[0.8,1.0]", "targets.bearing_deg=[30,120]", "targets.z=[0.1,0.1]"]
    made = simadapt("tune", "new", "dir=arm", *KEYS, *sector, "targets.entry_deg=68")
    assert "bearing from 30 to 120 degrees" in made.out and "covers distances from" in made.out
    robot = servo_robot(drag=0.007)
    for x, y in ((0.8, 0.5), (-0.4, 0.8)):
        assert simadapt("aim", "policy=arm", f"x={x}", f"y={y}", "z=0.1", "out=shot").status == 0
        assert np.linalg.norm(robot.throw("shot")[0] - [x, y, 0.1]) < 0.01
        *level, fall = np.diff(robot.flight(read_throw("shot")[1]["release_time_s"], 0.1)[-2:].T)
        assert np.degrees(np.arctan2(-fall, np.hypot(*level))) > 68
    assert "outside" in refusal("aim", "policy=arm", "x=0.9", "y=0", "z=0.1")
    play(Tuner("arm"), robot, 2)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (["targets.x=[1.0,2.5]", "targets.z=[0,0]"], "this arm covers distances from"),
        (["tool=spoon"], "tool=gripper"),
        (["robot.limits=null"], "speed limit"),
        (["robot.speed_limits=[1,2,3]"], "7 throwing joints"),
        (["robot.yaw_joint=a1"], "robot.joints"),
        (["+robot.hold.a3=1"], "a3 throws"),
        (["targets.x=[1,1.2]", "targets.distance=[1,1.2]"], "not both"),
        (["robot.joints=[a2,a4,a6]", "targets.entry_deg=50"], "whole arm"),
    ],
)
def test_what_cannot_be_done_is_refused(refusal, keys, cause):
    given = {key.partition("=")[0]: key for key in KEYS + keys}
    assert cause in refusal("tune", "new", "dir=arm", *given.values())
    assert not Path("arm", "tuning.json").exists()


def test_limits_that_are_stated_later_are_kept(tuner, simadapt, refusal):
    tuner.ask()
    assert "acceleration limit" in refusal("tune", "ask", "dir=arm", "robot.acceleration_limits=6")
    assert simadapt("aim", "policy=arm", "x=1.1", "z=0", "out=shot").status == 0
    assert max(ROBOT["largest_shares"](read_throw("shot")[0], 2.61, 6, 1e4)) < 1


def test_a_saved_policy_throws_the_same_and_names_a_damaged_key(tuner, tmp_path):
    play(tuner, servo_robot(), 2, logs=True)
    tuner.policy().save(folder := tmp_path / "saved")
    first, second = (aim(load_policy(each), 1.2, 0.1, 0.1) for each in (tuner.folder, folder))
    assert np.array_equal(first.q, second.q) and first.expected_error_m == second.expected_error_m
    stored = json.loads((folder / "policy.json").read_text())
    for key in set(stored) - {"format"}:
        (folder / "policy.json").write_text(json.dumps(stored | {key: "?"}))
        with pytest.raises(SimadaptError, match=key):
            load_policy(folder)


class Middle(Procedure):
    def steps(self):
        while True:
            goal = self.current.goals.centre[None]
            yield Throws(goal, self.current.latents(goal))


@pytest.mark.parametrize("method", ["rwpl", "newton", "sysid", "residual", "own"])
def test_other_methods_run_within_the_limits(method, tmp_path):
    config, robot = replace(CONFIG, methods=[method], codec="pca", size=300), servo_robot(drag=0.08)
    tuner = Tuner.create(tmp_path / "arm", config, {"own": Middle})
    before = scores(tuner.policy(), robot, tmp_path, 3)[0]
    play(tuner, robot, 2 if method == "own" else 9 if method == "rwpl" else 5)
    assert method == "own" or scores(tuner.policy(), robot, tmp_path, 3)[0] < 0.75 * before
    assert tuning_status(tuner).expected_error.values.mean() < 0.1


def test_throw_and_replay_simulate_a_whole_arm(simadapt, monkeypatch):
    monkeypatch.setattr("adapt.throwing.whole_arm.simulation.EVALUATION_GOALS", 8)
    keys = ["methods=[gauss_newton]", "budget=4", "seeds=1", "domain.drag_per_m=0.05", "out=o"]
    assert simadapt("throw", *KEYS, *RANGE, *keys).status == 0
    first, last = np.genfromtxt("o/curves.csv", delimiter=",", names=True)["mean_error_m"]
    assert first > 0.02 and last < 0.003
    shown = simadapt("replay", "policy=o/policies/gauss_newton", "x=1.3", "z=0.1", "out=r")
    assert shown.status == 0 and Path("r/replay.gif").stat().st_size > 10_000


def test_a_throw_into_a_scenes_bin_clears_the_wall_before_it(start, simadapt, refusal, tmp_path):
    start.save(tmp_path / "policy")
    grid, bin_ = Grid((0.0, -1.0), 0.02, (100, 100)), Ball(np.array([1.2, 0.1, 0.1]), 0.1, 0.15)
    assert simadapt("aim", "policy=policy", "x=1.2", "y=0.1", "z=0.2", "out=shot").status == 0
    robot = servo_robot(drag=0.007)

    def lowest_over_wall():
        robot.throw("shot")
        x, _, z = robot.flight(read_throw("shot")[1]["release_time_s"], 0.2).T
        return z[(x > 0.96) & (x < 1.02)].min()

    top = lowest_over_wall() - 0.01
    wall = top * (np.abs(grid.centers()[..., 0] - 0.99) < 0.02)
    Scene(grid, wall, target=bin_).save(tmp_path / "scene")
    assert simadapt("aim", "policy=policy", "scene=scene", "out=shot").status == 0
    assert lowest_over_wall() > top + 0.02
    assert np.linalg.norm(robot.throw("shot")[0] - [1.2, 0.1, 0.2]) < 0.015
    Scene(grid, 10 * wall).save(tmp_path / "scene")
    assert "no target" in refusal("aim", "policy=policy", "scene=scene")
    with pytest.raises(SimadaptError, match="obstacle"):
        Surroundings.load("scene").around(start).throw_at(np.array([1.2, 0, 0.2]))


@pytest.mark.parametrize("stock", [False, True])
def test_the_walk_to_a_first_accurate_throw(simadapt, request, stock):
    """Runs each command of the docs page: on a made-up arm, and on the Panda if it is here."""
    Path("franka_emika_panda").mkdir()
    MODEL.copy(model := Path("franka_emika_panda/panda.xml"))
    if stock:
        arms = request.getfixturevalue("data_dir") / "arms"
        model.unlink(), model.parent.rmdir(), model.parent.symlink_to(arms / model.parent)
    robot = ServoRobot(model, "hand", OFFSET)
    page = (HERE.parents[1] / "docs" / "your-robot.md").read_text().replace("\\\n", "")
    lines = [line for line in page.splitlines() if line.startswith("simadapt ")]
    assert len(lines) >= 8
    for command in (shlex.split(line, comments=True)[1:] for line in lines):
        if command[:2] == ["tune", "tell"]:
            if Path("my_robot/next/throw.csv").exists():  # or else it is told anew
                landed = robot.throw("my_robot/next")[0]
            robot.write_log("joints.csv")
            told = {
                f"{axis}=": f"{axis}={value}" for axis, value in zip("xyz", landed, strict=True)
            }
            command = [told.get(word[:2], word) for word in command]
        elif command[:2] == ["tune", "status"]:
            play(Tuner("my_robot"), robot, 10 - len(Tuner("my_robot").log.told))
        elif "scene=my_scene" in command:
            grid, bin_ = Grid((0.5, -0.5), 0.02, (50, 60)), Ball(np.array([1.2, 0, 0.1]), 0.1, 0.2)
            replace(Scene.empty(grid), target=bin_).save(Path("my_scene"))
        result = simadapt(*command)
        assert result.status == 0, (command, result.err)
    target = [read_throw("shot")[1][axis] for axis in "xyz"]
    assert np.linalg.norm(robot.throw("shot", 10) - target, axis=1).mean() < 0.006
