"""Throw, measure and tell, until the budget is spent or more throws would not help.

  dir=DIR
  driver=ros2        or driver=own driver._target_=my.Driver
  confirm=each       ask before each motion; `first` asks once, and `never` not at all
  stop_early=true  move_speed_rad_s=0.5
  driver.controller= driver.joint_states= driver.prefix=    the arm
  driver.open.name= driver.open.fields= driver.close.fields=    a gripper's topic, service or action
  driver.load.name= or driver.loaded=     what loads the ball, or says that it is there
  driver.camera.pose= or driver.track= or driver.landing=   what measures; with none, you are asked

An abort, a lost link, Ctrl-C and a kill all stop the arm. The folder keeps every measured throw,
and running the command again goes on from there.

Example: simadapt tune run dir=my_robot driver=ros2 driver.track=/ball/pose
"""

import contextlib
import inspect
import signal
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from hydra.core.config_store import ConfigStore
from omegaconf import MISSING

from adapt.cli.configs import plug_in
from adapt.cli.own_code import OwnCode
from adapt.errors import SimadaptError
from adapt.throwing.driving import session
from adapt.throwing.driving.ros2 import Ros2Driver
from adapt.throwing.driving.ros2_config import Ros2Config
from adapt.throwing.tuning.folder import Tuner
from adapt.throwing.tuning.status import tuning_status

ConfigStore.instance().store(group="driver", name="ros2", node=Ros2Config, replace=True)
ConfigStore.instance().store(group="driver", name="own", node={"_target_": MISSING}, replace=True)
_METHODS = ("positions", "move", "load", "throw", "stop")


@dataclass
class Config(session.SessionConfig, OwnCode):
    dir: str = MISSING
    driver: Any = MISSING

    def __post_init__(self) -> None:
        super().__post_init__()
        is_ros = isinstance(self.driver, Ros2Config)
        if is_ros and self.confirm == "never" and not self.driver.is_unattended:
            raise SimadaptError(
                "confirm=never needs driver.load.name= or driver.loaded= to get the ball, and "
                "driver.camera.pose=, driver.track= or driver.landing= to measure it"
            )


def run(config: Config) -> None:
    tuner = Tuner(config.dir, config.plugged_methods())
    connect: Callable[..., Any]
    if isinstance(config.driver, Ros2Config):
        connect = cast("Callable[..., Any]", partial(Ros2Driver, config.driver))
    else:
        connect = plug_in("driver", config.driver)
    arm = inspect.signature(connect).parameters.get("arm")
    with contextlib.ExitStack() as stack:
        # Each becomes an exception, so that the arm is stopped before the process ends.
        for number in session.STOP_SIGNALS:
            stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        wants_arm = arm and arm.default is arm.empty
        driver: Any = connect(arm=session.arm_of(tuner)) if wants_arm else connect()
        if isinstance(driver, contextlib.AbstractContextManager):
            stack.enter_context(driver)
        if lacking := [name for name in _METHODS if not hasattr(driver, name)]:
            raise SimadaptError(f"the driver has no method {', '.join(lacking)}")
        reason = session.run(tuner, driver, config, partial(print, flush=True))
    print(reason, tuning_status(tuner), sep="\n")
