"""A domain of your own: an arm that throws a little too slowly. From this folder:

simadapt throw methods=[gauss_newton] +own_domain._target_=own_domain.Slow +own_domain.share=0.95
"""

import numpy as np

from adapt.throwing.arms.arm import Arm
from adapt.throwing.ballistics import fly
from adapt.throwing.domains import Landings
from adapt.throwing.motion import Motions


class Slow:
    def __init__(self, arm: Arm, share: float) -> None:
        self.share = share
        self.throws = 0

    def throw(self, motions: Motions, heights: np.ndarray) -> Landings:
        self.throws += len(motions)
        position, velocity = motions.ball(motions.release_time[:, None])
        return Landings(fly(position[:, 0], self.share * velocity[:, 0], heights))
