"""The kinds of robot that `Task.robot` can name, each with its settings and its drive."""

from collections.abc import Callable
from dataclasses import dataclass, field

from adapt.rsr.robots.arm import ArmConfig, ArmDrive
from adapt.rsr.robots.base import BaseConfig, BaseDrive
from adapt.rsr.robots.drive import Drive
from adapt.rsr.task import Task


@dataclass
class DriveConfig:
    """The limits and lengths of each kind. Only those of the task's robot are used.

    Attributes:
        guard: whether a move into a known obstacle is bent to pass along it.
    """

    base: BaseConfig = field(default_factory=BaseConfig)
    arm: ArmConfig = field(default_factory=ArmConfig)
    guard: bool = True


DRIVES: dict[str, Callable[[Task, DriveConfig, float], Drive]] = {
    "base": lambda task, config, radius_m: BaseDrive(task, config.base, radius_m, config.guard),
    "arm": lambda task, config, radius_m: ArmDrive(task, config.arm, config.guard),
}
