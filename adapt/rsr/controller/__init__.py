"""One control step, from a robot's reading to its command (lines 13 to 15 of Algorithm 1).

Others use `Controller`, its `ControlConfig` and the `Decision` that it gives. `pilots` holds the
ways of choosing a move. A step goes through `senses`, which reads the robot and the camera, then
`passage`, which says where it may go, and `approach`, which checks an arrival.
"""

from adapt.rsr.controller.config import ControlConfig
from adapt.rsr.controller.controller import Controller, Decision

__all__ = ["ControlConfig", "Controller", "Decision"]
