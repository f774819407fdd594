"""Lines 12 to 17 of Algorithm 1: drive a robot until it arrives, and stop it whatever happens."""

from collections.abc import Callable
from typing import Protocol

from threadpoolctl import threadpool_limits

from adapt.rsr.controller import Decision
from adapt.rsr.robots import Reading, Robot
from adapt.rsr.task import Task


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

    The robot is stopped before this returns, and before any exception or Ctrl-C leaves it.

    Args:
        controller: a new one for each episode.
        on_step: is shown each reading and its decision, once the command has been sent.

    Raises:
        Halt: if frames went stale, the agent was lost, or the robot could not safely move.
    """
    # Threads gain little on networks this small, and stall for long when a core is busy.
    with threadpool_limits(1):
        try:
            for _ in range(controller.task.horizon):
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
            return False
        finally:
            robot.stop()
