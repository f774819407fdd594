"""Find a throw's first flight among sightings of held, bouncing and other things.

Stretches of each chain are tried, from long to short, for one that only a free ball could follow.
That then grows for as long as sightings keep to it. The throw is the earliest of the great arcs,
or the one that bounced into it.
"""

import heapq
import itertools
from collections.abc import Callable
from copy import replace
from dataclasses import dataclass

import numpy as np

from adapt.throwing.ballistics import GRAVITY
from adapt.throwing.measuring.fitting import Fit, fit_flight
from adapt.throwing.measuring.flight import DOWN, VELOCITY
from adapt.throwing.measuring.linking import Chain, link
from adapt.throwing.measuring.sightings import Pixels, Sightings, parabola

_FEWEST, _SHORTEST_S, _LONGEST_S = 5, 0.05, 3.0
_GREAT = 0.35  # of the greatest arc's worth
_MOST_FITS = 40
_GATE = 4.5  # standard deviations
_STRAIN = 5.0
_FASTEST = 35.0  # m/s
_MOST_AIR = 0.45  # per metre: the drag and lift of a table-tennis ball with a heavy spin
_BOUNCE = 0.8  # m/s: the least jump of the upward velocity


@dataclass(frozen=True, eq=False)
class Arc:
    """One free flight.

    Attributes:
        everything: All that the sensor saw, on a clock that makes up for lost frames.
        rows: Those that are the ball in this flight.
        fit: The flight through them.
        bounce_s: When it ended in a bounce, if that was seen.
    """

    everything: Sightings
    rows: np.ndarray
    fit: Fit
    bounce_s: float | None = None

    @property
    def seen(self) -> Sightings:
        """The ball in this flight."""
        return self.everything[self.rows]


def first_flight(seen: Sightings, suits: Callable[[Arc], bool] = lambda arc: True) -> Arc | None:
    """The first flight of the ball, if there is one that `suits`."""
    chains = link(seen)
    arcs = _arcs(seen, chains, suits)
    if not arcs:
        return None
    greatest = max(arcs, key=lambda arc: _worth(arc.seen))
    great = [
        arc
        for arc in arcs
        if _worth(arc.seen) >= _GREAT * _worth(greatest.seen)
        and _alike(arc.seen, greatest.seen)
        # The parts of an arm may have the ball's colour, but they waver.
        and arc.fit.noises[0][-1] < 4 * greatest.fit.noises[0][-1]
    ]
    arc = min(great, key=lambda arc: arc.rows[0])
    while before := _bounce(arc, chains, -1):
        earlier = _grown(Arc(arc.everything, before[1], fit_flight([arc.everything[before[1]]])))
        if earlier.rows[0] >= arc.rows[0] or not _is_free(earlier, brief=True):
            break
        arc = earlier
    for other in sorted(arcs, key=lambda arc: arc.rows[0]):
        arc = _joined(arc, other)
    # The sensor's own clock holds at the first sighting, whatever slipped before it.
    slipped = arc.everything.times[arc.rows[0]] - seen.times[arc.rows[0]]
    everything = replace(arc.everything, times=arc.everything.times - slipped)
    arc = Arc(everything, arc.rows, replace(arc.fit, time_s=arc.fit.time_s - slipped))
    after = _bounce(arc, chains, 1)
    if not after:
        return arc
    rows = arc.rows[arc.seen.times < after[0]]
    return Arc(arc.everything, rows, fit_flight([arc.everything[rows]], start=arc.fit), after[0])


