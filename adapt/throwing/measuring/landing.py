"""Where a fitted flight comes down through a height, and how sure that is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from adapt.errors import SimadaptError
from adapt.throwing.measuring.arcs import Arc
from adapt.throwing.measuring.fitting import Anchor, Fit, fit_flight
from adapt.throwing.measuring.flight import DRAG, VELOCITY
from adapt.throwing.measuring.sightings import Pixels, Sightings

_UNSEEN_S = 0.3, 2.0  # how far a flight is followed before its first sighting, and after its last
_WARP_M = 0.001  # no sensor is truer than this, however smooth the path that it gives
_OFF_CENTRE = 0.06  # of the radius: light and shade shift the ball's centre in an image
_CAUTION = 1.3  # real flights stray from their fits by so much more than the noise explains
_RELEASE_M, _HEADING = np.array([0.03, 0.01, 0.03]), 0.03  # along, across and up; radians


class NoFlightError(SimadaptError):
    """The sightings hold no flight that comes down through the height."""


@dataclass(frozen=True)
class PlannedRelease:
    """Where the ball is meant to leave the arm (3,), and at what velocity (3,), in its base frame.

    It tells the ball from other flying things, and gives one camera the plane of the flight.
    """

    position: np.ndarray
    velocity: np.ndarray

    def suits(self, arc: Arc) -> bool:
        """Whether `arc` may be this throw, however badly it went."""
        planned, flown = self.velocity[:2], arc.fit.mean[VELOCITY][:2]
        return bool(planned @ flown > 0.7 * np.hypot(*planned) * np.hypot(*flown))

    def anchor(self, fit: Fit, first_s: float) -> Anchor:
        """That the flight passes the release, heading as planned. Its speed is left free."""
        axes, rows = self.axes, np.zeros((4, 6))
        rows[:3, :3] = axes / _RELEASE_M[:, None]
        rows[3, 3:] = axes[1] / (_HEADING * (self.velocity @ axes[0]))
        return Anchor(self.passed_s(fit, first_s), 0.2, rows, rows[:, :3] @ self.position)

    def passed_s(self, fit: Fit, first_s: float) -> float:
        """When a flight that was seen from `first_s` on came nearest to the release."""
        times = first_s + np.arange(-0.6, 0.3, 0.002)
        return times[np.linalg.norm(fit.states(times)[0] - self.position, axis=1).argmin()]

    @property
    def axes(self) -> np.ndarray:
        """(3, 3) whose rows point ahead, to the left and up."""
        x, y = self.velocity[:2] / np.hypot(*self.velocity[:2])
        return np.array([[x, y, 0], [-y, x, 0], [0, 0, 1]])


@dataclass(frozen=True, eq=False)
class Landing:
    """A measured landing, in the frame of the sightings.

    Attributes:
        point: (3,) where the ball's centre came down through the height, in metres.
        covariance: (2, 2) of its x and y. It leaves out the errors of calibration.
        time_s: When, on the first sensor's clock.
        fit: The whole flight.
        seen: By sensor, the sightings of the ball in this flight.
        arcs: What each camera or tracker made of it alone, with all else that it saw.
    """

    point: np.ndarray
    covariance: np.ndarray
    time_s: float
    fit: Fit
    seen: Sequence[Sightings]
    arcs: Sequence[Arc]

    @property
    def error_m(self) -> float:
        """The root of the expected squared distance from the true landing."""
        return float(np.sqrt(np.trace(self.covariance)))

    @property
    def unseen_s(self) -> float:
        """For how long before the landing no sensor saw the ball."""
        return max(0.0, self.time_s - float(max(seen.times[-1] for seen in self.seen)))

    def reading(self, plan: PlannedRelease) -> list[float]:
        """What the learning takes from this flight, as `adapt.throwing.readings` lays it out."""
        axes = plan.axes[:2, :2]
        errors = np.sqrt((axes @ self.covariance @ axes.T).diagonal()).tolist()
        if self._from_one_image:
            return errors  # its release would be that of the plan, which was its prior
        passed_s = plan.passed_s(self.fit, self.seen[0].times[0])
        state, covariance = self.fit.state_with_covariance(passed_s)
        variances = [*covariance.diagonal().reshape(2, 3).max(1), self.fit.covariance[DRAG, DRAG]]
        rest = np.r_[state, self.fit.mean[DRAG], _CAUTION * np.sqrt(variances)]
        return errors + rest.tolist()

    @property
    def _from_one_image(self) -> bool:
        return len(self.seen) == 1 and isinstance(self.seen[0], Pixels)

    def remarks(self) -> list[str]:
        """Sentences on what makes it unsure."""
        remarks, bounce_s = [], self.arcs[0].bounce_s
        if bounce_s is not None and self.time_s > bounce_s + 0.01:
            height = self.fit.states(np.array([bounce_s]))[0][0, 2]
            remarks.append(f"It bounced at z={height:.3f}; this is where it would have come down.")
        elif self.unseen_s > 0.1:
            remarks.append(f"The last {self.unseen_s:.2f} s of the flight were not seen.")
        if self._from_one_image and self.error_m > 0.015:
            cure = "Depth or a second camera" if bounce_s is None else "floor=, where it bounces,"
            remarks.append(f"One camera is unsure of distance. {cure} would settle that.")
        return remarks

    def __str__(self) -> str:
        place = "x={:.4f} y={:.4f} z={:g}".format(*self.point.round(4) + 0.0)
        return f"{place}, to within about {1000 * self.error_m:.1f} mm"


def land(
    arcs: Sequence[Arc],
    seen: Sequence[Sightings],
    z: float,
    anchors: Sequence[Anchor] = (),
    radius_m: float = 0.0,
) -> Landing:
    """The landing at the height `z` of the flight through `seen` and `anchors`.

    `radius_m` is that of a filmed ball, whose centre is found only to within a share of it.
    """
    fit = arcs[0].fit
    if len(seen) > 1 or anchors:
        fit = fit_flight(seen, anchors, None if len(arcs) > 1 else fit)
    first, last = min(one.times[0] for one in seen), max(one.times[-1] for one in seen)
    times = np.arange(first - _UNSEEN_S[0], last + _UNSEEN_S[1], 0.005)
    heights = fit.states(times)[0][:, 2]
    down = np.flatnonzero((heights[:-1] >= z) & (heights[1:] < z))
    if not len(down):
        within = heights[(times >= first - 0.005) & (times <= last + 0.005)]
        raise NoFlightError(
            f"the flight does not come down through z={z:g}: it was seen between the heights "
            f"{within.min():.3f} and {within.max():.3f} m"
        )
    k = down[0]
    time_s = times[k] + 0.005 * (heights[k] - z) / (heights[k] - heights[k + 1])
    state, covariance = fit.state_with_covariance(time_s)
    warp = np.hypot(_WARP_M, _OFF_CENTRE * radius_m)
    slides = np.column_stack([np.eye(2), -state[3:5] / state[5]])  # a higher ball flies on
    covariance = slides @ (covariance[:3, :3] * _CAUTION**2 + np.eye(3) * warp**2) @ slides.T
    return Landing(np.append(state[:2], z), covariance, float(time_s), fit, seen, arcs)
