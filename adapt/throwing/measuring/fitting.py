"""The flight that explains sightings, and how sure it is.

Gauss-Newton steps fit the flight under priors on its drag and spin. Nobody says what ball it is, so
priors from a dense ball to a table-tennis ball are averaged by their evidence. Each sensor's noise
is estimated along the motion, where blur and bad time stamps show, and across it.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from adapt.throwing.measuring import flight
from adapt.throwing.measuring.flight import Flights
from adapt.throwing.measuring.sightings import Ranges, Sightings, parabola

_DRAGS = (0.004, 0.015, 0.05, 0.13)  # per metre: from a steel ball to one for table tennis
_LIFTS = (0.05, 0.4, 1.5)  # of the drag
_FLAWS = (0.1, 0.5, 2.0)  # the jerk, as a share of how fast the drag changes
_DRIFT, _JERK = 0.06, 0.5  # m/s^2 and m/s^3, whatever the ball: a sensor's warp looks like these
_CLOCK_S = 0.05
_NUDGE = 1e-6
_TAILS = 5  # degrees of freedom of Student's noise


@dataclass(frozen=True)
class Anchor:
    """Something known of the flight at one time: `rows` @ (position, velocity) = `values` +- 1.

    Attributes:
        time_s: When, to within `doubt_s`.
    """

    time_s: float
    doubt_s: float
    rows: np.ndarray
    values: np.ndarray


@dataclass(frozen=True, eq=False)
class Fit:
    """A flight, and the uncertainty of all that was fitted.

    Attributes:
        time_s, mean: As in `Flights`. A shift of the clock and a bias of each sensor follow the
            flight's values, and then the shift in time of each anchor.
        covariance: Of `mean`.
        noises: For each sensor, (D,) along the motion and across it.
        strain: By how many standard deviations the flight is beyond even the widest prior.
    """

    time_s: float
    mean: np.ndarray
    covariance: np.ndarray
    noises: list[np.ndarray]
    strain: float

    def states(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positions and velocities, each (N, 3), at `times` (N,)."""
        positions, velocities = Flights(self.time_s, self.mean[None]).states(times)
        return positions[0], velocities[0]

    def state_with_covariance(self, time_s: float) -> tuple[np.ndarray, np.ndarray]:
        """The position and the velocity (6,), and their covariance (6, 6)."""
        states = np.dstack(_nudged(self.time_s, self.mean).states(np.array([time_s])))[:, 0]
        slopes = (states[1:] - states[0]) / _NUDGE
        return states[0], slopes.T @ self.covariance @ slopes

    def shift_s(self, index: int) -> float:
        """What to add to the times of a sensor; past the sensors, to the time of an anchor."""
        return float(self.mean[flight.SIZE + index + min(index, len(self.noises))])

    def surprises(self, seen: Sightings) -> np.ndarray:
        """(N,) how many standard deviations off the flight other sightings of sensor 0 are."""
        errors, slopes = _compared(seen, *_nudged(self.time_s, self.mean).states(seen.times))
        doubts = np.vecdot(slopes @ self.covariance, slopes) / self.noises[0] ** 2
        # Far from what was seen anything would fit, so doubt widens the gate only so much.
        return np.sqrt(((errors / self.noises[0]) ** 2 / (1 + doubts.clip(0, 8))).sum(1))


def fit_flight(
    seen: Sequence[Sightings], anchors: Sequence[Anchor] = (), start: Fit | None = None
) -> Fit:
    """The flight through `seen`, which are all of one ball in the air. `start` is a fit near it.

    The first sensor gives the clock. A depth camera shares it, and other cameras nearly do.
    """
    time_s = start.time_s if start else float(seen[0].times.mean())
    unsure = [
        doubt
        for index, one in enumerate(seen)
        for doubt in (_CLOCK_S * (index > 0 and not isinstance(one, Ranges)), one.bias)
    ] + [anchor.doubt_s for anchor in anchors]
    mean = np.zeros(flight.SIZE + len(unsure))
    if start:
        mean[: flight.SIZE] = start.mean[: flight.SIZE]
    else:
        mean[:6] = parabola([one for one in seen if not isinstance(one, Ranges)], time_s)
    noises = [np.full(one.values.shape[1], np.nan) for one in seen]
    covariance = np.zeros((len(mean), len(mean)))
    for step in range(12):
        errors, slopes = _linearised(seen, anchors, time_s, mean)
        # At first the errors are those of the guess, so the noise is found from a linear fit.
        move = np.zeros(len(mean))
        for _ in range(2 if step else 4):
            weights = [np.ones(error.shape) for error in errors]
            for k, one in enumerate(seen):
                left, explained = errors[k] - slopes[k] @ move, slopes[k] @ covariance
                noises[k], weights[k] = _noise(
                    left, np.vecdot(explained, slopes[k]), one, noises[k]
                )
            rows = np.vstack(
                [
                    (s * w[..., None]).reshape(-1, len(mean))
                    for s, w in zip(slopes, weights, strict=True)
                ]
            )
            left = np.concatenate([(e * w).ravel() for e, w in zip(errors, weights, strict=True)])
            move, covariance, strain = _averaged(rows, left, mean, np.array(unsure))
        mean = mean + move / max(1, np.abs(move[:3]).max(), abs(move[flight.DRAG]) / 0.15)
        if strain > 12 or np.abs(move[:6] / np.sqrt(covariance.diagonal()[:6])).max() < 0.2:
            break
    return Fit(time_s, mean, covariance, noises, strain)


