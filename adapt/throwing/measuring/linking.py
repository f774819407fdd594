"""Which sightings are of one thing: those that follow each other smoothly and look alike."""

from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from adapt.throwing.measuring.sightings import Pixels, Sightings

_LOST_FOR = 6  # instants without a sighting, after which a chain ends
_REMEMBERED = 6
_MARKER_M = 0.01
_MOST_AT_ONCE = 24


@dataclass
class Chain:
    """The path of one thing.

    Attributes:
        rows: Of the sightings.
        slips: Where the times miscount frames, as if a video drops one and does not say so: the
            time of the next frame, and the seconds that were lost.
    """

    rows: list[int]
    slips: list[tuple[float, float]] = field(default_factory=list)

    def clock(self, times: np.ndarray) -> np.ndarray:
        """`times` with the lost seconds put back."""
        if not self.slips:
            return times
        afters, lost = np.transpose(self.slips)
        return times + np.cumsum([0, *lost])[np.searchsorted(afters, times, "right")]


def link(seen: Sightings) -> list[Chain]:
    """The chains of five or more of `seen`."""
    starts = np.flatnonzero(np.diff(seen.times, prepend=-np.inf))
    if not isinstance(seen, Pixels) and len(starts) > 0.8 * len(seen):
        return [Chain(starts.tolist(), _slips(seen[starts]))]  # a tracker that follows one thing
    linker, ends = _Linker(seen), [*starts[1:], len(seen)]
    for start, end in zip(starts, ends[: len(starts)], strict=True):
        linker.add(np.arange(start, min(end, start + _MOST_AT_ONCE)))
    return [chain for chain in linker.chains if len(chain.rows) >= 5]


def _slips(seen: Sightings) -> list[tuple[float, float]]:
    """Where one thing keeps its course, and takes a step that is a frame too long or too short."""
    if len(seen) < 7:
        return []
    steps, periods = np.diff(seen.values, axis=0), np.diff(seen.times)
    around = sliding_window_view(
        np.pad(steps / periods[:, None], [(2, 2), (0, 0)], "reflect"), 5, 0
    )
    usual, period = np.median(around, axis=2), np.median(periods)
    speeds = np.linalg.norm(usual, axis=1) + 1e-12
    lost = np.vecdot(steps, usual) / speeds**2 - periods
    aside = np.linalg.norm(steps - (periods + lost)[:, None] * usual, axis=1) / speeds
    steady = np.median(np.linalg.norm(around - usual[..., None], axis=1), axis=1) < 0.15 * speeds
    slipped = steady & (np.abs(lost) > 0.55 * period) & (aside < 0.15 * period)
    slipped &= (periods + lost > 0.5 * period) & (periods < 3.5 * period) & (speeds > 1)
    return list(zip(seen.times[1:][slipped], lost[slipped], strict=True))


class _Linker:
    def __init__(self, seen: Sightings) -> None:
        self.seen, self.chains = seen, list[Chain]()
        self._counted = isinstance(seen, Pixels) and seen.counted
        self._radii = seen.radii if isinstance(seen, Pixels) else np.full(len(seen), _MARKER_M)
        colours = seen.colours / 80 if isinstance(seen, Pixels) else np.zeros((len(seen), 0))
        self._looks = np.column_stack([np.log(self._radii) / 0.5, colours])
        self._open: list[tuple[Chain, int]] = []
        self._free: list[np.ndarray] = []

    def add(self, rows: np.ndarray) -> None:
        """Take the sightings of the next instant."""
        waiting, self._open = sorted(self._open, key=lambda pair: -len(pair[0].rows)), []
        for chain, lost in waiting:
            if len(rows) and self._extended(chain, rows, lost):
                rows, lost = rows[rows != chain.rows[-1]], -1
            if lost < min(_LOST_FOR, len(chain.rows) - 3):
                self._open.append((chain, lost + 1))
        self._free = [*self._free[-2:], rows]
        while len(self._free) == 3 and all(map(len, self._free)) and (three := self._best_three()):
            self.chains.append(Chain(three))
            self._open.append((self.chains[-1], 0))
            self._free = [some[some != row] for some, row in zip(self._free, three, strict=True)]

    def _unlike(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.linalg.norm(self._looks[first] - self._looks[second], axis=-1) / 2

    def _best_three(self) -> list[int] | None:
        a, b, c = np.ix_(*self._free)
        values, (t0, t1, t2) = self.seen.values, (self.seen.times[some[0]] for some in self._free)
        step = (values[b] - values[a]) * (t2 - t1) / (t1 - t0)
        length, missed = (np.linalg.norm(x, axis=-1) for x in (step, values[c] - values[b] - step))
        costs = (
            missed / (self._radii[b] / 2 + 0.6 * length) + self._unlike(a, b) + self._unlike(b, c)
        )
        costs = np.where(length > 0.1 * self._radii[b], costs, np.inf)
        best = np.unravel_index(costs.argmin(), costs.shape)
        found = [int(some[index]) for some, index in zip(self._free, best, strict=True)]
        return found if costs[best] < 1.3 else None

    def _extended(self, chain: Chain, rows: np.ndarray, lost: int) -> bool:
        last, now = chain.rows[-_REMEMBERED:], self.seen.times[rows[0]]
        times = chain.clock(self.seen.times[[*last, rows[0]]])
        since, period = times[:-1] - times[-1], np.diff(times).min()
        powers = np.vander(since, 3)
        curve = np.linalg.solve(powers.T @ powers, powers.T @ self.seen.values[last])
        # A video may lack a frame or two here, and not show it in its times.
        ahead = period * np.arange(3 if self._counted and len(last) > 3 else 1)
        expected = np.vander(ahead, 3) @ curve
        step, radius = np.linalg.norm(curve[1]) * period, self._radii[last[-1]]
        missed = np.linalg.norm(self.seen.values[rows] - expected[:, None], axis=2)
        costs = missed / ((0.6 * radius + 0.25 * step) * (1 + lost / 2))
        clear = (missed[1:] < 0.25 * step) & (missed[0] > 0.75 * step) & (step > 4)
        costs[1:] = np.where(clear, costs[1:] / 2, np.inf)
        costs += self._unlike(rows, np.array(last[-1])) / 2
        slip, best = np.unravel_index(costs.argmin(), costs.shape)
        if costs[slip, best] > 1.3:
            return False
        chain.rows.append(int(rows[best]))
        if slip:
            chain.slips.append((now, ahead[slip]))
        return True
