"""The target domain: servos track the motion in MuJoCo, and contact alone releases the ball."""

import queue
from concurrent.futures import ThreadPoolExecutor

import mujoco
import mujoco.rollout
import numpy as np

from adapt.cores import available_cores
from adapt.errors import SimadaptError
from adapt.throwing.arms.arm import Arm
from adapt.throwing.ballistics import GRAVITY, advance, fly
from adapt.throwing.domains import Landings
from adapt.throwing.domains.config import DomainConfig
from adapt.throwing.domains.physics import DAMPING_RATIO, build_spec, passed_through, spoon_walls
from adapt.throwing.motion import Motions

_SETTLE_S = 0.05  # at least, for the ball to come to rest in the tool
_LEAD_UNIT_S = 0.05
_HANDOVER_S = (0.12, 0.3)  # after the nominal release; the second is for a ball that lingers
_CLEAR_M = 0.05  # from the seat: the ball is out of the spoon
_CHUNK = 16
_CONTROL = mujoco.mjtState.mjSTATE_CTRL.value | mujoco.mjtState.mjSTATE_EQ_ACTIVE.value


class MujocoDomain:
    def __init__(self, arm: Arm, config: DomainConfig, threads: int | None = None) -> None:
        if config.release_delay_s and arm.tool != "gripper":
            raise SimadaptError("domain.release_delay_s needs tool=gripper: a spoon has no trigger")
        self.arm, self.config = arm, config
        self.model = build_spec(arm, config).compile()
        self.throws = 0
        self._threads = threads or available_cores()
        self._walls = spoon_walls(config) if arm.tool == "spoon" else []
        self._spare: queue.SimpleQueue[mujoco.MjData] = queue.SimpleQueue()
        for _ in range(self._threads):
            self._spare.put(mujoco.MjData(self.model))

    def throw(self, motions: Motions, heights: np.ndarray) -> Landings:
        self.throws += len(motions)
        # Only throws of the same number of steps share a rollout: padding would move landings.
        leads, chunks = self._lead_steps(motions), []
        for lead in np.unique(leads):
            rows = np.flatnonzero(leads == lead)
            count = self._threads * -(-len(rows) // (_CHUNK * self._threads))
            chunks += np.array_split(rows, min(count, len(rows)))
        released = np.empty((len(motions), 2, 3))

        def release(rows: np.ndarray) -> None:
            released[rows] = self.release_states(motions[rows])

        if len(chunks) == 1:
            release(chunks[0])
        else:
            # Threads of our own, so that preparing one rollout overlaps with running another.
            with ThreadPoolExecutor(self._threads) as pool:
                list(pool.map(release, chunks))
        return Landings(fly(released[:, 0], released[:, 1], heights, self.config.drag_per_m))

    def inputs(self, motions: Motions, after_s: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Step times (N, T), initial states and controls, until `after_s` past the release.

        Steps are counted from the moment of release, which so falls exactly on one.
        """
        dt, lead = self.config.timestep_s, self._lead_steps(motions).max()
        steps = np.arange(-lead, round(after_s / dt))
        t = motions.release_time[:, None] + self.config.release_delay_s + dt * steps
        q, qd = motions.sample(t + dt / 2)  # a step's velocity is that of its middle
        # A position servo damps against zero speed; leading its target feeds the speed forward.
        lead_s = 2 * DAMPING_RATIO / (2 * np.pi * self.config.servo_hz)
        control, _ = self.arm.all_joints(q + (lead_s - dt / 2) * qd, qd, motions.yaw)
        if self.model.neq:
            control = np.dstack([control, np.broadcast_to(steps < 0, t.shape)])
        joints = self.arm.model.nq
        initial = np.zeros((len(motions), 1 + self.model.nq + self.model.nv))
        initial[:, 1 : 1 + joints] = control[:, 0, :joints]
        initial[:, 1 + joints : 4 + joints] = motions.ball(t[:, :1])[0][:, 0]
        initial[:, 4 + joints] = 1
        return t, initial, control

    def simulate(self, motions: Motions, after_s: float) -> tuple[np.ndarray, np.ndarray]:
        """After each step: the state [time, qpos, qvel], and the ball in the tool's frame."""
        _, initial, control = self.inputs(motions, after_s)
        data = self._spare.get()
        try:
            return mujoco.rollout.rollout(self.model, data, initial, control, control_spec=_CONTROL)
        finally:
            self._spare.put(data)

    def _lead_steps(self, motions: Motions) -> np.ndarray:
        lead = motions.release_time + self.config.release_delay_s + _SETTLE_S
        units = np.ceil(lead / _LEAD_UNIT_S)
        return np.round(units * _LEAD_UNIT_S / self.config.timestep_s).astype(int)

    def release_states(self, motions: Motions) -> np.ndarray:
        """(N, 2, 3) position and velocity of the ball's free flight, at the time of release."""
        released = self._handed_over(motions, _HANDOVER_S[0] if self._walls else 0)
        if self._walls and (lingering := np.isnan(released[:, 0, 0])).any():
            released[lingering] = self._handed_over(motions[lingering], _HANDOVER_S[1])
        return released

    def _handed_over(self, motions: Motions, after_s: float) -> np.ndarray:
        """The same from the ball's state `after_s` past the release; NaN if it is not yet free."""
        dt = self.config.timestep_s
        after = round(after_s * self.arm.pace / dt) + 2
        states, in_tool = self.simulate(motions, after * dt)
        # On divergence a rollout stops, and repeats its last state.
        diverged = not (
            np.isfinite(states[:, -1]).all() and (states[:, -1, 0] > states[:, -2, 0]).all()
        )
        if diverged or passed_through(self._walls, in_tool).any():
            problem = "the simulation diverged" if diverged else "the ball passed through the spoon"
            raise SimadaptError(f"{problem}: lower domain.timestep_s from {dt:g}")
        gravity = np.array([0, 0, -GRAVITY])
        position, velocity = states[:, -1, self.model.nq - 6 :][:, :3], states[:, -1, -6:-3]
        flying = np.abs(velocity - states[:, -2, -6:-3] - gravity * dt).max(1) < 1e-9
        # The integrator's velocity is half a step behind its position.
        released = np.stack(advance(position, velocity + gravity * dt / 2, -after * dt), 1)
        if self._walls:
            halfway = -after - (motions.release_time / 2 / dt).astype(int)
            dropped = np.linalg.norm(in_tool[range(len(motions)), halfway], axis=1) > _CLEAR_M
            flying &= ~dropped & (np.linalg.norm(in_tool[:, -1], axis=1) > _CLEAR_M)
        released[~flying] = np.nan
        return released
