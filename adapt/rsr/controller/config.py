"""Settings of the controller."""

from dataclasses import dataclass

from adapt.errors import check_choice, check_range
from adapt.rsr.controller.pilots import WAYPOINTS
from adapt.rsr.robots.kinds import DriveConfig


@dataclass
class ControlConfig(DriveConfig):
    """How a policy is put on a robot.

    Attributes:
        waypoints: when a planner gives the policy waypoints: `never`, `stalled` or `always`.
        lowest_m: things lower than this, such as mats and cables, are driven over.
        stale_s: the robot is halted if the newest frame is older than this.
        lost_s: it is halted if the camera has not confirmed the agent for this long.
        gone_s: it is halted if the target's place has been seen empty for this long. That is
            also the longest search for one at the start.
        wait_s: it is halted if it has waited this long on end, as for a blocked way to clear.
    """

    waypoints: str = "stalled"
    lowest_m: float = 0.025
    stale_s: float = 1.0
    lost_s: float = 10.0
    gone_s: float = 4.0
    wait_s: float = 15.0

    def __post_init__(self) -> None:
        check_choice("control.waypoints", self.waypoints, WAYPOINTS)
        check_range("control.lowest_m", self.lowest_m, 1e-3, 1)
        check_range("control.stale_s", self.stale_s, 1e-3, 10)
        for key in ("lost_s", "gone_s", "wait_s"):
            check_range(f"control.{key}", getattr(self, key), 1e-3, 600)
