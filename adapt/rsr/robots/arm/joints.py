"""What an arm's joints were told and what they did, from which its delay is measured."""

import statistics
from collections import deque

import numpy as np

_MEMORY_S = 3.0
_STILL_RAD = 5e-4
_MOST_SAG_RAD = 0.04


class JointHistory:
    """Readings and commands of the last seconds. Joints are (J,) in radians.

    Attributes:
        now, time_s: the last reading, and its time.
        aim: where the joints will come to rest if nothing more is sent.
        delay_s: how late commands take effect; 0 if each target is reached a period later.
    """

    def __init__(self, count: int, period_s: float) -> None:
        self._period_s, length = period_s, 2 + round(_MEMORY_S / period_s)
        self._readings: deque[np.ndarray] = deque(maxlen=length)
        self._aims: deque[np.ndarray] = deque(maxlen=length)
        self.delay_s, self._delays = period_s, deque([period_s], maxlen=15)
        self.now = self.aim = self._sag = np.zeros(count)
        self.time_s = self._moved_s = self._aimed_s = -np.inf

    @property
    def still_s(self) -> float:
        """For how long the joints have neither moved nor been given a new target."""
        return self.time_s - max(self._moved_s, self._aimed_s)

    @property
    def at_rest(self) -> bool:
        """Whether the arm stands still, with no command on its way."""
        awaited_s = self._aimed_s + self.delay_s + self._period_s
        return bool(self._moved_s < self.time_s and awaited_s <= self.time_s)

    def read(self, joints: np.ndarray, time_s: float) -> None:
        """Take in a reading."""
        if self._readings and np.abs(joints - self.now).max() > _STILL_RAD:
            self._moved_s = time_s
            self._measure_delay(joints, time_s)
        self.now, self.time_s = np.array(joints, float), time_s
        self._readings.append(np.append(time_s, joints))
        sag = self._sag + self.aim - self.now
        if not self._aims:
            self.aim = self.now
        elif self.still_s > self.delay_s + 0.5 and np.abs(sag).max() < _MOST_SAG_RAD:
            self._sag, self.aim = sag, self.now  # a soft servo rests short of its target

    def at(self, time_s: float) -> np.ndarray:
        """The joints at an earlier time."""
        if time_s >= self.time_s:
            return self.now
        times, *columns = np.transpose(self._readings)
        return np.array([np.interp(time_s, times, column) for column in columns])

    def send(self, aim: np.ndarray) -> np.ndarray:
        """Note that the joints are to go to `aim`; gives the command that brings them there."""
        if not self._aims:
            self._aims.append(np.append(self.time_s - self._period_s, self.aim))
        if np.abs(aim - self.aim).max() > _STILL_RAD:
            self._aimed_s = self.time_s
        self._aims.append(np.append(self.time_s, aim))
        self.aim = aim
        return aim + self._sag

    def stop(self) -> None:
        """Note that the arm was told to stay where it is."""
        self._aims.clear()
        self.aim = self.now

    def _measure_delay(self, joints: np.ndarray, time_s: float) -> None:
        """The arm follows the line through its targets. When was it sent to where it is now?"""
        if len(self._aims) < 2:
            return
        aims = np.array(self._aims)
        starts, legs = aims[:-1], np.diff(aims, axis=0)
        lengths = (legs[:, 1:] ** 2).sum(1)
        shares = (((joints - starts[:, 1:]) * legs[:, 1:]).sum(1) / (lengths + 1e-12)).clip(0, 1)
        nearest = starts + shares[:, None] * legs
        off = np.linalg.norm(nearest[:, 1:] - joints, axis=1)
        if lengths[leg := off.argmin()] > (10 * _STILL_RAD) ** 2:
            self._delays.append(max(0.0, time_s - nearest[leg, 0] - self._period_s))
            self.delay_s = float(statistics.median(self._delays))
