"""One control step: whether to go on at all, and if so with what move."""

from copy import replace
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from adapt.errors import SimadaptError
from adapt.rsr.camera import Camera
from adapt.rsr.controller.approach import Approach
from adapt.rsr.controller.config import ControlConfig
from adapt.rsr.controller.passage import Passage, Passages, sidestep
from adapt.rsr.controller.pilots import Pilot, PolicyPilot, guard, straight
from adapt.rsr.controller.senses import Senses
from adapt.rsr.perception import Roles
from adapt.rsr.perception.finders import LabelledTarget, Places, Sight, Target
from adapt.rsr.robots import Reading
from adapt.rsr.robots.base import BaseDrive
from adapt.rsr.robots.drive import Drive, Halt
from adapt.rsr.simulation import Situation

if TYPE_CHECKING:
    from adapt.rsr.learning.policy import Policy

_REACTION_S = 0.6
"""A robot that takes longer than this from a frame to its answer is slowed in proportion."""
_UNSEEN_S, _WARY_S = 0.9, 0.5


@dataclass(frozen=True, eq=False)
class Decision:
    """What a control step decided, and what it was based on.

    Attributes:
        command: for `Robot.send`, or None to stay still.
        mask: class ids, (H, W) uint8.
        situation: the map, the agent and the goal; None until both have been found.
        arrived: whether the robot is at rest at the goal, and the camera has confirmed it.
        waiting: why the robot is not on its way to the goal, if it is not.
    """

    command: np.ndarray | None
    mask: np.ndarray
    situation: Situation | None = None
    arrived: bool = False
    waiting: str = ""


