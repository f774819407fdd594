"""Play and score one episode in the test world. Only this scorer sees the truth."""

from collections.abc import Callable
from copy import replace

import numpy as np

from adapt.rsr.controller import ControlConfig, Controller, Decision
from adapt.rsr.controller.pilots import PlannerPilot, straight
from adapt.rsr.deployment import Decider, deploy
from adapt.rsr.evaluation.course import length
from adapt.rsr.evaluation.scores import Outcome
from adapt.rsr.learning.policy import Policy
from adapt.rsr.robots import Reading
from adapt.rsr.robots.drive import Halt
from adapt.rsr.worlds.episode import Episode
from adapt.rsr.worlds.troubles import TROUBLES

_THINGS = {"background": "a wall", "obstacle": "an obstacle", "person": "a person"}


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
    must_claim: bool = True,
) -> Outcome:
    """Success is to arrive and say so, at rest within the tolerance, having touched nothing.

    Under a trouble that the robot `may_stop` for, a halt that touches nothing is a success too.

    Args:
        controller: a new one, such as `make_controller` gives.
        on_step: as for `deploy`.
        must_claim: False for a controller that cannot tell when it has arrived. It has only to be
            there at the end.
    """
    robot, truth = episode.begin()
    path, gaps, beliefs = [truth.position], [truth.clearance_m], []

    def watch(reading: Reading, decision: Decision) -> None:
        path.append(truth.position)
        gaps.append(truth.clearance_m)
        beliefs.append(decision.situation.goals[0] if decision.situation else None)
        if on_step:
            on_step(reading, decision)
        if truth.touched:
            raise _Contact

    claimed, halt = False, ""
    try:
        claimed = deploy(robot, controller, watch)
    except (Halt, _Contact) as reason:
        halt = str(reason)
    robot.settle()

    task, goal = episode.task, episode.goal_in(truth)
    error_m = float(np.linalg.norm(truth.position - (episode.goal if goal is None else goal)))
    there = goal is not None and error_m <= task.tolerance_m
    sudden = truth.warning_s < episode.config.reaction_s(task.period_s)
    # A halt from before the trouble struck was for some other reason.
    excused = robot.events_over and any(
        TROUBLES[name].may_stop and TROUBLES[name].reason in halt for name in episode.troubles
    )
    failure = ""
    if truth.touched:
        failure = f"touched {_THINGS.get(truth.touched, 'the ' + truth.touched)}"
        failure += f" at step {len(beliefs)}" + ", too soon after it appeared to stop" * int(sudden)
    elif not (there and (claimed or not must_claim)) and not (halt and excused):
        failure = f"was halted ({halt})" if halt else "ran out of time"
        failure = "claimed an arrival" if claimed else failure
        failure += " with the target gone" if goal is None else f" {error_m:.3f} m from the goal"
        if goal is not None and beliefs and beliefs[-1] is not None:
            misplaced_m = np.linalg.norm(beliefs[-1] - goal)
            failure += f", which perception had {misplaced_m:.3f} m out of place"
    return Outcome(
        episode.index,
        episode.blocked,
        collided=bool(truth.touched and not sudden),
        error_m=error_m,
        steps=len(beliefs),
        guided=isinstance(controller, Controller) and getattr(controller.pilot, "guided", False),
        failure=failure,
        troubles="+".join(episode.troubles),
        arrived=bool(claimed and there and not truth.touched),
        false_arrival=bool(claimed and not there),
        sudden_contact=bool(sudden),
        path_m=length(np.array([*path, truth.position])),
        clearance_m=0.0 if truth.touched else max(0.0, min(gaps)),
    )
