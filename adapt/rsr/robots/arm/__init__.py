"""Any arm that has a model file, driven with its tool pointing down.

`ArmConfig` names the arm, and `ArmDrive` is its `Drive`. The drive is made of `joints` (what was
commanded and what happened), `self_check` (the arm as the camera sees it, through `registration`),
`surroundings` (what the whole arm must clear) and `approach` (from any pose to the workspace).
"""

from adapt.rsr.robots.arm.config import ArmConfig
from adapt.rsr.robots.arm.drive import ArmDrive

__all__ = ["ArmConfig", "ArmDrive"]
