"""The scene as a drive's frames show it: lines 13 and 14 of Algorithm 1."""

import functools
import math
from collections.abc import Callable

import cv2
import numpy as np

from adapt.cameras.camera import measured
from adapt.errors import SimadaptError
from adapt.rsr.camera import Camera, Frame, resize_nearest
from adapt.rsr.perception.backdrop import Backdrop
from adapt.rsr.perception.camera_watch import CameraWatch
from adapt.rsr.perception.height_memory import HeightMemory
from adapt.rsr.perception.view import View
from adapt.rsr.scene import Grid
from adapt.rsr.task import Task

_WIDTH, _NARROW_WIDTH = 320, 240
_MOST_CELLS = 60_000
_SUNKEN_SHARE = 0.15


class Perception:
    """Turns the frames of one episode into views, and keeps the map of what is free.

    The map comes from depth alone. Labels can add an obstacle to it, and never take one away.

    Args:
        camera: the calibration.
        workspace: the map covers it, in cells that are fine enough for the task's margin.
        lowest_m: things lower than this count as the plane.

    Attributes:
        memory: the obstacles, and what has not been seen.
        camera_moved: whether the last frame seems to be taken from another pose than the first.
    """

    def __init__(
        self,
        camera: Camera,
        task: Task,
        workspace: Grid,
        lowest_m: float,
    ) -> None:
        self._task, self._lowest_m = task, lowest_m
        self._size = camera.height, camera.width
        finest_m = math.sqrt(np.ptp(workspace.bounds, axis=0).prod() / _MOST_CELLS)
        cell_m = min(task.cell_m, max(task.margin_m / 2, task.cell_m / 3, finest_m))
        x, y = workspace.bounds.T
        self.grid = Grid.covering(x, y, cell_m)
        self._calibration = _working_camera(camera, cell_m)
        self._camera: Camera | None = None
        self._watch: CameraWatch | None = None
        self.backdrop: Backdrop
        self.memory: HeightMemory
        self.camera_moved = self._afresh = False

    def forget(self) -> None:
        """Begin the map again at the next frame."""
        self._afresh = True

    def view(self, frame: Frame, correct: Callable[[Frame, Camera], Camera]) -> View:
        """Prepare a frame.

        Args:
            correct: gives the camera that it is given, or a better one, which starts a new map.
        """
        if frame.depth.shape != self._size:
            raise SimadaptError(
                f"the frame is {frame.depth.shape[1]} x {frame.depth.shape[0]}, and the "
                f"calibration is for {self._size[1]} x {self._size[0]}"
            )
        frame = _shrunk(frame, self._calibration.width, self._calibration.height)
        camera = correct(frame, self._camera or self._calibration)
        if camera is not self._camera or self._afresh:
            task, self._camera, self._afresh = self._task, camera, False
            self.backdrop = Backdrop(camera, frame.depth, self._lowest_m)
            sight = task.blind_m, task.obstacle_height_m[1], task.sight_levels
            self.memory = HeightMemory(self.grid, camera, *sight)
        return View(frame, camera, camera.back_project(frame.depth))

    def update(self, view: View, passable: np.ndarray, marked: np.ndarray | None = None) -> None:
        """Map a view, once `Backdrop.find_robot` has looked in it.

        Args:
            passable: the flat indices of pixels that are no obstacle, as the target's are not.
            marked: (H, W), pixels that are labelled as obstacles, and count even if they are flat.
        """
        backdrop, frame = self.backdrop, view.frame
        self._watch = self._watch or CameraWatch(frame, backdrop.own)
        backdrop.update(frame.depth)
        self.camera_moved = backdrop.sunken_share > _SUNKEN_SHARE or self._watch.has_moved(
            frame, backdrop.own
        )
        standing, bare = backdrop.standing.copy(), backdrop.bare.copy()
        if marked is not None and (flat := marked & bare & ~backdrop.own).any():
            # The rim of a label may lie on the plane beside the thing that is meant.
            flat = cv2.erode(flat.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
            standing, bare = standing | flat, bare & ~flat
        passable = passable[standing.take(passable)]
        standing.put(passable, False)
        bare.put(passable, True)
        points = backdrop.points(standing)
        points[:, 2] = np.maximum(points[:, 2], self._lowest_m)
        self.memory.update(backdrop.depth, points, bare, backdrop.dark)


@functools.lru_cache(maxsize=2)
def _working_camera(camera: Camera, cell_m: float) -> Camera:
    """A camera that is near enough to see two pixels in a cell is worked with at a smaller size."""
    across = camera.width / camera.matrix[0, 0] * abs(camera.position[2]) / cell_m
    width = _NARROW_WIDTH if 2 * across < _NARROW_WIDTH else _WIDTH
    if camera.width <= width:
        return camera
    return camera.resized(width, round(camera.height * width / camera.width))


def _shrunk(frame: Frame, width: int, height: int) -> Frame:
    """As `Frame.resized`, whose exact mean over areas is slow for all but whole ratios."""
    rgb = frame.rgb
    while rgb.shape[1] >= 2 * width:
        rgb = cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    depth = measured(resize_nearest(frame.depth, width, height))
    return Frame(cv2.resize(rgb, (width, height)), depth, frame.time_s)
