"""Move a robot a little, let it come to rest, and look. Delays and stamps then do no harm."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from adapt.cameras.camera import measured
from adapt.errors import SimadaptError
from adapt.rsr.perception.denoising import despeckle
from adapt.rsr.perception.support import find_support
from adapt.rsr.robots import Reading, Robot
from adapt.rsr.robots.drive import Halt

_WIDTH = 400
_FRAMES = 4
_STILL = 5e-4  # of any number of the state, in metres or radians
_LONGEST_DELAY_S, _PATIENCE_S = 1.5, 6.0


@dataclass(frozen=True, eq=False)
class Still:
    """A robot at rest: its state, and the median depth (H, W) of several frames; NaN if none."""

    state: np.ndarray
    depth: np.ndarray


class Stepper:
    """Takes the first `Still` of `robot`, and one after each move.

    Attributes:
        camera: that of the stills, placed over the support plane with any x, y and heading.
        frame, first: the first frame at its full size, and the first still.
    """

    def __init__(self, robot: Robot, period_s: float, support: str) -> None:
        self._robot, self.period_s = robot, period_s
        self._reading = robot.read()
        self.optics, self.frame = robot.camera, self._reading.frame
        width, height = self.optics.width, self.optics.height
        if self.frame.depth.shape != (height, width):
            raise SimadaptError(
                f"the frame is {self.frame.depth.shape[1]} x {self.frame.depth.shape[0]}, and the "
                f"calibration is for {width} x {height}"
            )
        scale = min(1, _WIDTH / width)
        self.camera = self.optics.resized(round(width * scale), round(height * scale))
        self.first = self._rest(None, moved=True)
        self.camera = find_support(self.first.depth, self.camera, None, support).camera

    def move(self, commands: Iterable[np.ndarray], hold: np.ndarray) -> Still:
        """Send one of `commands` in each control step, and then `hold` until the robot rests."""
        before = self._read().state
        for command in commands:
            self._robot.send(command)
            self._read()
        return self._rest(hold, np.abs(self._reading.state - before).max() > _STILL)

    def _rest(self, hold: np.ndarray | None, moved: bool) -> Still:
        began_s = still_s = self._reading.time_s
        frames: dict[float, np.ndarray] = {}
        anchor = self._reading.state
        while len(frames) < _FRAMES:
            if hold is not None:
                self._robot.send(hold)
            reading = self._read()
            if np.abs(reading.state - anchor).max() > _STILL:
                frames, anchor, still_s, moved = {}, reading.state, reading.time_s, True
            elif moved and reading.frame.time_s > still_s:
                frame = reading.frame.resized(self.camera.width, self.camera.height)
                frames[frame.time_s] = measured(frame.depth)
            if not moved and reading.time_s - began_s > _LONGEST_DELAY_S:
                raise Halt("the robot does not move when it is told to")
            if reading.time_s - began_s > _PATIENCE_S:
                raise Halt("the robot does not come to rest, or the camera gives no new frames")
        self._robot.stop()
        ranked = np.sort(list(frames.values()), axis=0)  # NaN goes last
        count = np.isfinite(ranked).sum(0)
        middles = np.take_along_axis(ranked, np.stack([(count - 1) // 2, count // 2]), axis=0)
        return Still(np.array(reading.state, float), despeckle(middles.mean(0)))

    def _read(self) -> Reading:
        self._reading = reading = self._robot.read()
        if not np.isfinite(reading.state).all():
            raise Halt(f"the robot's state, {reading.state}, is not made of numbers")
        if not abs(age_s := reading.time_s - reading.frame.time_s) < _LONGEST_DELAY_S:
            raise Halt(f"the camera's frames are stale: the newest is {age_s:.2f} s old")
        return reading