class Controller:
    """Lines 13 to 15 of Algorithm 1, for one episode. It is given readings and nothing else.

    Args:
        policy: its scene gives the workspace, and its segmenter, if it has one, the labels.
        camera: the calibration, with its pose in the frame of that scene.
        roles: which of the segmenter's classes are the agent and the target.
        pilot: steers in place of the policy, on the same perception.
        goals: (N, dims) places to visit in turn, in place of the labelled target.
        start, check_pose: as for `Senses`.

    Attributes:
        task: the policy's, with a horizon for each goal.
    """

    def __init__(
        self,
        policy: Policy,
        camera: Camera,
        roles: Roles,
        config: ControlConfig | None = None,
        pilot: Pilot | None = None,
        *,
        goals: np.ndarray | None = None,
        start: np.ndarray | None = None,
        check_pose: bool = True,
    ) -> None:
        self._config = config = config or ControlConfig()
        task, segmenter, known = policy.task, policy.segmenter, policy.scene
        target: Target
        if goals is not None:
            target, task = Places(goals), replace(task, horizon=len(goals) * task.horizon)
        elif segmenter:
            target = LabelledTarget(tuple(segmenter.classes), roles, task, known)
        else:
            raise SimadaptError("this policy has no segmenter: give it one, or name a goal")
        self.task, self.pilot = task, pilot or PolicyPilot(policy, config.waypoints)
        self.senses = Senses(
            task, known, camera, target, config, segmenter, roles, start, check_pose
        )
        self._passages, self._approach = Passages(task), Approach(task, target)
        self._sidestep: np.ndarray | None = None
        self._waiting, self._waited_s, self._settling = "", 0.0, False

    @property
    def drive(self) -> Drive:
        """What tracks the robot, and turns moves into its commands."""
        return self.senses.drive

    def __call__(self, reading: Reading) -> Decision:
        """Raises `Halt` if it is not safe to go on."""
        senses = self.senses
        fresh = senses.update(reading)
        task, drive, goal = self.task, self.drive, senses.target.goal
        if senses.search and not senses.search.found and isinstance(drive, BaseDrive):
            return self._go(drive.creep(senses.search.room_m), None, "it is looking for the robot")
        # An arm may start where it hides the target, so it gets ready without one.
        if senses.start is None or (goal is None and not task.knows_position):
            return self._wait("the agent and the target have not both been found", None)
        if fresh and senses.view and drive.expected is not None:
            self._approach.observe(drive.expected, senses.view.camera.position, senses.radius_m)

        passage = self._passage(senses.start, drive.predicted if goal is None else goal)
        situation = (
            None if goal is None else Situation.single(passage.space, [drive.position], goal)
        )
        if reason := self._reason_to_stand():
            return self._wait(reason, situation)
        if not task.knows_position:  # an arm finds its own way in
            self._check_inside(passage)
        if (command := drive.prepare(passage.space)) is not None:
            senses.excuse_target()
            return self._go(command, situation, "it is getting ready")
        self._check_inside(passage)
        if goal is None:
            return self._wait(senses.target.why_unknown, None)
        if passage.aim is None and (place := self._out_of_its_own_way(passage)) is not None:
            command = drive.command(self._allowed(passage, place - drive.predicted), passage.space)
            return self._go(command, situation)
        if self._config.guard and (reason := self._obstruction(passage)):
            return self._wait(reason, situation)

        aim = goal if passage.aim is None else passage.aim
        destination = self._approach.destination(passage.space, drive.predicted, aim)
        if self._has_arrived(destination) and destination is aim and senses.target.reached():
            return Decision(None, senses.mask, situation, arrived=True)
        move = np.zeros(task.dims) if self._settling else self._move(passage, destination)
        return self._go(drive.command(move, passage.space), situation)

    def _passage(self, start: np.ndarray, goal: np.ndarray) -> Passage:
        task, senses, drive = self.task, self.senses, self.drive
        # The robot hides its own place, and whoever put a target down left room to stand there.
        trusted = [start, goal] if senses.target.radius_m else [start]
        senses.perception.memory.vouch_for(
            [np.append(place[:2], task.elevation(place)) for place in trusted],
            senses.radius_m + task.margin_m + 2 * task.cell_m,
        )
        memory, here = senses.perception.memory, (drive.position, drive.predicted)
        return self._passages.choose(memory, senses.radius_m, *here, goal)

    def _reason_to_stand(self) -> str:
        senses, drive, target = self.senses, self.drive, self.senses.target
        left_m = np.inf if target.goal is None else np.hypot(*(target.goal - drive.predicted)[:2])
        near = left_m < 1.5 * self._approach.near_m
        reasons = {
            "the camera seems to have moved": senses.bumped_frames > 0,
            "the camera does not see the robot": senses.since("agent") > _UNSEEN_S,
            "something is moving near the robot": senses.since("stir") < _WARY_S,
            "the target is not in its place": target.sight is Sight.MISSING,
            "something hides the target": target.sight is Sight.HIDDEN and near,
        }
        # What a base does with the commands on their way at a stop is not known, so it rests first.
        resting = "" if drive.at_rest else self._waiting
        return next((reason for reason, holds in reasons.items() if holds), resting)

    def _out_of_its_own_way(self, passage: Passage) -> np.ndarray | None:
        """Where to step aside to, if the only way may lie in what the robot has always hidden."""
        senses, here = self.senses, self.drive.predicted
        if not (self._config.guard and senses.view and senses.perception.backdrop.unrevealed):
            return None
        if self._sidestep is None:
            self._sidestep = sidestep(passage.space, here, senses.view.camera.position)
        if (place := self._sidestep) is None or np.linalg.norm(place - here) < self.task.arrival_m:
            return None
        return place if passage.space.allows(here, place) else None

    def _check_inside(self, passage: Passage) -> None:
        position = self.drive.position
        if np.linalg.norm(passage.space.clip(position) - position) > self.task.step_m:
            raise Halt(f"the agent is at {position.round(3)}, outside the task's workspace")

    def _obstruction(self, passage: Passage) -> str:
        space, position = passage.space, self.drive.position
        if passage.aim is None:
            return "the way is blocked, or the camera cannot see it"
        ahead_m = space.clearance_along(position, self.drive.predicted)
        if ahead_m < min(space.clearance(position), 0) - self.task.margin_m / 2:
            return "something is where the robot is about to be"
        return ""

    def _go(self, command: np.ndarray, situation: Situation | None, chore: str = "") -> Decision:
        self._waiting, self._waited_s = "", 0.0
        return Decision(command, self.senses.mask, situation, waiting=chore)

    def _wait(self, reason: str, situation: Situation | None) -> Decision:
        if self._waited_s > self._config.wait_s:
            raise Halt(f"{reason}, after a wait of {self._config.wait_s:g} s")
        self._waiting, self._settling = reason, False
        self._waited_s += self.task.period_s
        self.drive.stopped()
        self._approach.interrupt()
        return Decision(None, self.senses.mask, situation, waiting=reason)

    def _has_arrived(self, aim: np.ndarray) -> bool:
        """Whether a frame that was taken after the robot came to rest shows it there."""
        task, drive, senses = self.task, self.drive, self.senses
        loosely_m = max(1.2 * task.arrival_m, task.tolerance_m / 4)
        left_m = np.linalg.norm(aim - drive.predicted)
        self._settling = bool(left_m <= (loosely_m if self._settling else task.arrival_m))
        rested = drive.at_rest and senses.since("moving") >= senses.now_s - senses.frame_s
        return self._settling and rested and drive.confirmed and self._approach.checked

    def _move(self, passage: Passage, destination: np.ndarray) -> np.ndarray:
        if passage.narrow and isinstance(self.pilot, PolicyPilot):
            self.pilot.hand_over()
        return self._allowed(passage, self.pilot(passage.space, self.drive.predicted, destination))

    def _allowed(self, passage: Passage, move: np.ndarray) -> np.ndarray:
        """As much of `move` as is free, and is slow enough for how late the robot answers."""
        space, soon, task, senses = passage.space, self.drive.predicted, self.task, self.senses
        move = straight(space, soon, space.clip(soon + move))
        reaction_s = senses.now_s - senses.frame_s + task.period_s + self.drive.delay_s
        longest_m = task.step_m * min(
            1, max(_REACTION_S, 2 * task.period_s) / max(reaction_s, 1e-3)
        )
        move = move / max(1, float(np.linalg.norm(move)) / longest_m)
        return guard(space, soon, move) if self._config.guard else move
