"""How an arm's joints lag behind their commands.

Each joint has a position servo, in a controller that compensates gravity. With the lag
e = command - q, the arm moves by

    M(q) q'' + c(q, q') + friction sign(q') = stiffness (e - trail command') + damping e'

`trail` is zero in a controller that feeds the commanded speed forward.
"""

from dataclasses import dataclass

import numpy as np

from adapt.throwing.whole_arm.arm import WholeArm

_STIFF_HZ = 40  # of a joint for which the model has no servo: it is taken to follow closely
_SLIDING = 0.03  # rad/s, from which on dry friction acts in full


@dataclass(frozen=True)
class Servos:
    """Each list has one value for each joint."""

    stiffness: list[float]
    """N m/rad"""
    damping: list[float]
    """N m s/rad"""
    trail_s: list[float]
    """How far behind a joint runs at a steady speed, beyond what its load explains."""
    friction: list[float]
    """N m"""
    logs: int = 0
    """How many encoder logs they were fitted to."""

    @classmethod
    def of(cls, arm: WholeArm) -> Servos:
        """The first guess: the model's own position actuators."""
        stiffness, damping = gains(arm, _STIFF_HZ).tolist()
        return cls(stiffness, damping, [0.0] * len(stiffness), arm.friction.tolist())


def gains(arm: WholeArm, hz: float) -> np.ndarray:
    """(2, J) the actuators' stiffness and damping; without one, a servo of the bandwidth `hz`."""
    limits, rng = arm.limits(), np.random.default_rng(0)
    q = rng.uniform(-np.pi, np.pi, (16, len(arm.joints))).clip(limits["low"], limits["high"])
    inertia = arm.inverse_dynamics(q, 0 * q, 0 * q)[1].diagonal(axis1=1, axis2=2).max(0)
    rate = 2 * np.pi * hz
    tuned = np.outer(np.maximum(inertia, 0.02 * inertia.max()), [rate**2, 2 * rate])
    return np.array([own or other for own, other in zip(arm.actuators, tuned, strict=True)]).T


class Lag:
    """The lag of one command, which starts at rest.

    Args:
        arm: It gives M and c.
        servos: They give the rest.
        command: (3, T, J) positions, speeds and accelerations, every `step_s` seconds.

    Attributes:
        states: (3, T, J) the lag, its speed and its acceleration.
        masses: (T, J, J) M along the motion.
        sliding: (T, J) the smoothed sign of each joint's speed.
    """

    def __init__(self, arm: WholeArm, servos: Servos, command: np.ndarray, step_s: float) -> None:
        self._step_s, self.states = step_s, np.zeros_like(command)
        stiffness, damping = np.diag(servos.stiffness), np.diag(servos.damping)
        self._trail = np.multiply(servos.stiffness, servos.trail_s)
        # M and c depend on the lag, but so little that a second round settles them.
        for _ in range(2):
            q, qd, _ = command - self.states
            torques, self.masses = arm.inverse_dynamics(q, qd, command[2], gravity=False)
            self.sliding = np.tanh(command[1] / _SLIDING)
            self._discretise(stiffness, damping)
            load = torques + self._trail * command[1] + self.sliding * servos.friction
            self.states = self.response(load[..., None])[..., 0]

    def response(self, loads: np.ndarray) -> np.ndarray:
        """(3, T, J, L) the lag and its two derivatives, under each of L further `loads` (T, J, L).

        `loads` may end before the command does.
        """
        count, size, width = loads.shape
        history = np.zeros((count + 2, 2 * size, width))
        history[2:] = self._input[:count] @ loads
        history[2] = 0
        for step in range(1, count):
            history[step + 2] += self._step[step] @ history[step : step + 2].reshape(-1, width)
        speeds = history[:, size:]
        accelerations = (1.5 * speeds[2:] - 2 * speeds[1:-1] + 0.5 * speeds[:-2]) / self._step_s
        return np.array([history[2:, :size], speeds[2:], accelerations])

    def slopes(self, basis: np.ndarray) -> np.ndarray:
        """(3, T, J, K J) how `states` move with K points for each joint, if the command is
        `basis` (3, T, K) times those points. It leaves out how they change M and c."""
        count, size = basis.shape[1], len(self._trail)
        loads = self.masses[:count, :, None] * basis[2, :, None, :, None]
        loads += np.diag(self._trail)[:, None] * basis[1, :, None, :, None]
        return self.response(loads.reshape(count, size, -1))

    def _discretise(self, stiffness: np.ndarray, damping: np.ndarray) -> None:
        """Second-order backward differences, which a light wrist on a stiff servo cannot upset."""
        h, one = self._step_s / 1.5, np.eye(len(stiffness))
        inverse = np.linalg.inv(self.masses / h + damping + h * stiffness)
        speed = np.dstack([-inverse @ stiffness, inverse @ self.masses / h])
        step = np.hstack([np.hstack([one, 0 * one]) + h * speed, speed])
        self._step = np.dstack([-step / 3, 4 * step / 3])
        self._input = np.hstack([h * inverse, inverse])
