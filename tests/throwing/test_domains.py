from copy import replace

import mujoco
import numpy as np
import pytest

from adapt.errors import SimadaptError
from adapt.throwing.arms.assembly import build_arm
from adapt.throwing.arms.config import RobotConfig, ToolConfig
from adapt.throwing.domains.config import HARD, DomainConfig
from adapt.throwing.domains.dynamic import MujocoDomain
from adapt.throwing.domains.kinematic import KinematicDomain
from adapt.throwing.domains.physics import passed_through, spoon_walls
from adapt.throwing.evaluation import evaluate
from adapt.throwing.motion import Motions


def thrown(domain, policy, targets):
    return domain.throw(policy.motions(targets), targets[:, 2]).points


def test_a_landing_depends_on_neither_its_batch_nor_the_threads(policy, arm):
    targets = policy.workspace.targets.even(4)[[0, 3, 0, 1, 2]]
    one, two = (MujocoDomain(arm, HARD, threads) for threads in (1, 2))
    together = thrown(one, policy, targets)
    assert together[0] == pytest.approx(together[2], abs=1e-9)
    assert thrown(one, policy, targets[:1])[0] == pytest.approx(together[0], abs=1e-9)
    assert np.array_equal(thrown(two, policy, targets), together)
    assert (one.throws, two.throws) == (6, 5)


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


def test_stiff_servos_and_a_gripper_approach_the_kinematic_domain(six_joint_policy):
    policy = six_joint_policy
    targets = policy.workspace.targets.even(8)
    config = DomainConfig(servo_hz=100, release_delay_s=0.02, drag_per_m=0.03, timestep_s=0.0002)
    simulated = thrown(MujocoDomain(policy.workspace.arm, config), policy, targets)
    assert simulated == pytest.approx(thrown(KinematicDomain(config), policy, targets), abs=0.01)
    assert np.abs(simulated - targets).max() > 0.1


@pytest.mark.parametrize(
    "change", [{"servo_hz": 8}, {"ball_mass_kg": 0.2}, {"ball_friction": 0.1}, {"drag_per_m": 0.03}]
)
def test_every_key_moves_the_landing(policy, arm, change):
    target = np.array([[1.8, 0, 0.2]])
    landings = [
        thrown(MujocoDomain(arm, DomainConfig(**keys)), policy, target) for keys in ({}, change)
    ]
    assert abs(landings[0][0, 0] - landings[1][0, 0]) > 0.001


def test_servos_keep_their_torque_limits(policy, arm):
    domain = MujocoDomain(arm, DomainConfig())
    data = mujoco.MjData(domain.model)
    data.ctrl = 1.0
    mujoco.mj_forward(domain.model, data)
    assert data.qfrc_actuator[:7] == pytest.approx([232, 232, 100, 100, 14.5, 14.5, 14.5])


def test_the_ball_stays_seated_in_every_start_pose_and_a_kept_ball_is_a_miss(policy, arm):
    motions = policy.decode(policy.latents(policy.workspace.region.grid(3, 2).reshape(-1, 2)))
    waiting = replace(motions, q=np.repeat(motions.q[:, :1], 111, 1), qd=0 * motions.qd)
    domain = MujocoDomain(arm, DomainConfig())
    assert np.abs(domain.simulate(waiting, 1.5)[1]).max() < 0.002
    assert not domain.throw(waiting, np.zeros(6)).hit.any()


def test_a_dropped_ball_and_a_target_above_the_apex_are_misses(policy, arm):
    domain, motion = MujocoDomain(arm, DomainConfig()), policy.motions(np.array([[1.5, 0, 0]]))
    upside_down = Motions(arm, motion.q - [0, 0, 2.0], motion.qd, motion.duration, motion.yaw)
    assert not domain.throw(upside_down, np.zeros(1)).hit[0]
    assert not domain.throw(motion, np.array([2.5])).hit[0]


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
