"""An arm with servos, a spoon or a gripper, and a ball: their figures and their MuJoCo model."""

from dataclasses import dataclass

import mujoco
import numpy as np

from adapt.throwing.arms.arm import TOOL, Arm
from adapt.throwing.ballistics import GRAVITY
from adapt.throwing.domains.config import DomainConfig
from adapt.throwing.motion import Motions

BALL_RADIUS_M = 0.02
SETTLE_S = 0.05
"""At least this long before a motion, the ball is put into the tool to come to rest."""
HANDOVER_S = (0.12, 0.3)
"""After a spoon's nominal release, the ball is taken to be in flight; or, if it lingers, later."""
CLEAR_M = 0.05
"""This far from its seat, the ball is out of the spoon."""
_DAMPING_RATIO = 0.8
_HOLDING_GAIN = 20
_INNER_WALL_DEG = 25.0
_LIP_M = 0.02  # how far a wall reaches past the point where the seated ball touches it
_HALF_THICKNESS_M = 0.002
_HALF_WIDTH_M = 0.03


@dataclass(frozen=True)
class Wall:
    """A plate of the spoon, in the tool's frame: the seated ball's centre is the origin."""

    normal: np.ndarray
    """From the plate towards the ball."""
    along: np.ndarray
    """From the bottom of the V towards the lip."""
    depth: float
    """From the point of contact down to the bottom of the V."""

    @property
    def span(self) -> tuple[float, float]:
        return -self.depth, _LIP_M

    @property
    def box(self) -> tuple[np.ndarray, np.ndarray]:
        """The plate's centre, and its half sizes along `along`, the tool's y, and the normal."""
        low, high = self.span
        centre = self.along * (high + low) / 2 - self.normal * (BALL_RADIUS_M + _HALF_THICKNESS_M)
        return centre, np.array([(high - low) / 2, _HALF_WIDTH_M, _HALF_THICKNESS_M])


def spoon_walls(config: DomainConfig) -> list[Wall]:
    outer, inner = np.radians([config.outer_wall_deg, _INNER_WALL_DEG])
    depth = BALL_RADIUS_M / np.tan((outer + inner) / 2)
    return [
        Wall(np.array([sin, 0, -side * cos]), np.array([cos, 0, side * sin]), depth)
        for side, sin, cos in (
            (1, np.sin(outer), np.cos(outer)),
            (-1, np.sin(inner), np.cos(inner)),
        )
    ]


def out_of_walls(walls: list[Wall], offset: np.ndarray) -> np.ndarray:
    """`offset` (3,) from the seat, mirrored in `walls` until the ball lies inside none of them."""
    while inside := [wall.normal for wall in walls if wall.normal @ offset < -1e-12]:
        offset = offset - 2 * (inside[0] @ offset) * inside[0]
    return offset


def servo_gains(arm: Arm, config: DomainConfig) -> tuple[np.ndarray, np.ndarray]:
    """Stiffness and damping (joints,) that give the servos their bandwidth at the release pose."""
    data = mujoco.MjData(arm.model)
    data.qpos[arm.throwing] = arm.release_pose
    mujoco.mj_forward(arm.model, data)
    mass = np.empty((arm.model.nv, arm.model.nv))
    mujoco.mj_fullM(arm.model, data, mass)
    # A joint that only holds still is far stiffer than its own inertia would make it here.
    inertia = np.full(arm.model.nv, _HOLDING_GAIN * mass.diagonal()[arm.throwing].max())
    inertia[arm.throwing] = mass.diagonal()[arm.throwing]
    omega = 2 * np.pi * config.servo_hz
    return inertia * omega**2, 2 * _DAMPING_RATIO * inertia * omega


def servo_targets(
    motions: Motions, t: np.ndarray, config: DomainConfig, ahead_s: float = 0.0
) -> np.ndarray:
    """(N, T, joints) the position that each servo pulls towards, in the steps that begin at `t`.

    The engine compares it with the joint's position `ahead_s` into the step.
    """
    dt = config.timestep_s
    q, qd = motions.sample(t - config.command_delay_s + dt / 2)  # a step's speed is its middle's
    # A position servo damps against zero speed; leading its target feeds the speed forward.
    lead_s = 2 * _DAMPING_RATIO / (2 * np.pi * config.servo_hz)
    return motions.arm.all_joints(q + (lead_s + ahead_s - dt / 2) * qd, qd, motions.yaw)[0]


def joint_friction(arm: Arm, config: DomainConfig) -> np.ndarray:
    """(joints,) the torque of dry friction."""
    return config.joint_friction_share * np.nan_to_num(arm.torque_limits, posinf=0)


