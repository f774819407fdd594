"""Lines 12 to 17 of Algorithm 1: drive a robot until it arrives, and stop it whatever happens."""

from collections.abc import Callable
from typing import Protocol

from threadpoolctl import threadpool_limits

from adapt.rsr.controller import Decision
from adapt.rsr.robots import Reading, Robot
from adapt.rsr.task import Task

_MOST_HORIZONS = 10


class Decider(Protocol):
    """Decides each step of one episode, as `Controller` does."""

    task: Task

    def __call__(self, reading: Reading) -> Decision: ...


def deploy(
    robot: Robot,
    controller: Decider,
    on_step: Callable[[Reading, Decision], object] | None = None,
) -> bool:
    """Run one episode, and say whether the robot believes it arrived within the task's horizon.

    Steps spent waiting do not count, up to ten horizons in all. The robot is stopped before this
    returns, and before any exception or Ctrl-C leaves it.

    Args:
        controller: a new one for each episode.
        on_step: is shown each reading and its decision, once the command has been sent.

    Raises:
        Halt: if it was not safe to go on, or the target is gone.
    """
    # Threads gain little on networks this small, and stall for long when a core is busy.
    with threadpool_limits(1):
        try:
            steps_left = controller.task.horizon
            for _ in range(_MOST_HORIZONS * steps_left):
                reading = robot.read()
                decision = controller(reading)
                if decision.command is None:
                    robot.stop()
                else:
                    robot.send(decision.command)
                if on_step:
                    on_step(reading, decision)
                if decision.arrived:
                    return True
                if not (steps_left := steps_left - (not decision.waiting)):
                    break
            return False
        finally:
            robot.stop()