def _nudged(time_s: float, mean: np.ndarray) -> Flights:
    return Flights(time_s, mean + _NUDGE * np.eye(len(mean) + 1, len(mean), -1))


def _compared(
    seen: Sightings, positions: np.ndarray, velocities: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The errors (N, D) of the first flight, along its motion and across, and slopes (N, D, P)."""
    predicted = seen.predict(positions)
    errors, slopes = seen.values - predicted[0], np.moveaxis(predicted[1:] - predicted[0], 0, -1)
    if errors.shape[1] == 1:
        return errors, slopes / _NUDGE
    motion = seen.predict(positions[0] + 1e-3 * velocities[0]) - predicted[0]
    axes = np.linalg.qr(motion[..., None], "complete").Q.mT
    return np.matvec(axes, errors), axes @ slopes / _NUDGE


def _linearised(
    seen: Sequence[Sightings], anchors: Sequence[Anchor], time_s: float, mean: np.ndarray
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """As `_compared`, for each sensor and then each anchor."""
    flights, extra = _nudged(time_s, mean), flight.SIZE
    clocks = [*range(extra, extra + 2 * len(seen), 2), *range(extra + 2 * len(seen), len(mean))]
    times = [one.times for one in seen] + [np.array([anchor.time_s]) for anchor in anchors]
    shifted = [some + mean[clock] for some, clock in zip(times, clocks, strict=True)]
    ends = np.cumsum([len(some) for some in times])[:-1]
    states = np.split(np.dstack(flights.states(np.concatenate(shifted))), ends, axis=1)
    errors, slopes = [], []
    sources: list[Sightings | Anchor] = [*seen, *anchors]
    for source, state, clock in zip(sources, states, clocks, strict=True):
        state[1 + clock, :, :3] += _NUDGE * state[0, :, 3:]
        if isinstance(source, Anchor):
            known = state @ source.rows.T
            error, slope = (
                source.values - known[0],
                np.moveaxis(known[1:] - known[0], 0, -1) / _NUDGE,
            )
        else:
            error, slope = _compared(source, state[..., :3], state[..., 3:])
            error, slope[..., clock + 1] = error - mean[clock + 1], 1
        errors.append(error)
        slopes.append(slope)
    return errors, slopes


def _noise(
    errors: np.ndarray, explained: np.ndarray, seen: Sightings, before: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The noise (D,) in `errors` (N, D), and their weights. `explained` is the fit's variance."""
    if np.isnan(before[0]):
        before = np.hypot(1.5 * np.median(np.abs(errors), axis=0), seen.PRECISION)
    trust = (_TAILS + 1) / (_TAILS + (errors / before) ** 2)
    spare = (1 - explained / before**2).clip(0.1).sum(0)
    noise = np.sqrt(((trust * errors**2).sum(0) + 2 * (2 * seen.PRECISION) ** 2) / (spare + 2))
    # Errors that last from one sighting to the next do not average out.
    tamed = errors * np.sqrt(trust) / noise
    lasting = ((tamed[1:] * tamed[:-1]).sum(0) / (len(errors) + 2)).clip(0, 0.9)
    return noise, np.sqrt(trust * (1 - lasting) / (1 + lasting)) / noise


def _averaged(
    rows: np.ndarray, errors: np.ndarray, mean: np.ndarray, unsure: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The step from `mean` to the posterior's mean, its covariance, and `Fit.strain`."""
    speed = np.linalg.norm(mean[flight.VELOCITY])
    drag, lift, flaw = np.array(list(itertools.product(_DRAGS, _LIFTS, _FLAWS))).T
    centres, spreads = np.zeros((2, len(drag), len(mean)))
    centres[:, :6], spreads[:, :6] = mean[:6], 10
    centres[:, flight.DRAG], spreads[:, flight.DRAG] = drag, drag / 2
    spreads[:, flight.SPIN] = (lift * drag * speed)[:, None]
    spreads[:, flight.DRIFT] = _DRIFT
    spreads[:, flight.JERK] = np.hypot(_JERK, flaw * drag * speed * 20)[:, None]
    spreads[:, flight.SIZE :] = unsure

    # In units of each prior's spreads, and from its centre.
    information, offsets = rows.T @ rows, centres - mean
    precisions = information * spreads[:, None] * spreads[..., None] + np.eye(len(mean))
    inverses = np.linalg.inv(precisions)
    deviations = np.matvec(inverses, spreads * (errors @ rows - offsets @ information))
    moves = offsets + spreads * deviations
    costs = ((errors - moves @ rows.T) ** 2).sum(1) + (deviations**2).sum(1)
    costs += np.linalg.slogdet(precisions)[1]
    shares = np.exp((costs.min() - costs) / 2)
    shares /= shares.sum()
    move = shares @ moves
    covariances = inverses * spreads[:, None] * spreads[..., None]
    covariances += (moves - move)[:, None] * (moves - move)[..., None]
    strain = np.linalg.norm(deviations[shares.argmax(), 6 : flight.SIZE])
    return move, np.tensordot(shares, covariances, 1), float(strain)
