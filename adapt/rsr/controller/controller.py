"""One control step: frame, mask, synthetic image, action, command."""

from copy import replace
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from adapt.errors import SimadaptError, check_choice, check_range
from adapt.rsr.camera import Camera
from adapt.rsr.controller.pilots import WAYPOINTS, Pilot, PolicyPilot, guard, straight
from adapt.rsr.perception import Perception, Roles
from adapt.rsr.planning import FreeSpace, ball_radius
from adapt.rsr.robots import Reading
from adapt.rsr.robots.drive import Halt
from adapt.rsr.robots.kinds import DRIVES, DriveConfig
from adapt.rsr.simulation import Situation

if TYPE_CHECKING:
    from adapt.rsr.learning.policy import Policy


@dataclass
class ControlConfig(DriveConfig):
    """How a policy is put on a robot.

    Attributes:
        waypoints: when a planner gives the policy waypoints: `never`, `stalled` or `always`.
        guard: whether a move into a known obstacle is bent to pass along it.
        stale_s: the robot is halted if the newest frame is older than this.
        lost_s: it is halted if the camera has not confirmed the agent for this long, or has
            found no target in this time from the start.
    """

    waypoints: str = "stalled"
    guard: bool = True
    stale_s: float = 0.5
    lost_s: float = 1.5

    def __post_init__(self) -> None:
        check_choice("control.waypoints", self.waypoints, WAYPOINTS)
        check_range("control.stale_s", self.stale_s, 1e-3, 10)
        check_range("control.lost_s", self.lost_s, 1e-3, 60)


@dataclass(frozen=True, eq=False)
class Decision:
    """What a control step decided, and what it was based on.

    Attributes:
        command: for `Robot.send`, or None to stay still.
        mask: class ids, (H, W) uint8.
        situation: the map, the agent and the goal; None until both have been found.
        arrived: whether the robot believes that it is at the goal.
    """

    command: np.ndarray | None
    mask: np.ndarray
    situation: Situation | None = None
    arrived: bool = False


class Controller:
    """Lines 13 to 15 of Algorithm 1, for one episode. It is given readings and nothing else.

    Args:
        policy: with a segmenter. Its scene gives the workspace.
        camera: the calibration, with its pose in the frame of that scene.
        roles: which of the segmenter's classes are the agent, the target and obstacles.
        pilot: steers in place of the policy, on the same perception.
    """

    def __init__(
        self,
        policy: Policy,
        camera: Camera,
        roles: Roles,
        config: ControlConfig | None = None,
        pilot: Pilot | None = None,
    ) -> None:
        if policy.segmenter is None:
            raise SimadaptError("this policy has no segmenter: train it with segmenter=DIR")
        task, self._config = policy.task, config or ControlConfig()
        known = policy.scene.resampled(task.cell_m)
        self.task, self._grid = task, known.grid
        self.pilot = pilot or PolicyPilot(policy, self._config.waypoints)
        self._perceiver = partial(Perception, policy.segmenter, roles=roles, task=task, known=known)
        self._camera, self._perception = camera, self._perceiver(camera=camera)
        self._radius_m = ball_radius(policy.scene, task) + task.margin_m
        self.drive = DRIVES[task.robot](task, self._config)
        self._started_s = self._confirmed_s = self._frame_s = np.nan
        self._found = self._moving = False

    def __call__(self, reading: Reading) -> Decision:
        """Raises `Halt` if it is not safe to go on."""
        self._perceive(reading)
        task, perception, drive = self.task, self._perception, self.drive
        position, target = drive.position, perception.target
        if target is None or not self._found:
            return Decision(None, perception.mask)

        goal = task.goal(target)
        # The robot hides its own place, and whoever chose the goal left room to stand there.
        for point in [goal] if self._moving else [goal, position]:
            perception.memory.vouch_for(
                point, self._radius_m + 2 * task.cell_m, task.elevation(point)
            )
        space = FreeSpace(task, self._grid, perception.memory.blocked, self._radius_m)
        if task.knows_position and (command := drive.prepare(space)) is not None:
            return Decision(command, perception.mask)
        if np.linalg.norm(space.clip(position) - position) > task.step_m:
            raise Halt(f"the agent is at {position.round(3)}, outside the task's workspace")
        self._moving, soon = True, drive.predicted
        left_m, soon_left_m = np.linalg.norm([goal - position, goal - soon], axis=-1)
        move = np.zeros(task.dims)
        if soon_left_m > task.arrival_m:
            move = straight(space, soon, space.clip(soon + self.pilot(space, soon, goal)))
            move = guard(space, soon, move) if self._config.guard else move
        decision = Decision(None, perception.mask, Situation.single(space, [position], goal))
        if soon_left_m <= task.arrival_m and left_m <= 1.5 * task.arrival_m:
            return replace(decision, arrived=True)
        return replace(decision, command=drive.command(move, space))

    def _perceive(self, reading: Reading) -> None:
        config, now_s, frame = self._config, reading.time_s, reading.frame
        if not abs(age_s := now_s - frame.time_s) <= config.stale_s:
            raise Halt(f"the camera's frames are stale: the newest is {age_s:.2f} s old")
        size = len(self.drive.state_names)
        if reading.state.shape != (size,) or not np.isfinite(reading.state).all():
            raise Halt(f"the robot's state, {reading.state}, does not fit {self.task.name}")
        if np.isnan(self._started_s):
            self._started_s = self._confirmed_s = now_s
        # A frame that comes twice says nothing of where the robot has gone since.
        fresh, self._frame_s = frame.time_s != self._frame_s, frame.time_s
        drive: Any = self.drive
        if self.task.knows_position:
            drive.update(reading.state, now_s)
            if fresh:
                if (camera := drive.observe(frame, self._camera)) is not self._camera:
                    self._camera, self._perception = camera, self._perceiver(camera=camera)
                self._perception.update(frame, drive.expected, lambda _, at: drive.covers(at))
            confirmed = fresh and drive.confirmed
        else:
            if fresh:
                expected = drive.expected(reading.state)
                self._perception.update(frame, expected, partial(drive.covers, reading.state))
            confirmed = drive.update(reading.state, self._perception.agent if fresh else None)
        if confirmed:
            self._confirmed_s, self._found = now_s, True
        if now_s - self._confirmed_s > config.lost_s:
            raise Halt(f"the agent is lost: the camera has not found it for {config.lost_s:g} s")
        if self._perception.target is None and now_s - self._started_s > config.lost_s:
            raise Halt("the target is not in the camera's view")
