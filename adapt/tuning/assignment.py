"""Whether unnumbered outcomes belong to their trials in order, or clearly to others.

A world that differs from the simulation moves all outcomes alike, so an outcome may well lie nearer
to another trial's plan than to its own. An assignment is therefore judged as a whole: by the
evidence that its errors are one smooth function of the plans, plus noise.
"""

import functools
import itertools
import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from adapt.learning.boxes import Box
from adapt.learning.regression import regress

_CLEARLY = 2.0  # nats, on top of how unlikely the slip itself is
_RIVALS = 5


@dataclass(frozen=True)
class Sheet:
    """R unnumbered outcomes, and the T trials that wait for them. An assignment is (R,) indices."""

    outcomes: np.ndarray
    """(R, G), NaN for a miss, in units of about the size of the goals."""
    plans: np.ndarray
    """(R, T, G) where each trial was planned to end, if it were measured as that row was."""
    earlier: tuple[np.ndarray, np.ndarray]
    """The outcomes and plans of the trials that are already told, (N, G) each."""
    hints: np.ndarray
    """(R, T) the log likelihood of each pair by anything else that the skill knows."""
    blanks: Collection[int] = ()
    """The rows that come after an empty one."""

    def rival(self) -> np.ndarray | None:
        """An assignment that is clearly more likely than that in order, if there is one."""
        in_order = np.arange(len(self.outcomes))
        rivals = sorted(self._candidates() - {tuple(in_order)}, key=self._rough_score)[-_RIVALS:]
        scores = [self.evidence(np.array(order)) - self._slip(np.array(order)) for order in rivals]
        if not scores or max(scores) < self.evidence(in_order) + _CLEARLY:
            return None
        return np.array(rivals[np.argmax(scores)])

    def evidence(self, order: np.ndarray, first: int = 0) -> float:
        """The log density of the rows from `first` on, if they belong to the trials `order`."""
        rows = np.arange(first, first + len(order))
        outcomes, plans = self.outcomes[rows], self.plans[rows, order]
        alone = _evidence(outcomes, plans, self._frame)
        outcomes, plans = map(np.vstack, zip(self.earlier, (outcomes, plans), strict=True))
        together = _evidence(outcomes, plans, self._frame) - _evidence(*self.earlier, self._frame)
        # The earlier trials show the common bias, unless the world has changed since.
        return float(np.logaddexp(together, alone - 3) + self.hints[rows, order].sum())

    @functools.cached_property
    def _frame(self) -> Box:
        points = np.vstack([self.plans.reshape(-1, self.plans.shape[2]), self.earlier[1]])
        return Box.around(np.nan_to_num(points, nan=np.nanmedian(points, axis=0)))

    def _slip(self, order: np.ndarray) -> float:
        """How unlikely it is, in nats, that a person wrote the rows in this order."""
        count, trials = self.hints.shape
        steps = np.diff(order, prepend=-1)
        breaks = [row for row in np.flatnonzero(np.abs(steps) != 1) if row not in self.blanks]
        columns = self.outcomes[np.isfinite(self.outcomes[:, 0])].T
        is_sorted = any(
            np.ptp(column) > 0 and min(np.diff(column).max(), -np.diff(column).min()) <= 0
            for column in (columns if columns.shape[1] > 3 else ())
        )
        anyhow = math.lgamma(trials + 1) - math.lgamma(trials - count + 1)
        return min(len(breaks) * math.log(trials), 1 if is_sorted else anyhow)

    def _candidates(self) -> set[tuple[int, ...]]:
        """Rows left out, and the best matchings under a range of common biases."""
        from scipy.optimize import linear_sum_assignment

        count, trials = self.hints.shape
        hit = np.flatnonzero(np.isfinite(self.outcomes[:, 0]))
        if not len(hit):
            return set()
        found, order = set(), np.arange(count)
        for _ in range(min(trials - count, 5)):
            shifted = [order + (np.arange(count) >= row) for row in range(count)]
            order = max(shifted, key=self._rough_score)
            found.add(tuple(order))
        errors = self.outcomes[:, None] - self.plans
        trend = self.plans - self._frame.centre
        off_order = np.abs(np.arange(count)[:, None] - np.arange(trials)).clip(0, 1)
        anchors = np.unique(np.linspace(0, trials - 1, 16).astype(int))
        for anchor, slope, loyalty in itertools.product(anchors, (-0.25, 0, 0.25), (0.01, 3)):
            left = errors - slope * trend
            cost = (((left - np.nan_to_num(left[hit[0], anchor])) / 0.03) ** 2).sum(2) / 2
            cost = np.where(np.isfinite(self.outcomes[:, :1]), np.nan_to_num(cost, nan=1e4), 0)
            found.add(tuple(linear_sum_assignment(cost - self.hints + loyalty * off_order)[1]))
        return found

    def _rough_score(self, order: np.ndarray | tuple[int, ...]) -> float:
        """A quick stand-in for the evidence less the slip, by a ridge fit of an affine bias."""
        rows, order = np.arange(len(order)), np.array(order)
        outcomes, plans = self.outcomes, self.plans[rows, order]
        errors = np.nan_to_num(outcomes - plans, nan=1)[hit := np.isfinite(outcomes[:, 0])]
        terms = np.column_stack(
            [np.ones(hit.sum()), np.nan_to_num(plans - self._frame.centre)[hit]]
        )
        fitted = np.linalg.solve(terms.T @ terms + 0.01 * np.eye(terms.shape[1]), terms.T @ errors)
        squares = ((errors - terms @ fitted) ** 2).sum() + 0.01 * (fitted**2).sum()
        spread = hit.sum() * np.log(squares + 1e-5) / 2
        return self.hints[rows, order].sum() - spread - self._slip(order)


def _evidence(outcomes: np.ndarray, plans: np.ndarray, frame: Box) -> float:
    """That the errors are a quadratic in the plans, plus noise. An impossible pair costs much."""
    errors = outcomes - plans
    usable = np.isfinite(errors).all(1)
    powers = frame.monomials(2)
    places = (plans[usable] - frame.centre) / (frame.size.max() / 2 or 1)
    features = (places[:, None] ** powers).prod(2)
    priors = np.array([0.15 * decay ** powers.sum(1) for decay in (0.1, 0.3)])
    total = sum(
        regress(features, column, priors, least_noise=0.002).evidence
        for column in errors[usable].T
        if np.abs(column).max(initial=0) > 1e-9
    )
    return float(total - 20 * (np.isfinite(outcomes[:, 0]) & ~usable).sum())
