"""A whole arm in MuJoCo, on its model's own position actuators, as a `World`.

Its controller compensates gravity and feeds the commanded speeds forward, as real ones do. A joint
without an actuator gets a servo of `domain.servo_hz`. The ball is free at once when the gripper's
delay is over, and has no mass of its own.
"""

from copy import replace
from dataclasses import dataclass

import mujoco
import numpy as np
from mujoco import rollout

from adapt.errors import SimadaptError
from adapt.experiments.evaluation import EVALUATION_GOALS, Evaluation, Terms
from adapt.throwing.ballistics import fly
from adapt.throwing.domains.config import REALISTIC, DomainConfig
from adapt.throwing.evaluation import TERMS
from adapt.throwing.whole_arm.arm import WholeArm
from adapt.throwing.whole_arm.learning.policy import WholeArmPolicy
from adapt.throwing.whole_arm.planning.release import Motion
from adapt.throwing.whole_arm.servos import gains
from adapt.tuning.loop import Trials


class SimulatedArm:
    """`arm` in the domain `config`. One that gives its gripper no timing gets a real gripper's."""

    def __init__(self, arm: WholeArm, config: DomainConfig) -> None:
        if config.engine not in ("mujoco", "kinematic"):
            raise SimadaptError(f"domain.engine={config.engine} needs three robot.joints")
        if not (config.release_delay_s or config.release_jitter_s):
            timing = {
                key: getattr(REALISTIC, key) for key in ("release_delay_s", "release_jitter_s")
            }
            config = replace(config, **timing)
        self.arm, self.config = arm, config
        spec, (stiffness, damping) = mujoco.MjSpec.from_string(arm.xml), gains(arm, config.servo_hz)
        spec.option.timestep, spec.option.gravity = config.timestep_s, [0, 0, 0]
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
        limits = np.nan_to_num(arm.torque_limits[arm.throwing], posinf=0)
        for name, kp, kv, limit in zip(arm.joints, stiffness, damping, limits, strict=True):
            spec.joint(name).frictionloss += config.joint_friction_share * limit
            servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
            servo.set_to_position(kp=kp, kv=kv)
        for name in set(arm.joint_names) - set(arm.joints):
            spec.delete(spec.joint(name))
        self.model, self._lead_s = spec.compile(), damping / stiffness

    def states(self, motion: Motion, times: np.ndarray) -> np.ndarray:
        """(2, T, J) the joints' positions and speeds at `times` (T,), under a command."""
        config, spline = self.config, motion.spline
        t = np.arange(0, spline.duration_s + config.command_delay_s, config.timestep_s)
        states = (spline.basis(t - config.command_delay_s) @ motion.points)[:2]
        if config.engine == "mujoco":
            first = np.r_[0, states[:, 0].ravel()]
            controls = states[0, :-1] + self._lead_s * states[1, 1:]
            played = rollout.rollout(self.model, mujoco.MjData(self.model), first, controls)[0]
            states[:, 1:] = played[0, :, 1:].reshape(len(controls), 2, -1).swapaxes(0, 1)
        return np.array([[np.interp(times, t, joint) for joint in part.T] for part in states]).mT

    def launches(self, motion: Motion, freed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ball's position and velocity (N, 3), if it comes free at each of `freed` seconds."""
        q, qd = self.states(motion, freed)
        pose, velocity, _ = self.arm.chain.motion(q, qd, 0 * q)
        return pose.position, velocity

    def throw(
        self, motion: Motion, opens_s: float, height: float, rng: np.random.Generator
    ) -> np.ndarray:
        """(2, 3) the landing with the gripper's mean delay, and that of one single throw."""
        config = self.config
        late = config.release_delay_s + np.array([0, rng.normal(0, config.release_jitter_s)])
        position, velocity = self.launches(motion, opens_s + late.clip(0))
        position[1] += config.loading_error_m * rng.uniform(-1, 1, 3) / np.sqrt(3)
        return fly(position, velocity, np.array(height), config.drag_per_m)


@dataclass(frozen=True)
class WholeArmWorld:
    arm: SimulatedArm
    seed: int = 0
    """Of the single throws that are scored. Every policy meets the same disturbances."""
    terms: Terms = TERMS

    def play(self, start: WholeArmPolicy, trials: Trials, rng: np.random.Generator) -> np.ndarray:
        throws = zip(map(start.executed, trials.context), trials.goals[:, 2], strict=True)
        landings = np.array([self.arm.throw(*throw, height, rng)[1] for throw, height in throws])
        return landings + rng.normal(0, self.arm.config.landing_noise_m, landings.shape) * [1, 1, 0]

    def evaluate(self, policy: WholeArmPolicy) -> Evaluation:
        """A target for which the policy has no safe throw counts as a miss."""
        targets = policy.workspace.targets.even(EVALUATION_GOALS)
        landings = np.full((2, *targets.shape), np.nan)
        for row, target in enumerate(targets):
            try:
                throw = policy.throw_at(target)
            except SimadaptError:
                continue
            rng = np.random.default_rng([self.seed, 4, row])
            landings[:, row] = self.arm.throw(*throw, target[2], rng)
        return Evaluation(targets, landings[0], Evaluation(targets, landings[1]))
