"""The same arm, servos, tool and ball in Drake, which shares no contact model with MuJoCo.

Drake's own defaults make the contact: compliant, with Hunt and Crossley's dissipation and
regularised Coulomb friction. The extra `simadapt[drake]` installs it.
"""

import importlib.util
import queue
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Self

import numpy as np

from adapt.cores import available_cores
from adapt.errors import SimadaptError
from adapt.throwing.arms.arm import Arm
from adapt.throwing.ballistics import GRAVITY, advance
from adapt.throwing.domains.config import DomainConfig
from adapt.throwing.domains.physics import (
    CLEAR_M,
    HANDOVER_S,
    SETTLE_S,
    out_of_walls,
    servo_targets,
    spoon_walls,
)
from adapt.throwing.domains.simulation import Disturbances, Simulation
from adapt.throwing.motion import Motions

if TYPE_CHECKING:
    from adapt.throwing.domains._drake_plant import ThrowingPlant


class DrakeDomain(Simulation):
    """Batches run on `threads`, by default one for each core."""

    def __init__(self, arm: Arm, config: DomainConfig, threads: int | None = None) -> None:
        self.check_installed()
        from adapt.throwing.domains._drake_plant import ThrowingPlant

        super().__init__(config.for_tool(arm.tool))
        self.arm, self._threads = arm, threads or available_cores()
        self._walls = spoon_walls(config) if arm.tool == "spoon" else []
        self._spare: queue.SimpleQueue[ThrowingPlant] = queue.SimpleQueue()
        for _ in range(self._threads):
            self._spare.put(ThrowingPlant(arm, config, self._walls))

    @classmethod
    def of(cls, arm: Arm, config: DomainConfig) -> Self:
        return cls(arm, config)

    @classmethod
    def check_installed(cls) -> None:
        if importlib.util.find_spec("pydrake") is None:
            raise SimadaptError("domain=drake needs Drake: pip install 'simadapt[drake]'")

    def release_states(self, motions: Motions, disturbances: Disturbances) -> np.ndarray:
        def release(row: int) -> np.ndarray:
            plant = self._spare.get()
            try:
                motion = motions[row : row + 1]
                return self._release(
                    plant, motion, disturbances.delays[row], disturbances.offsets[row]
                )
            finally:
                self._spare.put(plant)

        with ThreadPoolExecutor(self._threads) as pool:
            return np.array(list(pool.map(release, range(len(motions))))).reshape(-1, 2, 3)

    def _release(
        self, plant: ThrowingPlant, motion: Motions, delay: float, offset: np.ndarray
    ) -> np.ndarray:
        """(2, 3) the release state of one throw. Steps are counted from the moment of release."""
        dt, release = self.config.timestep_s, motion.release_time[0] + delay
        if self._walls:
            release += self.config.command_delay_s
        lead = int(np.ceil((release + SETTLE_S) / dt))
        handovers = [round(after * self.arm.pace / dt) for after in HANDOVER_S]
        t = release + dt * np.arange(-lead, handovers[-1] + 1 if self._walls else 2)
        # Drake's servos pull from where the joint will be at the end of a step.
        targets = servo_targets(motion, t[None], self.config, ahead_s=dt)[0]
        plant.load(targets, out_of_walls(self._walls, offset))
        if not self._walls:
            # The speed of a step is that of its middle, so the release's lies between two.
            position, velocity, _ = plant.ball_after(lead)
            return np.array([position, (velocity + plant.ball_after(lead + 1)[1]) / 2])

        gravity = np.array([0, 0, -GRAVITY])
        if plant.ball_after(lead // 2)[2] < CLEAR_M:  # or else it was dropped
            for after in handovers:
                before = plant.ball_after(lead + after - 1)[1]
                position, velocity, from_seat = plant.ball_after(lead + after)
                if from_seat > CLEAR_M and np.abs((velocity - before) / dt - gravity).max() < 1e-3:
                    return np.array(advance(position, velocity + gravity * dt / 2, -after * dt))
        return np.full((2, 3), np.nan)


ENGINE, DOMAIN = "drake", DrakeDomain
