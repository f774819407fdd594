"""Calibrate any kind of robot, and stop it whatever happens."""

from threadpoolctl import threadpool_limits

from adapt.rsr.calibration.arm import calibrate_arm
from adapt.rsr.calibration.base import calibrate_base
from adapt.rsr.calibration.result import Calibration
from adapt.rsr.calibration.stills import Stepper
from adapt.rsr.robots import Robot
from adapt.rsr.robots.kinds import DriveConfig
from adapt.rsr.task import Task

_KINDS = {"base": calibrate_base, "arm": calibrate_arm}


def calibrate(
    robot: Robot, task: Task, config: DriveConfig | None = None, support: str = "largest"
) -> Calibration:
    """Move `robot` about its place, and find its camera's pose. `robot.camera`'s own is not used.

    Args:
        task: gives the kind of robot, its control period and a base's radius.
        support: which plane the robot is on, as for `rsr scene`.

    Raises:
        Halt: if the robot cannot move safely, or if the motion that it can make leaves the pose
            in doubt. The robot has been stopped.
    """
    with threadpool_limits(1):
        try:
            robot.stop()
            stepper = Stepper(robot, task.period_s, support)
            return _KINDS[task.robot](stepper, task, config or DriveConfig())
        finally:
            robot.stop()