def build_spec(arm: Arm, config: DomainConfig) -> mujoco.MjSpec:
    """The ball's free joint comes last. The one sensor is the ball's position in the tool."""
    spec = mujoco.MjSpec.from_string(arm.xml)
    spec.option.timestep = config.timestep_s
    spec.option.gravity = [0, 0, -GRAVITY]
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    cones = mujoco.mjtCone
    spec.option.cone = (
        cones.mjCONE_ELLIPTIC if config.contact == "smooth" else cones.mjCONE_PYRAMIDAL
    )
    # A diverged state must stay visible, and one small system gains nothing from islands.
    flags = mujoco.mjtDisableBit
    spec.option.disableflags = flags.mjDSBL_AUTORESET.value | flags.mjDSBL_ISLAND.value
    for geom in spec.geoms:
        geom.contype = geom.conaffinity = 0  # clearance is checked before a motion gets here
    for pair in spec.pairs:
        spec.delete(pair)
    _add_servos(spec, arm, config)

    ball = spec.worldbody.add_body(name="ball")
    ball.add_freejoint()
    ball.add_geom(
        name="ball",
        size=[BALL_RADIUS_M, 0, 0],
        mass=config.ball_mass_kg,
        contype=0,
        conaffinity=0,
        rgba=[0.9, 0.35, 0.05, 1],
    )
    xbody = mujoco.mjtObj.mjOBJ_XBODY
    spec.add_sensor(
        type=mujoco.mjtSensor.mjSENS_FRAMEPOS,
        objtype=xbody,
        objname="ball",
        reftype=xbody,
        refname=TOOL,
    )
    if arm.tool == "spoon":
        _add_spoon(spec, config)
    else:
        _add_gripper(spec)
    return spec


def _add_servos(spec: mujoco.MjSpec, arm: Arm, config: DomainConfig) -> None:
    """PD servos with gravity compensation, and the joints' friction.

    The joints' torque limits bound the sum of both. The ball's weight is not compensated.
    """
    for body in spec.bodies[1:]:
        body.gravcomp = 1
    for name, stiffness, damping, friction in zip(
        arm.joint_names, *servo_gains(arm, config), joint_friction(arm, config), strict=True
    ):
        joint = spec.joint(name)
        joint.actgravcomp = True
        joint.frictionloss += friction
        servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=stiffness, kv=damping)


def _add_spoon(spec: mujoco.MjSpec, config: DomainConfig) -> None:
    # Starting the impedance at zero makes the landing a smooth function of the motion.
    smooth = {"solref": [0.004, 1], "solimp": [0, 0.95, 0.0005, 0.5, 2]}
    for index, wall in enumerate(spoon_walls(config)):
        centre, size = wall.box
        spec.body(TOOL).add_geom(
            name=f"wall {index}",
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=size,
            pos=centre,
            xyaxes=[*wall.along, 0, 1, 0],
            mass=0,
            contype=0,
            conaffinity=0,
            rgba=[0.25, 0.25, 0.28, 1],
        )
        spec.add_pair(
            geomname1="ball",
            geomname2=f"wall {index}",
            condim=3,
            friction=[config.ball_friction] * 2 + [0] * 3,
            margin=0,
            **(smooth if config.contact == "smooth" else {}),
        )


def _add_gripper(spec: mujoco.MjSpec) -> None:
    """The grip is a constraint that the domain switches off; the fingers are only for show."""
    grip = spec.add_equality(
        type=mujoco.mjtEq.mjEQ_CONNECT, objtype=mujoco.mjtObj.mjOBJ_SITE, solref=[0.004, 1]
    )
    grip.name1 = spec.body(TOOL).add_site(name="grip", rgba=[0, 0, 0, 0]).name
    grip.name2 = spec.body("ball").add_site(name="ball", rgba=[0, 0, 0, 0]).name
    for side in (-1, 1):
        spec.body(TOOL).add_geom(
            type=mujoco.mjtGeom.mjGEOM_CAPSULE,
            fromto=[-0.012, 0, -0.035, 0, side * 0.026, 0],
            size=[0.005, 0, 0],
            mass=0,
            contype=0,
            conaffinity=0,
        )


def passed_through(walls: list[Wall], ball: np.ndarray) -> np.ndarray:
    """(N,) whether the ball's centre, (N, T, 3) in the tool's frame, ever crossed a plate."""
    crossed = np.zeros(len(ball), bool)
    for wall in walls:
        height = ball @ wall.normal + BALL_RADIUS_M
        row, step = np.nonzero((height[:, :-1] > 0) & (height[:, 1:] <= 0))
        before, after = height[row, step, None], height[row, step + 1, None]
        at = (ball[row, step + 1] * before - ball[row, step] * after) / (before - after)
        along, (low, high) = at @ wall.along, wall.span
        within = (low - BALL_RADIUS_M < along) & (along < high) & (abs(at[:, 1]) < _HALF_WIDTH_M)
        crossed[row[within]] = True
    return crossed
