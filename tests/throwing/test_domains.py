import importlib.util
import json
from copy import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest

from adapt.cli import configs
from adapt.errors import SimadaptError
from adapt.throwing.arms.assembly import build_arm
from adapt.throwing.arms.config import RobotConfig, ToolConfig
from adapt.throwing.domains.catalogue import ENGINES, make_domain
from adapt.throwing.domains.config import (
    HARD,
    NAMED,
    REALISTIC,
    DomainConfig,
    load_domain,
    save_domain,
)
from adapt.throwing.domains.dynamic import MujocoDomain
from adapt.throwing.domains.kinematic import KinematicDomain
from adapt.throwing.domains.physics import out_of_walls, passed_through, spoon_walls
from adapt.throwing.domains.simulation import Disturbances
from adapt.throwing.evaluation import evaluate
from adapt.throwing.motion import Motions

CONFIGS = sorted(file.stem for file in (Path(__file__).parents[2] / "conf/domain").glob("*.yaml"))
PHYSICAL = sorted(set(ENGINES) - {"kinematic"})


def thrown(domain, policy, targets, rng=None):
    return domain.throw(policy.motions(targets), targets[:, 2], rng).points


def composed(name):
    configs.load_command("throw")
    try:
        return configs.to_dataclass(configs.compose("throw", [f"domain={name}"])).domain
    except SimadaptError as error:
        if "pip install" not in str(error):
            raise
        pytest.skip(str(error))


def domain_of(policy, config):
    try:
        ENGINES[config.engine].check_installed()
    except SimadaptError as error:
        pytest.skip(str(error))
    return make_domain(policy.workspace.arm, config)


