"""Play and score one episode in the stand-in world. Only this scorer sees the truth."""

from collections.abc import Callable
from copy import replace

import numpy as np

from adapt.rsr.controller import ControlConfig, Controller, Decision
from adapt.rsr.controller.pilots import PlannerPilot, straight
from adapt.rsr.deployment import Decider, deploy
from adapt.rsr.evaluation.scores import Outcome
from adapt.rsr.learning.policy import Policy
from adapt.rsr.robots import Reading
from adapt.rsr.robots.drive import Halt
from adapt.rsr.worlds.episode import Episode


class _Contact(Exception):
    """Ends an episode whose failure is already certain."""


def make_controller(
    method: str, policy: Policy, episode: Episode, config: ControlConfig
) -> Controller:
    """`rsr`, or a reference that shares its perception and its drive: `planner` or `straight`."""
    pilot = {"rsr": None, "planner": PlannerPilot(), "straight": straight}[method]
    config = replace(config, guard=config.guard and method != "straight")
    return Controller(policy, episode.calibration, episode.roles, config, pilot)


def play(
    episode: Episode,
    controller: Decider,
    on_step: Callable[[Reading, Decision], object] | None = None,
) -> Outcome:
    """Success is coming to rest within the tolerance, having touched nothing on the way.

    Args:
        controller: a new one, such as `make_controller` gives.
        on_step: as for `deploy`.
    """
    robot, truth = episode.begin()
    beliefs: list[np.ndarray | None] = []

    def watch(reading: Reading, decision: Decision) -> None:
        beliefs.append(decision.situation.goals[0] if decision.situation else None)
        if on_step:
            on_step(reading, decision)
        if truth.touched:
            raise _Contact

    try:
        ending = "stopped" if deploy(robot, controller, watch) else "ran out of time"
    except (Halt, _Contact) as halt:
        ending = f"was halted ({halt})"
    robot.settle()

    error_m, failure = float(np.linalg.norm(truth.position - episode.goal)), ""
    if truth.touched:
        thing = {"background": "a wall", "obstacle": "an obstacle"}.get(truth.touched)
        failure = f"touched {thing or 'the ' + truth.touched} at step {len(beliefs)}"
    elif error_m > episode.task.tolerance_m:
        failure = f"{ending} {error_m:.3f} m from the goal"
        if beliefs and beliefs[-1] is not None:
            misplaced_m = np.linalg.norm(beliefs[-1] - episode.goal)
            failure += f", which perception had {misplaced_m:.3f} m out of place"
    guided = isinstance(controller, Controller) and getattr(controller.pilot, "guided", False)
    return Outcome(
        episode.index, episode.blocked, bool(truth.touched), error_m, len(beliefs), guided, failure
    )
