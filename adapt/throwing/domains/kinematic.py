"""The source domain: the arm follows its motion exactly, and lets the ball go on time."""

from typing import Self

import numpy as np

from adapt.throwing.arms.arm import Arm
from adapt.throwing.domains.config import KINEMATIC, DomainConfig
from adapt.throwing.domains.simulation import Disturbances, Simulation
from adapt.throwing.motion import Motions


class KinematicDomain(Simulation):
    def __init__(self, config: DomainConfig = KINEMATIC) -> None:
        super().__init__(config)

    @classmethod
    def of(cls, arm: Arm, config: DomainConfig) -> Self:
        return cls(config)

    def release_states(self, motions: Motions, disturbances: Disturbances) -> np.ndarray:
        # A spoon lets go when the arm brakes, however late that is.
        lag = self.config.command_delay_s if motions.arm.tool == "gripper" else 0
        released = motions.release_time + disturbances.delays - lag
        return np.concatenate(motions.ball(released[:, None]), 1)


ENGINE, DOMAIN = "kinematic", KinematicDomain
