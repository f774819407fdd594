"""The target domain: servos track the motion in MuJoCo, and contact alone releases the ball."""

import copy
import queue
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import mujoco
import mujoco.rollout
import numpy as np

from adapt.cores import available_cores
from adapt.errors import SimadaptError
from adapt.throwing.arms.arm import TOOL, Arm
from adapt.throwing.ballistics import GRAVITY, advance
from adapt.throwing.domains.config import DomainConfig
from adapt.throwing.domains.physics import (
    CLEAR_M,
    HANDOVER_S,
    SETTLE_S,
    build_spec,
    out_of_walls,
    passed_through,
    servo_targets,
    spoon_walls,
)
from adapt.throwing.domains.simulation import Disturbances, Simulation
from adapt.throwing.motion import Motions

_LEAD_UNIT_S = 0.05
_CHUNK = 16
_CONTROL = mujoco.mjtState.mjSTATE_CTRL.value | mujoco.mjtState.mjSTATE_EQ_ACTIVE.value


class MujocoDomain(Simulation):
    """Batches run on `threads`, by default one for each core."""

    def __init__(self, arm: Arm, config: DomainConfig, threads: int | None = None) -> None:
        super().__init__(config.for_tool(arm.tool))
        self.arm = arm
        self.model = build_spec(arm, config).compile()
        self._threads = threads or available_cores()
        self._walls = spoon_walls(config) if arm.tool == "spoon" else []
        self._spare: queue.SimpleQueue[mujoco.MjData] = queue.SimpleQueue()
        for _ in range(self._threads):
            self._spare.put(mujoco.MjData(self.model))

    @classmethod
    def of(cls, arm: Arm, config: DomainConfig) -> Self:
        return cls(arm, config)

    def release_states(
        self, motions: Motions, disturbances: Disturbances | None = None
    ) -> np.ndarray:
        disturbances = disturbances or self.disturbances(len(motions))
        # Only throws of the same number of steps share a rollout: padding would move landings.
        leads, chunks = self._lead_steps(motions, disturbances), []
        for lead in np.unique(leads):
            rows = np.flatnonzero(leads == lead)
            count = self._threads * -(-len(rows) // (_CHUNK * self._threads))
            chunks += np.array_split(rows, min(count, len(rows)))
        released = np.full((len(motions), 2, 3), np.nan)

        def release(rows: np.ndarray) -> None:
            for after_s in HANDOVER_S if self._walls else [0]:
                released[rows] = self._handed_over(motions[rows], after_s, disturbances[rows])
                if not len(rows := rows[np.isnan(released[rows, 0, 0])]):
                    break

        if len(chunks) == 1:
            release(chunks[0])
        else:
            # Threads of our own, so that preparing one rollout overlaps with running another.
            with ThreadPoolExecutor(self._threads) as pool:
                list(pool.map(release, chunks))
        return released

    def inputs(
        self, motions: Motions, after_s: float, disturbances: Disturbances | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Step times (N, T), initial states and controls, until `after_s` past the release.

        Steps are counted from the moment of release, which so falls exactly on one.
        """
        disturbances = disturbances or self.disturbances(len(motions))
        dt, lead = self.config.timestep_s, self._lead_steps(motions, disturbances).max()
        steps = np.arange(-lead, round(after_s / dt))
        t = (motions.release_time + disturbances.delays)[:, None] + dt * steps
        control = servo_targets(motions, t, self.config)
        if self.model.neq:
            control = np.dstack([control, np.broadcast_to(steps < 0, t.shape)])
        joints = self.arm.model.nq
        initial = np.zeros((len(motions), 1 + self.model.nq + self.model.nv))
        initial[:, 1 : 1 + joints] = control[:, 0, :joints]
        initial[:, 1 + joints : 4 + joints] = motions.ball(t[:, :1])[0][:, 0]
        initial[:, 4 + joints] = 1
        if disturbances.offsets.any():
            data = mujoco.MjData(self.arm.model)
            for state, offset in zip(initial, disturbances.offsets, strict=True):
                data.qpos = state[1 : 1 + joints]
                mujoco.mj_kinematics(self.arm.model, data)
                turned = data.body(TOOL).xmat.reshape(3, 3) @ out_of_walls(self._walls, offset)
                state[1 + joints : 4 + joints] += turned
        return t, initial, control

    def simulate(
        self, motions: Motions, after_s: float, disturbances: Disturbances | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """After each step: the state [time, qpos, qvel], and the ball in the tool's frame."""
        _, initial, control = self.inputs(motions, after_s, disturbances)
        models = self.model
        if disturbances and not self._walls and disturbances.offsets.any():
            models = [self._gripping_at(offset) for offset in disturbances.offsets]
        data = self._spare.get()
        try:
            return mujoco.rollout.rollout(models, data, initial, control, control_spec=_CONTROL)
        finally:
            self._spare.put(data)

    def _gripping_at(self, offset: np.ndarray) -> mujoco.MjModel:
        model = copy.copy(self.model)
        grip = model.site("grip")
        grip.pos, grip.sameframe = offset, mujoco.mjtSameFrame.mjSAMEFRAME_NONE
        return model

    def _lead_steps(self, motions: Motions, disturbances: Disturbances) -> np.ndarray:
        units = np.ceil((motions.release_time + disturbances.delays + SETTLE_S) / _LEAD_UNIT_S)
        return np.round(units * _LEAD_UNIT_S / self.config.timestep_s).astype(int)

    def _handed_over(
        self, motions: Motions, after_s: float, disturbances: Disturbances
    ) -> np.ndarray:
        """Release states from the ball's state `after_s` past the release; NaN if not yet free."""
        dt = self.config.timestep_s
        after = round(after_s * self.arm.pace / dt) + 2
        # A spoon's release comes as late as the commands do, and flight is counted from there.
        lag = round(self.config.command_delay_s / dt) if self._walls else 0
        states, in_tool = self.simulate(motions, (lag + after) * dt, disturbances)
        # On divergence a rollout stops, and repeats its last state.
        diverged = not (
            np.isfinite(states[:, -1]).all() and (states[:, -1, 0] > states[:, -2, 0]).all()
        )
        if diverged or passed_through(self._walls, in_tool).any():
            problem = "the simulation diverged" if diverged else "the ball passed through the spoon"
            raise SimadaptError(f"{problem}: lower domain.timestep_s from {dt:g}")
        gravity = np.array([0, 0, -GRAVITY])
        position, velocity = states[:, -1, self.model.nq - 6 :][:, :3], states[:, -1, -6:-3]
        flying = np.abs(velocity - states[:, -2, -6:-3] - gravity * dt).max(1) < 1e-3 * dt
        # The integrator's velocity is half a step behind its position.
        released = np.stack(advance(position, velocity + gravity * dt / 2, -after * dt), 1)
        if self._walls:
            halfway = -after - (motions.release_time / 2 / dt).astype(int)
            dropped = np.linalg.norm(in_tool[range(len(motions)), halfway], axis=1) > CLEAR_M
            flying &= ~dropped & (np.linalg.norm(in_tool[:, -1], axis=1) > CLEAR_M)
        released[~flying] = np.nan
        return released


ENGINE, DOMAIN = "mujoco", MujocoDomain
