"""The camera's pose, from the support plane and the robot's own motion, with no board.

Others may use `calibrate`, the `Calibration` that it gives, and `overlay.draw_overlay`.

The plane gives the camera's height and tilt. The robot then moves a little at a time, and `stills`
are taken at each stop. A `base` is followed over the `floor` and matched with its `odometry`. An
`arm` is found by a `search` for its model.
"""

from adapt.rsr.calibration.procedure import calibrate
from adapt.rsr.calibration.result import Calibration

__all__ = ["Calibration", "calibrate"]
