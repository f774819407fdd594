"""All that the controller learns from its readings, and the faults in them that end a drive."""

from copy import replace

import numpy as np

from adapt.errors import check_choice
from adapt.rsr.camera import Camera, Frame
from adapt.rsr.controller.config import ControlConfig
from adapt.rsr.controller.levelling import levelled
from adapt.rsr.controller.search import Search
from adapt.rsr.perception import Perception, Roles, of_classes
from adapt.rsr.perception.finders import BaseFinder, Sight, Target
from adapt.rsr.perception.view import View
from adapt.rsr.robots import Reading
from adapt.rsr.robots.base import BaseDrive
from adapt.rsr.robots.drive import Halt
from adapt.rsr.robots.kinds import DRIVES
from adapt.rsr.scene import Ball, Scene
from adapt.rsr.segmenters import Segmenter
from adapt.rsr.task import Task

GEOMETRIC_CLASSES = ("background", "robot", "obstacle")
"""The classes of the masks of a drive that has no segmenter."""
_BUMPED_FRAMES, _LABELLED_EVERY = 3, 4
_WARY_RADII = 5


class Senses:
    """Takes in each reading, at the time of its frame's stamp.

    Args:
        known: the scene that training saw, for its workspace and the agent's size.
        segmenter, roles: what labels the views, and what its classes mean. A base with no class
            is found by `Search`, near `start` if that is given. An arm needs neither.
        check_pose: whether a pose that is far from level is refused.

    Attributes:
        radius_m: the agent's.
        search: set while a base is yet to be found by its motion.
        start: where the agent was first found; None until then, and nothing is mapped.
        view: that of the last frame, with its mask if one was made.
        mask: the last that was made, in ids of `classes`.
        frame_s: the last frame's stamp.
        bumped_frames: in how many frames on end the camera has seemed to have moved.
    """

    def __init__(
        self,
        task: Task,
        known: Scene,
        camera: Camera,
        target: Target,
        config: ControlConfig,
        segmenter: Segmenter | None = None,
        roles: Roles | None = None,
        start: np.ndarray | None = None,
        check_pose: bool = True,
    ) -> None:
        self._task, self._config, self.target, self._check_pose = task, config, target, check_pose
        roles = roles if segmenter and roles else Roles(None, None, [])
        self._segmenter, self._agent, self._obstacles = segmenter, roles.agent, roles.obstacles
        self.classes = tuple(segmenter.classes) if segmenter else GEOMETRIC_CLASSES
        if self._agent:
            check_choice("the segmenter's class for agent", self._agent, self.classes)
        self.perception = Perception(camera, task, known.grid, config.lowest_m)
        self._equip(known.agent)
        unknown = not (task.knows_position or self._agent)
        self.search = Search(self.radius_m, start) if unknown else None
        self.start: np.ndarray | None = None
        self.view: View | None = None
        self.mask = np.zeros((1, 1), np.uint8)
        self.now_s = self.frame_s = np.nan
        self._last: dict[str, float] = {}
        self.bumped_frames = self._frames = 0

    def since(self, event: str) -> float:
        """Seconds since the `agent` or the `target` was accounted for, the robot was `moving`,
        or something else made a `stir` near it."""
        return self.now_s - self._last[event]

    def excuse_target(self) -> None:
        """Do not count the time so far against finding the target."""
        self._last["target"] = self.now_s

    def update(self, reading: Reading) -> bool:
        """Says whether the reading had a new frame. Raises `Halt` if it is not safe to go on."""
        config, drive, frame = self._config, self.drive, reading.frame
        self.now_s = reading.time_s
        if not abs(age_s := self.now_s - frame.time_s) <= config.stale_s:
            raise Halt(f"the camera's frames are stale: the newest is {age_s:.2f} s old")
        if reading.state.shape != (len(drive.state_names),) or not np.isfinite(reading.state).all():
            raise Halt(f"the robot's state, {reading.state}, does not fit {self._task.name}")
        if not self._last:
            self._last = dict.fromkeys(("agent", "target", "moving"), self.now_s) | {
                "stir": -np.inf
            }
        drive.update(reading.state, self.now_s)
        if not drive.at_rest:
            self._last["moving"] = self.now_s
        # A frame that comes twice says nothing of where the robot has gone since.
        if fresh := not frame.time_s <= self.frame_s:
            self.frame_s = frame.time_s
            self.view = view = self._labelled(self.perception.view(frame, self._correct))
            self._seek(view, self.search) if self.search else self._perceive(view)
        self._check()
        return fresh

    def _check(self) -> None:
        config, target = self._config, self.target
        if self.bumped_frames >= _BUMPED_FRAMES:
            raise Halt("the camera has moved since the drive began: calibrate it again")
        if self.since("agent") > config.lost_s:
            if self.search:
                raise Halt(
                    "no one thing moves as the base is told to: say where it is, with start="
                )
            raise Halt(f"the agent is lost: the camera has not found it for {config.lost_s:g} s")
        if target.goal is None and self.since("target") > min(config.lost_s, config.gone_s):
            raise Halt(target.why_unknown)
        if target.sight is Sight.MISSING and self.since("target") > config.gone_s:
            raise Halt("the target is gone: its place is empty, and it is nowhere else in view")

    def _equip(self, like: Ball | None) -> None:
        task, seen_m = self._task, like.radius_m if like else 0
        # An outline may fall short of the rim, so one that is larger than stated is given more.
        radius_m = task.agent_radius_m + 1.2 * max(seen_m - task.agent_radius_m, 0)
        self.radius_m = radius_m
        self.drive = DRIVES[task.robot](task, self._config, radius_m)
        self._finder = None if task.knows_position else BaseFinder(like, radius_m, task.blind_m / 2)

    def _correct(self, frame: Frame, camera: Camera) -> Camera:
        if self.view is None:
            camera = levelled(camera, frame.depth, self._check_pose)
        return self.drive.observe(frame, camera)

    def _labelled(self, view: View) -> View:
        if self.view is None:
            self.mask = np.zeros(view.frame.depth.shape, np.uint8)
        # The segmenter is the dearest part of a step, and an arm seldom needs it.
        due = self._frames % _LABELLED_EVERY == 0
        self._frames += 1
        wanted = due or (self._finder and self._agent) or self.target.wants_labels(view)
        if not (self._segmenter and wanted):
            return view
        self.mask = self._segmenter(view.frame, view.camera)
        return replace(view, mask=self.mask)

    def _seek(self, view: View, search: Search) -> None:
        assert isinstance(self.drive, BaseDrive)
        self.perception.update(view, np.empty(0, np.intp))
        search.observe(view, self.perception, self.drive.travelled_m)
        self.excuse_target()
        if search.found and self.frame_s > self._last["moving"]:
            self._equip(search.found)
            self.perception.forget()  # the base is on this map, as an obstacle
            self.search, self._last["agent"] = None, self.now_s

    def _perceive(self, view: View) -> None:
        perception, drive, target = self.perception, self.drive, self.target
        backdrop, labelled = perception.backdrop, of_classes(self.mask, self.classes, [self._agent])
        if self._finder:
            labels = labelled if self._agent else None
            drive.locate(self._finder.find(view, backdrop, labels, drive.expected))
        if drive.confirmed:
            self._last["agent"] = self.now_s
            self.start = drive.position if self.start is None else self.start
        if self.start is None:
            self.excuse_target()
            return  # a robot that has not been found would be mapped as an obstacle
        if self._finder and drive.expected is not None:
            labelled |= self._finder.silhouette(view, drive.expected)
        backdrop.find_robot(view.frame.depth, drive.covers, labelled)
        marked = of_classes(self.mask, self.classes, self._obstacles) if self._obstacles else None
        perception.update(view, target.update(view, backdrop.own), marked)
        if not self._segmenter:
            self.mask = backdrop.body + np.uint8(2) * (backdrop.standing & ~backdrop.body)
            self.view = replace(view, mask=self.mask)
        self.bumped_frames = (self.bumped_frames + 1) * perception.camera_moved
        if target.sight not in (Sight.UNKNOWN, Sight.MISSING):
            self.excuse_target()
        if backdrop.entered.any():
            self.excuse_target()  # whoever is moving may be carrying it
            away = backdrop.points(backdrop.entered)[:, :2] - drive.predicted[:2]
            if np.linalg.norm(away, axis=-1).min() < _WARY_RADII * self.radius_m:
                self._last["stir"] = self.now_s