@pytest.fixture(params=["policy", "six_joint_policy"], ids=["spoon", "gripper"])
def thrower(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("name", CONFIGS)
def test_every_domain_keeps_the_contract(name, thrower, tmp_path):
    config = composed(name)
    domain, targets = domain_of(thrower, config), thrower.workspace.targets.even(8)[[0, 7, 0]]
    landings = thrown(domain, thrower, targets)
    assert np.array_equal(landings[:, 2], targets[:, 2])
    assert np.linalg.norm(landings - targets, axis=1).max() < 0.9
    # Neither the batch nor the throws before it matter.
    assert landings[2] == pytest.approx(landings[0], abs=1e-6)
    assert thrown(domain, thrower, targets[1:2])[0] == pytest.approx(landings[1], abs=1e-6)
    assert not domain.throw(thrower.motions(targets[:1]), np.array([9.0])).hit[0]
    assert domain.throws == 5

    singles, again = (thrown(domain, thrower, targets, np.random.default_rng(0)) for _ in "12")
    assert np.array_equal(singles, again)
    assert (np.abs(singles[0] - singles[2]).max() > 1e-6) == domain.scatters

    save_domain(config, tmp_path)
    assert load_domain(tmp_path) == config == NAMED.get(name, config)


@pytest.mark.parametrize("engine", PHYSICAL)
def test_stiff_servos_and_a_gripper_approach_the_kinematic_domain(engine, six_joint_policy):
    policy = six_joint_policy
    targets = policy.workspace.targets.even(8)[[0, 7]]
    config = DomainConfig(
        engine, 100, release_delay_s=0.03, command_delay_s=0.01, drag_per_m=0.03, timestep_s=0.0002
    )
    simulated = thrown(domain_of(policy, config), policy, targets)
    assert simulated == pytest.approx(thrown(KinematicDomain(config), policy, targets), abs=0.01)
    assert np.abs(simulated - targets).max() > 0.1


@pytest.mark.parametrize("engine", PHYSICAL)
@pytest.mark.parametrize(
    "change",
    [
        {"servo_hz": 8},
        {"ball_mass_kg": 0.2},
        {"ball_friction": 0.1},
        {"drag_per_m": 0.03},
        {"outer_wall_deg": 30},
        {"joint_friction_share": 0.05},
    ],
    ids=lambda change: next(iter(change)),
)
def test_every_key_moves_the_landing(policy, engine, change):
    target = np.array([[1.8, 0, 0.2]])
    first, second = (
        thrown(domain_of(policy, DomainConfig(engine, **keys)), policy, target)[0, 0]
        for keys in ({}, change)
    )
    assert abs(first - second) > 0.001


@pytest.mark.parametrize("engine", PHYSICAL)
def test_a_ball_that_is_dropped_or_kept_is_a_miss(policy, engine):
    domain, motion = (
        domain_of(policy, DomainConfig(engine)),
        policy.motions(np.array([[1.5, 0, 0]])),
    )
    upside_down = replace(motion, q=motion.q - [0, 0, 2.0])
    waiting = replace(motion, q=np.repeat(motion.q[:, :1], 111, 1), qd=0 * motion.qd)
    assert not domain.throw(upside_down, np.zeros(1)).hit[0]
    assert not domain.throw(waiting, np.zeros(1)).hit[0]


@pytest.mark.parametrize("engine", PHYSICAL)
def test_a_ball_that_is_gripped_off_its_place_leaves_from_there(six_joint_policy, engine):
    policy = six_joint_policy
    motions = policy.motions(policy.workspace.targets.even(8)[[3, 3]])
    offsets = np.array([[0, 0, 0], [0.001, 0.002, -0.002]])
    domain = domain_of(policy, DomainConfig(engine))
    (seated, _), (off, _) = domain.release_states(motions, Disturbances(np.zeros(2), offsets))
    assert np.linalg.norm(off - seated) == pytest.approx(0.003, rel=0.05)


def test_drake_and_mujoco_agree_where_there_is_no_contact(six_joint_policy):
    policy, config = six_joint_policy, replace(REALISTIC, release_delay_s=0.008, timestep_s=0.0002)
    targets = policy.workspace.targets.even(8)[[0, 7]]
    drake, mujoco, exact = (
        thrown(domain_of(policy, replace(config, engine=engine)), policy, targets)
        for engine in ("drake", "mujoco", "kinematic")
    )
    assert drake == pytest.approx(mujoco, abs=0.003)
    assert np.abs(mujoco - exact).max() > 0.05


def test_without_drake_its_domain_is_refused_in_one_line(simadapt, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util,
        "find_spec",
        lambda name, *rest: None if name == "pydrake" else find(name, *rest),
    )
    result = simadapt("throw", "domain=drake", "out=o")
    assert (result.status, result.err.count("\n")) == (2, 1) and "simadapt[drake]" in result.err


def test_realistic_has_mujocos_own_contact_and_friction_in_every_joint(arm):
    model = make_domain(arm, REALISTIC).model
    plain = mujoco.MjModel.from_xml_string(
        "<mujoco><worldbody><geom size='1'/></worldbody></mujoco>"
    )
    assert (model.pair_solref == plain.geom_solref).all() and model.opt.cone == plain.opt.cone
    assert (model.pair_solimp == plain.geom_solimp).all()
    assert model.dof_frictionloss[:7] == pytest.approx([4.64, 4.64, 2, 2, 0.29, 0.29, 0.29])


def test_disturbances_have_the_stated_distributions():
    drawn = KinematicDomain(REALISTIC).disturbances(20_000, np.random.default_rng(0))
    assert (drawn.delays.mean(), drawn.delays.std()) == pytest.approx((0.068, 0.0064), rel=0.02)
    # The share of a sphere's volume within a radius is that radius cubed.
    shares = (np.linalg.norm(drawn.offsets, axis=1) / 0.002) ** 3
    assert np.quantile(shares, [0.1, 0.5, 1]) == pytest.approx([0.1, 0.5, 1], abs=0.02)
    walls = spoon_walls(HARD)
    loaded = np.array([out_of_walls(walls, offset) for offset in drawn.offsets[:200]])
    assert min((loaded @ wall.normal).min() for wall in walls) > -1e-9


def test_single_throws_scatter_about_the_aim_as_the_delay_says(six_joint_policy):
    policy = six_joint_policy
    target = policy.workspace.targets.at(np.full((1, 3), 0.5))
    early, aim, late = (
        thrown(domain_of(policy, replace(REALISTIC, release_delay_s=delay)), policy, target)[0]
        for delay in (0.068 - 0.0064, 0.068, 0.068 + 0.0064)
    )
    rng, spread = np.random.default_rng(0), np.linalg.norm(late - early) / 2
    singles = thrown(domain_of(policy, REALISTIC), policy, target.repeat(100, 0), rng)
    assert np.linalg.norm(singles.std(0)) == pytest.approx(spread, rel=0.25)
    assert np.linalg.norm(singles.mean(0) - aim) < 0.3 * spread


def test_a_spoon_ignores_realistics_gripper_and_refuses_another_delay(arm):
    assert make_domain(arm, REALISTIC).config.release_delay_s == 0
    with pytest.raises(SimadaptError, match="release_delay_s needs tool=gripper"):
        make_domain(arm, replace(REALISTIC, release_delay_s=0.02))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda config: config.pop("contact"), "config.contact is missing"),
        (lambda config: config.update(servo_hz="7"), "config.servo_hz is wrong"),
    ],
)
def test_a_damaged_domain_file_is_refused_by_its_key(tmp_path, damage, message):
    save_domain(REALISTIC, tmp_path)
    stored = json.loads((tmp_path / "domain.json").read_text())
    damage(stored["config"])
    (tmp_path / "domain.json").write_text(json.dumps(stored))
    with pytest.raises(SimadaptError, match=f"domain.json is damaged: {message}"):
        load_domain(tmp_path)


