"""A method of your own: move the aim by the mean error so far. From this folder:

simadapt throw methods=[shift] budget=5 +own_methods.shift._target_=own_method.Shift
"""

from copy import replace

import numpy as np

from adapt.throwing.methods import Procedure, Steps, Throws
from adapt.throwing.targets import Field


class Shift(Procedure):
    def steps(self) -> Steps:
        box, shift = self.current.workspace.planar_targets, 0.0
        needed = []
        while True:
            target = box.at(self.rng.random((1, 2)))
            _, landing = yield Throws(target, self.current.latents(target))
            if np.isfinite(landing).all():
                needed.append(shift + target[0, 0] - landing[0, 0])
                shift = float(np.mean(needed))
                offset = Field(box, np.full((2, 2), shift))
                self.current = replace(self.current, fields={"offset": offset})
