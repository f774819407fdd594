"""Where a base is, from the camera and odometry. A pose is (x, y, heading)."""

import cmath
import math
import statistics
from collections import deque

import numpy as np

from adapt.rsr.scene import Ball

_HEADING_FOUND_VARIANCE = 0.05
_LEAST_GRIP = 0.3
_KEPT_STATES = 200


def arc_between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The signed length and the turn of the arc from one pose to another."""
    turn = math.remainder(end[2] - start[2], math.tau)
    chord = complex(*(end - start)[:2]) * cmath.exp(-1j * (start[2] + turn / 2))
    return np.array([chord.real / np.sinc(turn / math.tau), turn])


class BaseTracker:
    """An extended Kalman filter that joins the camera's fixes with odometry.

    A round base shows no heading, and odometry has an origin of its own. With p the position and
    h the floor covered per metre of odometry, both complex, an arc of length d and turn a gives

        p' = p + d h exp(i b / 2),    h' = h exp(i b),    b = k a + c d.

    That is linear in h, so the heading is found from no prior at all, within a few centimetres.
    Wheels that slip show in the length of h, in the share k of a turn that is real, and in the
    veer c. The state is (p, h, k, c), and belongs to the time of the last frame. Odometry carries
    it on from there.

    Attributes:
        travelled_m: odometry's forward distance up to that frame, less its backward distance.
    """

    def __init__(self, radius_m: float, fix_noise_m: float) -> None:
        self._radius_m, self._fix_noise_m = radius_m, fix_noise_m
        self._mean = np.array([0, 0, 0, 0, 1.0, 0])
        self._covariance = np.diag([1e6, 1e6, 0.5, 0.5, 0.2**2, 0.2**2])
        self._arcs: deque[tuple[float, float, np.ndarray]] = deque(maxlen=_KEPT_STATES)
        self._radii: deque[float] = deque(maxlen=30)
        self._surprise = np.zeros(2)
        self._heading_found, self.travelled_m = False, 0.0

    @property
    def found(self) -> bool:
        """Whether a fix has been accepted."""
        return bool(self._radii)

    @property
    def at_stamp(self) -> np.ndarray:
        """The position when the last frame was taken. Meaningless until it is `found`."""
        return self._mean[:2]

    @property
    def knows_heading(self) -> bool:
        """Whether the heading of a `pose` can be trusted yet."""
        return self._heading_found

    @property
    def grip(self) -> np.ndarray:
        """The shares of odometry's distance and of its turn that the base really covers."""
        return np.array([math.hypot(*self._mean[2:4]), self._mean[4]])

    @property
    def slipping(self) -> bool:
        """Whether the wheels have turned far enough to tell, and the base has hardly moved."""
        return bool(self.grip[0] + 2 * self._heading_spread < _LEAST_GRIP)

    @property
    def drift(self) -> float:
        """How far astray the base may go for each metre that the camera has not checked."""
        lately = np.linalg.norm(self._surprise) / (10 * self._fix_noise_m)
        return float(self._heading_spread / max(self.grip[0], _LEAST_GRIP) + lately)

    def pose(self, coming: np.ndarray | tuple = ()) -> np.ndarray:
        """The pose now, or after the `coming` arcs, (K, 2), as odometry will count them."""
        mean = self._mean
        for arc in (*(arc for _, _, arc in self._arcs), *coming):
            mean = _moved(mean, *arc)
        return np.array([mean[0], mean[1], math.atan2(mean[3], mean[2])])

    def travel(self, start_s: float, end_s: float, arc: np.ndarray) -> None:
        """Take in what odometry counted between two times."""
        self._arcs.append((start_s, end_s, arc))

    def advance(self, stamp_s: float) -> None:
        """Carry the state on to the time of a frame."""
        while self._arcs and self._arcs[0][0] < stamp_s:
            start_s, end_s, arc = self._arcs.popleft()
            share = 1.0 if end_s <= stamp_s else (stamp_s - start_s) / (end_s - start_s)
            self._predict(*share * arc)
            if share < 1:
                self._arcs.appendleft((stamp_s, end_s, (1 - share) * arc))

    def correct(self, seen: Ball | None) -> bool:
        """Take in the base as that frame shows it, and say whether the fix was accepted."""
        if seen is None or seen.radius_m < self._radius_m / 2:
            return False
        surprise, prior = seen.center_m[:2] - self._mean[:2], self._covariance[:2, :2]
        if np.linalg.norm(surprise) > self._radius_m + 3 * np.trace(prior) ** 0.5:
            self._covariance[[0, 1], [0, 1]] += (self._radius_m / 10) ** 2  # it may have slid
            return False
        # A base that is partly hidden is off centre as well as small.
        radius_m = min(seen.radius_m, self._radius_m)
        short_m = max(statistics.median(self._radii) - radius_m, 0) if self._radii else 0
        if short_m > self._radius_m / 4:
            return False
        self._radii.append(radius_m)
        variance = self._fix_noise_m**2 / 2 + (2 * short_m) ** 2 + np.var(list(self._radii)[-6:])
        if self._heading_found:
            # One surprise is a poor mask. A run of them to one side is the wheels.
            lasting = max(float(surprise @ self._surprise), 0.0)
            if short_m < self._fix_noise_m and lasting > self._fix_noise_m**2:
                self._covariance += np.diag([lasting, lasting, *[min(20 * lasting, 0.1)] * 2, 0, 0])
            variance = max(variance, (surprise @ surprise - lasting) / 8)
            self._surprise += (surprise - self._surprise) / 2
        spread = self._covariance[:2, :2] + variance * np.eye(2)
        gain = np.linalg.solve(spread, self._covariance[:2]).T
        self._mean = self._mean + gain @ surprise
        self._covariance = self._covariance - gain @ spread @ gain.T
        self._mean[2:4] /= max(1, self.grip[0] / 1.1)
        self._mean[4:] = np.clip(self._mean[4:], (_LEAST_GRIP, -3), (1.3, 3))
        sure = self._heading_spread**2 < _HEADING_FOUND_VARIANCE * min(self.grip[0], 1) ** 2
        self._heading_found |= sure and self.grip[0] > _LEAST_GRIP
        return True

    @property
    def _heading_spread(self) -> float:
        return math.sqrt(max(self._covariance[2, 2], self._covariance[3, 3]))

    def _predict(self, distance: float, turn: float) -> None:
        self.travelled_m += distance
        before, self._mean = self._mean, _moved(self._mean, distance, turn)
        real = before[4] * turn + before[5] * distance
        half, whole = distance * cmath.exp(0.5j * real), cmath.exp(1j * real)
        # How p' and h' change with the real turn.
        by_turn = np.array([0.5j * half * complex(*before[2:4]), 1j * complex(*self._mean[2:4])])
        by_turn = by_turn.view(float)
        jacobian = np.eye(6)
        jacobian[:2, 2:4], jacobian[2:4, 2:4] = _as_matrix(half), _as_matrix(whole)
        jacobian[:4, 4:] = np.outer(by_turn, [turn, distance])
        far, round_ = abs(distance), abs(turn)
        slid = (0.05 * distance) ** 2 + (0.02 * self._radius_m * turn) ** 2
        noise = np.diag([slid, slid, 0.005 * far, 0.005 * far, 0.003 * round_, 0.02 * far])
        noise[:4, :4] += np.outer(by_turn, by_turn) * 0.003 * round_
        self._covariance = jacobian @ self._covariance @ jacobian.T + noise


def _moved(mean: np.ndarray, distance: float, turn: float) -> np.ndarray:
    x, y, along_x, along_y, share, veer = mean
    along, real = complex(along_x, along_y), share * turn + veer * distance
    chord = distance * (1 - real**2 / 24) * along * cmath.exp(0.5j * real)
    along *= cmath.exp(1j * real)
    return np.array([x + chord.real, y + chord.imag, along.real, along.imag, share, veer])


def _as_matrix(z: complex) -> np.ndarray:
    return np.array([[z.real, -z.imag], [z.imag, z.real]])