def _arcs(seen: Sightings, chains: list[Chain], suits: Callable[[Arc], bool]) -> list[Arc]:
    queue: list[tuple[float, int, Sightings, np.ndarray]] = []
    order, taken, arcs = itertools.count(), np.zeros(len(seen), bool), list[Arc]()

    def offer(everything: Sightings, rows: np.ndarray) -> None:
        if len(rows) < _FEWEST or np.ptp((some := everything[rows]).times) < _SHORTEST_S:
            return
        if np.ptp(some.values, axis=0).max() > 60 * some.PRECISION:
            heapq.heappush(queue, (-_worth(some), next(order), everything, rows))

    for chain in chains:
        offer(
            replace(seen, times=chain.clock(seen.times)) if chain.slips else seen,
            np.array(chain.rows),
        )
    fits, best = 0, 0.0
    while queue and fits < _MOST_FITS and -queue[0][0] > 0.7 * _GREAT * best:
        _, _, everything, rows = heapq.heappop(queue)
        if not taken[rows].any() and _is_smooth_fall(everything[rows]):
            fits += 1
            # Its ends may be of a hand or a bounce, and come back if they are not.
            spare = max(len(rows) - 8, 0)
            core = rows[spare // 4 : len(rows) - spare // 8]
            arc = Arc(everything, core, fit_flight([everything[core]]))
            if _is_free(arc, brief=True) and _is_free(arc := _grown(arc)):
                taken[arc.rows] = True
                if suits(arc):
                    arcs.append(arc)
                    best = max(best, _worth(arc.seen))
        if len(used := np.flatnonzero(taken[rows])):
            parts = [rows[: used[0]], rows[used[-1] + 1 :]]
        elif np.ptp(everything.times[rows]) > _LONGEST_S:
            parts = np.array_split(rows, 2)
        else:
            parts = [rows[: len(rows) * 3 // 5], rows[-(len(rows) * 3 // 5) :]]
        for part in parts:
            offer(everything, part)
    return arcs


def _worth(seen: Sightings) -> float:
    """How much of a throw it would be. A shadow or a reflection is fainter than the ball."""
    size = np.sqrt(np.linalg.norm(np.ptp(seen.values, axis=0)) * np.ptp(seen.times))
    return float(size * np.sqrt(np.median(seen.contrasts)) if isinstance(seen, Pixels) else size)


def _alike(first: Sightings, second: Sightings) -> bool:
    return bool(first.look_like(second).mean() > 0.5)


def _roughness(seen: Sightings) -> float:
    """The noise, from how far each sighting is from a cubic through its four neighbours."""
    if len(seen) < 6:
        return 2 * seen.PRECISION
    times = np.lib.stride_tricks.sliding_window_view(seen.times, 5)
    weights = 1 / (times[..., None] - times[:, None] + np.eye(5)).prod(2)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    off = np.matvec(np.lib.stride_tricks.sliding_window_view(seen.values, 5, axis=0), weights)
    return float(np.hypot(1.5 * np.median(np.abs(off), axis=0).max(), seen.PRECISION))


def _is_smooth_fall(seen: Sightings) -> bool:
    """A quick test that most stretches fail, which spares them a fit."""
    since = seen.times - seen.times.mean()
    if np.ptp(since) > _LONGEST_S:
        return False
    state, t = parabola([seen], seen.times.mean()), since[:, None]
    positions, noise = state[:3] + t * state[3:] + t**2 * DOWN / 2, _roughness(seen)
    if np.linalg.norm(state[3:]) > _FASTEST or not seen.in_reach(positions):
        return False
    # How far the air may bend the path, as a share of how far gravity does.
    air = (1.5 + _MOST_AIR * state[3:] @ state[3:]) / GRAVITY
    bend = _bend(seen.times, seen.values - seen.predict(positions))
    doubt = 8 * noise / np.sqrt(len(seen))
    if bend > air * _sag(seen, positions) + doubt:
        return False
    powers = np.vander(since, 3 + min(len(seen) // 6, 3))
    off = seen.values - powers @ np.linalg.lstsq(powers, seen.values)[0]
    return bool(1.5 * np.median(np.abs(off), axis=0).max() < 3 * noise)


def _is_free(arc: Arc, brief: bool = False) -> bool:
    """Whether it is a ball in the air. Unless it may be `brief`, its fall must show."""
    seen, fit = arc.seen, arc.fit
    positions, noise = fit.states(seen.times)[0], fit.noises[0]
    return bool(
        fit.strain < _STRAIN
        and np.linalg.norm(fit.mean[VELOCITY]) < _FASTEST
        and seen.in_reach(positions)
        and max(noise[0] / 2, *noise[1:]) < 3 * _roughness(seen) + 2 * seen.PRECISION
        and (brief or _sag(seen, positions) * np.sqrt(len(seen)) > 6 * noise[-1])
    )


def _sag(seen: Sightings, positions: np.ndarray) -> float:
    """How far gravity bends a path through `positions` from its chord, in the sensor's unit."""
    fallen = seen.predict(positions + DOWN * np.ptp(seen.times) ** 2 / 8) - seen.predict(positions)
    return float(np.linalg.norm(fallen, axis=1).mean())


def _bend(times: np.ndarray, values: np.ndarray) -> float:
    """How far a parabola through `values` (N, D) bends from its chord."""
    powers = np.vander(2 * (times - times.mean()) / np.ptp(times), 3)
    return float(np.linalg.norm(np.linalg.lstsq(powers, values)[0][0]))


def _grown(arc: Arc) -> Arc:
    """With all sightings that keep to the flight, and no others."""
    everything = arc.everything
    for _ in range(25):
        times = everything.times[arc.rows]
        reach = max(0.4 * np.ptp(times), 3.5 * np.diff(times).min())
        near = np.arange(*np.searchsorted(everything.times, [times[0] - reach, times[-1] + reach]))
        surprises = arc.fit.surprises(others := everything[near])
        surprises[~others.look_like(arc.seen)] = np.inf
        near = near[np.lexsort([surprises, everything.times[near]])]
        near = near[surprises[near - near.min()] < _GATE]
        rows = near[np.unique(everything.times[near], return_index=True)[1]]
        if len(rows) < 4 or np.array_equal(rows, arc.rows):
            break
        settled = np.array_equal(rows[[0, -1]], arc.rows[[0, -1]])
        arc = Arc(everything, rows, fit_flight([everything[rows]], start=arc.fit))
        if settled or np.ptp(times) > _LONGEST_S:
            break
    return arc


def _joined(arc: Arc, later: Arc) -> Arc:
    """Both as one, if the ball was only hidden between them."""
    gap = arc.everything.times[later.rows[0]] - arc.everything.times[arc.rows[-1]]
    if not 0 < gap < 1:
        return arc
    ahead = arc.seen.predict(arc.fit.states(later.seen.times)[0]) - later.seen.values
    if np.linalg.norm(ahead, axis=1).mean() > np.linalg.norm(np.ptp(later.seen.values, axis=0)) / 3:
        return arc
    rows = np.concatenate([arc.rows, later.rows])
    both = Arc(arc.everything, rows, fit_flight([arc.everything[rows]], start=arc.fit))
    as_good = both.fit.noises[0] < 1.6 * np.maximum(arc.fit.noises[0], later.fit.noises[0])
    kept = both.fit.surprises(both.seen) < _GATE
    shares = [part.mean() for part in np.split(kept, [len(arc.rows)])]
    return _grown(both) if as_good.all() and min(shares) > 0.8 and _is_free(both) else arc


def _bounce(arc: Arc, chains: list[Chain], side: int) -> tuple[float, np.ndarray] | None:
    """The time of a bounce at the arc's end, or for a `side` of -1 its start, and rows beyond it.

    In a bounce the velocity jumps upwards. In a release it does not jump.
    """
    everything, times = arc.everything, arc.seen.times
    edge, period = times[-1 if side > 0 else 0], float(np.median(np.diff(times)))
    beyond = side * (everything.times - edge)
    for chain in chains:
        rows = np.array(chain.rows)
        rows = rows[(beyond[rows] > 0) & (beyond[rows] < max(0.1, 8.5 * period))]
        if len(rows) < (3 if side > 0 else 4) or beyond[rows].min() > max(0.05, 3.5 * period):
            continue
        if not _alike(everything[rows], arc.seen):
            continue
        # The nearest may be blurred across the bounce, or touch their shadow.
        others = everything[rows[::side][min(2, max(len(rows) - 5, 0)) :]]
        curve = np.polyfit(others.times - edge, others.values, 1 + (len(rows) > 3))
        since = side * np.linspace(-1.5 * period, beyond[rows].min() + 1.5 * period, 200)
        positions, velocities = arc.fit.states(edge + since)
        here, there = everything.predict(positions), np.vander(since, len(curve)) @ curve
        k = int(np.linalg.norm(here - there, axis=1).argmin().clip(0, len(since) - 2))
        own, other = ((path[k + 1] - path[k]) / (since[1] - since[0]) for path in (here, there))
        up = (everything.predict(positions[k] + np.array([0, 0, 0.01])) - here[k]) / 0.01
        jump = side * (other - own) @ up / (up @ up)
        falling = velocities[k, 2] - jump * (side < 0) < -0.2
        slack = 12 * arc.fit.noises[0].max() + 0.3 * period * np.linalg.norm(own)
        if jump > _BOUNCE and falling and np.linalg.norm(here[k] - there[k]) < slack:
            return float(edge + since[k]), rows
    return None
