"""The source domain: the arm follows its motion exactly, and lets the ball go on time."""

import numpy as np

from adapt.throwing.ballistics import fly
from adapt.throwing.domains import Landings
from adapt.throwing.domains.config import KINEMATIC, DomainConfig
from adapt.throwing.motion import Motions


class KinematicDomain:
    def __init__(self, config: DomainConfig = KINEMATIC) -> None:
        self.config = config
        self.throws = 0

    def throw(self, motions: Motions, heights: np.ndarray) -> Landings:
        self.throws += len(motions)
        position, velocity = motions.ball(
            motions.release_time[:, None] + self.config.release_delay_s
        )
        return Landings(fly(position[:, 0], velocity[:, 0], heights, self.config.drag_per_m))
