"""An arm that throws with every joint between its base and its gripper."""

import copy
import functools
from dataclasses import dataclass, field

import mujoco
import numpy as np

from adapt.arms.chain import Chain
from adapt.arms.limits import Limits
from adapt.arms.ratings import CAUTIOUS
from adapt.throwing.arms.arm import TOOL, ArmModel


@dataclass(frozen=True)
class WholeArm(ArmModel):
    """All that a policy needs to know of its robot, as plain values that can be stored.

    Positions are in the model's own frame. Each list has one value for each of the J `joints`.
    """

    xml: str
    """Self-contained MJCF with the tool, whose `qpos0` holds the fingers open."""
    joints: list[str]
    """From the base outwards."""
    speed_limits: list[float]
    acceleration_limits: list[float | None]
    jerk_limits: list[float | None]
    """None where it is not known; see `assumed`."""
    approach_gains: list[float | None]
    """A URDF's `k_position`: the speed allowed for each radian left before an end of the range."""
    actuators: list[tuple[float, float] | None]
    """The stiffness and damping of the model's position actuator, where it has one."""
    release_jitter_s: float
    ball_radius_m: float
    stretch: float = 1.0
    """Scales the duration of throws, for an arm that takes long to reach its speed."""
    unweighed: list[str] = field(default_factory=list)
    """The joints whose links have no mass in the model."""
    remarks: list[str] = field(default_factory=list)
    """Sentences on how the model was read."""

    @functools.cached_property
    def throwing(self) -> np.ndarray:
        """(J,) where `joints` stand among all joints."""
        return np.array([self.joint_names.index(name) for name in self.joints])

    @functools.cached_property
    def chain(self) -> Chain:
        """From the base to the ball's centre. The end's z axis points out of the hand."""
        return Chain(self.model, self.throwing, TOOL)

    @property
    def pivot(self) -> np.ndarray:
        """(3,) the point of the floor below the first joint."""
        return self.chain.anchors[0] * [1, 1, 0]

    @functools.cached_property
    def turning(self) -> np.ndarray:
        """(J,) the move that turns a whole throw by a radian about z; zero if there is none."""
        upright = self.chain.axes[0, 2] * self.chain.is_hinge[0]
        return np.eye(len(self.joints))[0] * np.sign(upright) * (abs(upright) > 0.9999)

    def assumed(self, kind: str) -> dict[str, float]:
        """The limits of `acceleration` or `jerk` that stand in for unknown ones, by joint."""
        known = zip(self.joints, getattr(self, f"{kind}_limits"), strict=True)
        return {name: CAUTIOUS[kind] for name, value in known if value is None}

    def limits(self) -> Limits:
        """Of `joints`. A range is narrowed until no speed within it breaks a `k_position`."""
        speed = np.array(self.speed_limits)
        room = speed / [gain or np.inf for gain in self.approach_gains]
        low, high = self.ranges[self.throwing].T
        acceleration, jerk = (
            np.array([value or CAUTIOUS[kind] for value in getattr(self, f"{kind}_limits")])
            for kind in ("acceleration", "jerk")
        )
        room = np.minimum(room, (high - low) / 2.5)
        speed = np.minimum(
            speed, [g * r if g else np.inf for g, r in zip(self.approach_gains, room, strict=True)]
        )
        units = ["rad" if hinge else "m" for hinge in self.chain.is_hinge]
        return Limits(self.joints, low + room, high - room, speed, acceleration, jerk, units)

    def inverse_dynamics(
        self, q: np.ndarray, qd: np.ndarray, qdd: np.ndarray, gravity: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """The torques (T, J) and the mass matrices (T, J, J) in states (T, J), without friction."""
        model, data = self._dynamics
        model.opt.gravity[2] = self.model.opt.gravity[2] * gravity
        states = np.zeros((3, len(q), model.nv))
        states[0] = model.qpos0
        states[:, :, self.throwing] = q, qd, qdd
        torques, masses = np.empty((len(q), model.nv)), np.empty((len(q), model.nv, model.nv))
        qpos, qvel, qacc, torque = data.qpos, data.qvel, data.qacc, data.qfrc_inverse
        for row, (qpos[:], qvel[:], qacc[:]) in enumerate(zip(*states, strict=True)):
            mujoco.mj_inverse(model, data)
            mujoco.mj_fullM(model, data, masses[row])
            torques[row] = torque
        return torques[:, self.throwing], masses[:, self.throwing[:, None], self.throwing]

    @property
    def friction(self) -> np.ndarray:
        """(J,) the model's dry friction, in N m."""
        return self.model.dof_frictionloss[self.throwing]

    @functools.cached_property
    def _dynamics(self) -> tuple[mujoco.MjModel, mujoco.MjData]:
        model = copy.copy(self.model)
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
        return model, mujoco.MjData(model)
