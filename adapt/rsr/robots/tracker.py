"""Where a base is, from the camera and odometry. Points and turns are complex numbers here."""

import cmath
import statistics

import numpy as np

from adapt.rsr.scene import Ball

_HEADING_FOUND_VARIANCE = 0.08


class BaseTracker:
    """Joins the camera's fixes with odometry, which carries the base while it is hidden.

    A round base shows no heading, and odometry has an origin of its own. With p the position and
    r the turn from odometry's frame to the camera's, a step d of odometry gives p' = p + r d.
    That is linear in (p, r), so a Kalman filter finds r from no prior at all, once the base has
    moved a few centimetres.
    """

    def __init__(self, radius_m: float, fix_noise_m: float) -> None:
        self._radius_m, self._fix_noise_m = radius_m, fix_noise_m
        self._mean, self._covariance = np.zeros(2, complex), np.diag([1e6, 1]).astype(complex)
        self._odometry: np.ndarray | None = None
        self._radii: list[float] = []
        self.heading = 0.0

    @property
    def found(self) -> bool:
        """Whether a fix has been accepted."""
        return bool(self._radii)

    @property
    def position(self) -> np.ndarray:
        """Meaningless until it is `found`."""
        return self._mean[:1].view(float)

    @property
    def doubt(self) -> float:
        """The variance of r: 1 at first, and near 0 once the base has moved."""
        return self._covariance[1, 1].real

    @property
    def knows_heading(self) -> bool:
        """Whether `heading`, in radians from the x axis, can be trusted yet."""
        # If wheels turn and the camera sees no motion, r shrinks to zero and has no direction.
        return self.doubt < _HEADING_FOUND_VARIANCE and abs(self._mean[1]) > 0.4

    @property
    def slipping(self) -> bool:
        """Whether the wheels have turned far enough to give a heading, and gave none."""
        return self.doubt < _HEADING_FOUND_VARIANCE / 10 and not self.knows_heading

    def update(self, odometry: np.ndarray, seen: Ball | None) -> bool:
        """Take in (x, y, heading) and the camera's view, and say whether that was accepted."""
        step = 0j if self._odometry is None else complex(*(odometry - self._odometry)[:2])
        motion = np.array([[1, step], [0, 1]])
        slip = np.diag([(0.1 * abs(step)) ** 2, 0.003 * abs(step)])
        self._mean = motion @ self._mean
        self._covariance = motion @ self._covariance @ motion.conj().T + slip
        accepted = seen is not None and self._correct(seen)
        if (scale := abs(self._mean[1])) > 1 or self.knows_heading:
            # A turn has length 1. One that came out otherwise is at least that far wrong.
            self._mean[1] /= scale
            self._covariance[1, 1] = max(self.doubt, min(1, (scale - 1) ** 2))
        self._odometry, self.heading = odometry.copy(), odometry[2] + cmath.phase(self._mean[1])
        return accepted

    def _correct(self, seen: Ball) -> bool:
        surprise = complex(*seen.center_m[:2]) - self._mean[0]
        variance = self._covariance[0, 0].real + self._fix_noise_m**2
        if seen.radius_m < self._radius_m / 2 or abs(surprise) > self._radius_m + 3 * variance**0.5:
            return False
        # A base that is partly hidden is off centre as well as small.
        self._radii.append(min(seen.radius_m, self._radius_m))
        variance += (2 * (self._radii[-1] - statistics.median(self._radii))) ** 2
        variance += 2 * float(np.var(self._radii[-10:]))
        if self.knows_heading:
            variance = max(variance, abs(surprise / 2) ** 2)
        gain = self._covariance[:, 0] / variance
        self._mean = self._mean + gain * surprise
        self._covariance = self._covariance - np.outer(gain, self._covariance[0])
        return True
