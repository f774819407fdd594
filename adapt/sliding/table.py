"""The target world of the sliding skill: a two-link arm, a puck and a table, in MuJoCo.

Each seed draws the skill's four constants from their priors. It also draws what the closed form
lacks: servos that fall behind, a puck that lies off its mark, and drag that grows with speed. The
mallet is soft, and the arm yields to the puck.
"""

import functools
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from adapt.sliding.skill import GRAVITY, SLIDE

_PERIOD = 0.001  # seconds between commands
_STRIKE_STEP, _SLIDE_STEP = 0.0002, 0.002  # seconds: the impact needs the finer one
_RUN_UP, _STEADY, _BRAKING = 0.12, 0.06, 0.06  # seconds of each phase of a stroke
_IMPACT_RATE = 160.0  # rad/s: the rubber of the mallet touches the puck for 20 ms
_AT_REST = 0.002  # m/s
_LONGEST_SLIDE = 6.0  # seconds


@dataclass(frozen=True)
class TablePhysics:
    """One table. The first four are the constants of `SLIDE`."""

    friction: float
    restitution: float
    tilt_x: float
    tilt_y: float
    servo_gain: float
    """A factor on the stiffness of both servos."""
    drag: float
    """Per second: the puck slows by this times its speed, beside friction."""
    misplaced_m: tuple[float, float]

    @classmethod
    def drawn(cls, seed: int) -> TablePhysics:
        """The table of `seed`."""
        rng = np.random.default_rng([seed, 3])
        constants = SLIDE.constants(rng.normal(size=len(SLIDE.physics)).clip(-2.5, 2.5))
        return cls(
            **constants,
            servo_gain=rng.uniform(0.6, 1.4),
            drag=rng.uniform(0.05, 0.3),
            misplaced_m=tuple(rng.uniform(-0.002, 0.002, 2)),
        )


def strike(parameters: np.ndarray, goals: np.ndarray, seed: int) -> np.ndarray:
    """(N, 2) where the puck stops on the table of `seed`, for the `parameters` of `SLIDE`."""
    return Table(TablePhysics.drawn(seed)).strike(parameters)


class Table:
    """The simulation of one table."""

    def __init__(self, physics: TablePhysics) -> None:
        self._model = model = _spec().compile()
        self._data, puck = mujoco.MjData(model), model.joint("puck")
        model.opt.gravity = GRAVITY * np.array([physics.tilt_x, physics.tilt_y, -1])
        model.pair("slide").friction[:2] = physics.friction
        # A spring and damper that rebounds by the restitution. It lets go once it would pull.
        ratio = np.interp(physics.restitution, *_rebounds())
        model.pair("strike").solref = -(_IMPACT_RATE**2), -2 * ratio * _IMPACT_RATE
        # The force sets in over 2 mm. A sudden one would depend on where a time step falls.
        model.pair("strike").solimp[:3] = 0.01, 0.99, 0.002
        model.actuator_gainprm[:, 0] *= physics.servo_gain
        model.actuator_biasprm[:, 1] *= physics.servo_gain
        model.dof_damping[puck.dofadr[0] :][:2] = physics.drag * model.body("puck").mass
        model.qpos0[puck.qposadr[0] :][:2] = physics.misplaced_m

    def strike(self, parameters: np.ndarray) -> np.ndarray:
        """(N, 2) where the puck stops, for (N, 2) speeds and headings; NaN if it never does."""
        return np.reshape([self._stroke(*row) for row in parameters], (-1, 2))

    def _stroke(self, speed: float, heading: float) -> np.ndarray:
        model, data = self._model, self._data
        angles = self._joint_angles(self._path(speed, heading))
        # The servos are given the velocity too, as a shift of the angle that they hold.
        lead = model.actuator_biasprm[:, 2] / model.actuator_biasprm[:, 1]
        commands = angles + lead * np.gradient(angles, _PERIOD, axis=0)
        mujoco.mj_resetData(model, data)
        data.qpos[-2:], model.opt.timestep = angles[0], _STRIKE_STEP
        for data.ctrl in commands:
            mujoco.mj_step(model, data, round(_PERIOD / _STRIKE_STEP))
        model.opt.timestep = _SLIDE_STEP
        while data.time < _LONGEST_SLIDE:
            mujoco.mj_step(model, data, 25)
            if np.linalg.norm(data.qvel[:2]) < _AT_REST:
                return data.qpos[:2].copy()
        return np.full(2, np.nan)

    def _path(self, speed: float, heading: float) -> np.ndarray:
        """(T, 2) a straight stroke that meets the puck a third into its steady phase."""
        ends = np.cumsum([0, _RUN_UP, _STEADY, _BRAKING])
        times = np.arange(0, ends[-1], _PERIOD)
        shares = np.sin(np.pi / 2 * np.interp(times, ends, [0, 1, 1, 0])) ** 2
        travelled = speed * (np.cumsum(shares) * _PERIOD - _RUN_UP / 2 - _STEADY / 3)
        touching = self._model.geom("mallet").size[0] + self._model.geom("rim").size[0]
        return (travelled - touching)[:, None] * [np.cos(heading), np.sin(heading)]

    def _joint_angles(self, points: np.ndarray) -> np.ndarray:
        """(T, 2) that put the mallet at `points` (T, 2). Both links are equally long."""
        x, y = (points - self._model.body("upper_arm").pos[:2]).T
        half = np.arccos(np.hypot(x, y) / (2 * self._model.body("forearm").pos[0]))
        return np.column_stack([np.arctan2(y, x) - half, 2 * half])


@functools.cache
def _spec() -> mujoco.MjSpec:
    return mujoco.MjSpec.from_string(Path(__file__).with_suffix(".xml").read_text())


def _rebounds() -> tuple[np.ndarray, np.ndarray]:
    """Rising restitutions, and the damping ratios at which a contact rebounds by them."""
    ratios = np.linspace(0.99, 0, 100)
    return np.exp(-2 * ratios * np.arccos(ratios) / np.sqrt(1 - ratios**2)), ratios