def test_a_landing_does_not_depend_on_the_threads(policy, arm):
    targets = policy.workspace.targets.even(4)
    one, two = (MujocoDomain(arm, HARD, threads) for threads in (1, 2))
    assert np.array_equal(thrown(one, policy, targets), thrown(two, policy, targets))


def test_physics_alone_opens_a_gap_that_the_time_step_does_not_move(policy, arm):
    coarse, fine = (
        evaluate(policy, MujocoDomain(arm, DomainConfig(timestep_s=dt))) for dt in (0.001, 0.0005)
    )
    assert coarse.misses == 0 and coarse.summary[0] > 0.05
    assert np.abs(coarse.outcomes - fine.outcomes).max() < 0.002


def test_the_handover_to_closed_form_flight_agrees_with_stepping_on(policy, arm):
    domain = MujocoDomain(arm, DomainConfig(drag_per_m=0, timestep_s=0.0002))
    motion = policy.motions(np.array([[1.6, 0, 0.2]]))
    ball = domain.simulate(motion, 0.6)[0][0, -1, 8:11]
    assert domain.throw(motion, ball[2:]).points[0] == pytest.approx(ball, abs=1e-3)


def test_servos_keep_their_torque_limits(policy, arm):
    domain = MujocoDomain(arm, DomainConfig())
    data = mujoco.MjData(domain.model)
    data.ctrl = 1.0
    mujoco.mj_forward(domain.model, data)
    assert data.qfrc_actuator[:7] == pytest.approx([232, 232, 100, 100, 14.5, 14.5, 14.5])


def test_the_ball_stays_seated_in_every_start_pose(policy, arm):
    motions = policy.decode(policy.latents(policy.workspace.region.grid(3, 2).reshape(-1, 2)))
    waiting = replace(motions, q=np.repeat(motions.q[:, :1], 111, 1), qd=0 * motions.qd)
    domain = MujocoDomain(arm, DomainConfig())
    assert np.abs(domain.simulate(waiting, 1.5)[1]).max() < 0.002


def test_a_ball_that_passes_through_a_wall_is_noticed(policy):
    walls = spoon_walls(DomainConfig())
    through, out = np.linspace(0, 1, 4)[:, None] * [[[-0.1, 0, 0.05]], [[0.1, 0, 0.02]]]
    assert passed_through(walls, np.array([through, out])).tolist() == [True, False]
    strong = build_arm(RobotConfig(torque_limits=[1e5] * 3), ToolConfig())
    motion = policy.motions(np.array([[1.9, 0, 0.5]]))
    fast = Motions(strong, motion.q, 7 * motion.qd, motion.duration / 7, motion.yaw)
    assert MujocoDomain(strong, DomainConfig(timestep_s=0.0005)).throw(fast, np.zeros(1)).hit[0]
    with pytest.raises(SimadaptError, match=r"passed through the spoon: lower domain\.timestep_s"):
        MujocoDomain(strong, DomainConfig(timestep_s=0.01)).throw(fast, np.zeros(1))


def test_throw_scores_the_aim_and_single_throws_in_a_world_that_scatters(simadapt, policy):
    keys = ("domain=realistic", "methods=[gauss_newton]", "budget=4", "seeds=1", "out=o")
    result = simadapt("throw", *keys)
    assert result.status == 0 and "gauss_newton, single throws" in result.out
    curve, points = (
        np.genfromtxt(f"o/{name}.csv", delimiter=",", names=True)[-count:]
        for name, count in (("curves", 1), ("landings", 64))
    )
    for kind in ("", "single_"):
        off = [points[f"{kind}landing_{axis}"] - points[f"target_{axis}"] for axis in "xyz"]
        assert np.linalg.norm(off, axis=0).mean() == pytest.approx(curve[f"{kind}mean_error_m"][0])
    assert 0.0005 < np.std(points["single_landing_x"] - points["landing_x"]) < 0.01
