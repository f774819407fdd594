"""Regression on trials in their order, which notices when the world changes between two of them.

A change adds a jump to the weights from some trial on. It is believed when the evidence for it
outweighs that of one unchanging world, in which the same trials would be wild or noisy.
"""

from copy import replace
from dataclasses import dataclass

import numpy as np

from adapt.learning.regression import Posterior, regress, wild_density

_HAZARD = np.log(1 / 200)  # of a change before any one trial
_DIRECTIONS = 8


@dataclass(frozen=True)
class History:
    """What a series of trials says of the world as it is now."""

    posterior: Posterior
    since: int = 0
    """The index of the first trial after the last change; 0 if there was none."""
    doubted: tuple[int, ...] = ()
    """The indices of the trials with a wild measurement."""
    surprise: float = 0.0
    """How far off the last trial was if it is doubted. It may be the first in a changed world."""

    def among(self, indices: np.ndarray) -> History:
        """With trials counted as in a longer series, of which `indices` (N,) were regressed."""
        since = int(indices[self.since]) if self.since else 0
        return replace(self, since=since, doubted=tuple(indices[list(self.doubted)].tolist()))


def regress_in_time(
    features: np.ndarray,
    y: np.ndarray,
    priors: np.ndarray,
    jumps: np.ndarray,
    unchanged: Posterior | None = None,
    least_noise: float = 0,
    fewest: int = 2,
) -> History:
    """`regress` for N trials of D observations each: `features` is (N, D, F), and `y` (N, D).

    Each row of `jumps` (J, F) is one hypothesis for the standard deviations of a change.
    `unchanged` is the result of `regress` on the same, if the caller has it already. A change
    needs `fewest` trials after it: one alone cannot be told from a wild measurement.
    """
    count, size, width = features.shape
    posterior, since = (
        unchanged or regress(features.reshape(-1, width), y.ravel(), priors, least_noise),
        0,
    )
    steady = posterior.evidence
    residuals = y - features @ posterior.mean
    for index in _suspects(features * jumps.mean(0), residuals, posterior, fewest):
        changed = _regress_with_jump(features, y, priors, jumps, index, least_noise)
        if changed.evidence + _HAZARD > steady:
            posterior, since, steady = changed, index, changed.evidence + _HAZARD
    # A jump can fit any two or three trials. It must also do better than one wild one of them.
    for index in range(since, count) if since and count - since <= 3 else ():
        if (without := _regress_without(features, y, priors, index, least_noise)).evidence > steady:
            posterior, since, steady = without, 0, without.evidence
    doubted = np.flatnonzero(~posterior.kept.reshape(count, size).all(1)).tolist()
    if since:
        later = regress_in_time(
            features[since:],
            y[since:],
            np.hypot(priors, jumps[-1]),
            jumps,
            None,
            least_noise,
            fewest,
        )
        if later.since:  # it changed again, and the first world has nothing left to teach
            return later.among(np.arange(since, count))
    last = count - 1 in doubted
    surprise = float(np.linalg.norm(y[-1] - features[-1] @ posterior.mean)) if last else 0.0
    return History(posterior, since, tuple(doubted), surprise)


def _suspects(
    features: np.ndarray, residuals: np.ndarray, posterior: Posterior, fewest: int
) -> list[int]:
    """The few trials from which on the residuals look most like a jump. This costs O(N)."""
    count, _, width = features.shape
    if count < 2 * fewest + 1:
        return []
    flat = features.reshape(-1, width)
    basis = features @ np.linalg.eigh(flat.T @ flat)[1][:, -_DIRECTIONS:]
    scale = np.sqrt(np.mean(residuals**2)) + 1e-12
    basis /= np.sqrt((basis**2).sum(2).mean()) + 1e-12
    # The evidence for a jump of about the residuals' own size, from each trial to the last.
    gram = np.cumsum((basis.mT @ basis)[::-1], 0)[::-1] + np.eye(basis.shape[2])
    pull = np.cumsum((basis.mT @ residuals[..., None] / scale)[::-1], 0)[::-1]
    score = ((pull.mT @ np.linalg.solve(gram, pull)).ravel() - np.linalg.slogdet(gram)[1]) / 2
    allowed = np.arange(fewest + 1, count - fewest + 1)
    best = allowed[np.argsort(-score[allowed])[:3]].tolist()
    # Where every trial fits and there are many, a jump that mattered would show plainly.
    return [] if residuals.size > 30 and posterior.kept.all() and score[best[0]] < 3 else best


def _regress_without(
    features: np.ndarray, y: np.ndarray, priors: np.ndarray, wild: int, least_noise: float
) -> Posterior:
    """The posterior if all observations of the trial `wild` are."""
    others = np.arange(y.size) // y.shape[1] != wild
    posterior = regress(
        features.reshape(y.size, -1)[others], y.ravel()[others], priors, least_noise
    )
    others[others] = posterior.kept
    evidence = posterior.evidence + wild_density(y.shape[1])
    return replace(posterior, kept=others, evidence=evidence)


def _regress_with_jump(
    features: np.ndarray,
    y: np.ndarray,
    priors: np.ndarray,
    jumps: np.ndarray,
    since: int,
    least_noise: float,
) -> Posterior:
    """The posterior of the weights after a jump before trial `since`."""
    count, _, width = features.shape
    jumping = jumps.any(0)
    after = features[..., jumping] * (np.arange(count) >= since)[:, None, None]
    both = np.dstack([features, after]).reshape(y.size, -1)
    paired = np.array([[*prior, *jump[jumping]] for prior in priors for jump in jumps])
    joint = regress(both, y.ravel(), paired, least_noise)
    summed = np.hstack([np.eye(width), np.eye(width)[:, jumping]])
    return replace(
        joint,
        mean=summed @ joint.mean,
        covariance=summed @ joint.covariance @ summed.T,
        shares=joint.shares.reshape(len(priors), -1).sum(1),
    )
