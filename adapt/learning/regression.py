"""Bayesian linear regression that works out its own noise level, smoothness and outliers."""

from copy import replace
from dataclasses import dataclass

import numpy as np

NOISES = np.geomspace(1e-5, 0.1, 21)
"""The levels of noise that are weighed against each other, all equally likely beforehand. They
suit observations of about unit size, such as metres."""


def wild_density(size: int = 1) -> float:
    """In nats: one measurement in fifty, of `size` numbers, falls anywhere within half a unit."""
    return float(np.log(0.02 / 0.5**size))


@dataclass(frozen=True)
class Posterior:
    """The mean and covariance of the weights, averaged over every prior and noise level."""

    mean: np.ndarray
    covariance: np.ndarray
    noise: float
    """The standard deviation of one observation."""
    kept: np.ndarray
    """(N,) which observations it believes."""
    evidence: float
    """The log density of all observations, the wild ones included."""
    shares: np.ndarray
    """(H,) the probability of each prior."""

    def deviation(self, features: np.ndarray) -> np.ndarray:
        """(...) the standard deviation of the prediction at `features` (..., F), less the noise."""
        return np.sqrt(((features @ self.covariance) * features).sum(-1).clip(0))

    def given(self, features: np.ndarray, y: np.ndarray) -> Posterior:
        """After more observations y (N,) = features (N, F) @ weights + noise of deviation one."""
        covariance = np.linalg.solve(
            np.eye(len(self.mean)) + self.covariance @ features.T @ features, self.covariance
        )
        mean = self.mean + covariance @ features.T @ (y - features @ self.mean)
        return replace(self, mean=mean, covariance=(covariance + covariance.T) / 2)


def regress(
    features: np.ndarray,
    y: np.ndarray,
    priors: np.ndarray,
    least_noise: float = 0,
    robust: bool = True,
) -> Posterior:
    """Fit y (N,) = features (N, F) @ weights + noise.

    Each row of `priors` (H, F) is one hypothesis for the standard deviations of the weights. An
    observation is dropped when the others, under all hypotheses together, make it less likely than
    a wild measurement, unless not `robust`. No noise below `least_noise` is considered.
    """
    kept, noises = np.ones(len(y), bool), NOISES[NOISES.searchsorted(least_noise) :]
    while True:
        values, tall = y[kept], kept.sum() > 2 * features.shape[1]
        # A tall matrix is factored once for all hypotheses, which then cost the same at any N.
        q, r = np.linalg.qr(features[kept]) if tall else (None, features[kept])
        u, s, vt = np.linalg.svd(r * priors[:, None], full_matrices=False)
        u = u if q is None else q @ u
        along = values @ u  # (H, R)
        across = values - (u @ along[..., None])[..., 0]  # (H, N): what no weights can explain
        variance = noises[:, None] ** 2
        total = s[:, None] ** 2 + variance  # (H, S, R)
        # The inverse covariance of y: applied to y, and its diagonal. Both (H, S, N).
        solved = (along[:, None] / total) @ u.mT + across[:, None] / variance
        diagonal = (1 / total) @ u.mT**2 + (1 - (u**2).sum(2)).clip(0)[:, None] / variance
        unspanned = (len(values) - s.shape[1]) * np.log(variance[:, 0])
        weight = -(solved @ values + np.log(total).sum(2) + unspanned) / 2
        evidence = np.logaddexp.reduce(weight, axis=None)
        weight -= evidence
        given_others = (np.log(diagonal / (2 * np.pi)) - solved**2 / diagonal) / 2
        surprise = _log_sum(weight[..., None] - given_others)
        room = int(np.ceil(kept.sum() - 0.75 * len(y))) * robust
        if surprise.max(initial=-np.inf) < -wild_density() or room <= 0:
            break
        # Among many observations one hardly sways another's verdict, so several go at once.
        worst = np.argsort(-surprise)[: min(room, 1 + len(values) // 40)]
        wild = surprise[worst] >= max(-wild_density(), surprise.max() / 2)
        kept[np.flatnonzero(kept)[worst[wild]]] = False

    weight = np.exp(weight)
    axes = vt * priors[:, None]  # (H, R, F)
    means = ((along * s)[:, None] / total) @ axes  # (H, S, F)
    mean = np.einsum("hs,hsp->p", weight, means)
    learned = np.sqrt(np.einsum("hs,hsr->hr", weight, s[:, None] ** 2 / total))[..., None] * axes
    spread = np.sqrt(weight)[..., None] * (means - mean)
    learned, spread = (part.reshape(-1, len(mean)) for part in (learned, spread))
    covariance = np.diag(weight.sum(1) @ priors**2) - learned.T @ learned + spread.T @ spread
    evidence += (
        (~kept).sum() * wild_density() - len(values) * np.log(2 * np.pi) / 2 - np.log(weight.size)
    )
    noise = float(np.exp(weight.sum(0) @ np.log(noises)))
    return Posterior(mean, covariance, noise, kept, float(evidence), weight.sum(1))


def _log_sum(terms: np.ndarray) -> np.ndarray:
    """(N,) the logarithm of the sum of exp(terms), over the two leading axes of (H, S, N)."""
    top = terms.max((0, 1))
    return top + np.log(np.exp(terms - top).sum((0, 1)))


def most_informative(
    covariance: np.ndarray, noise: float, appeal: np.ndarray, count: int
) -> tuple[list[int], np.ndarray]:
    """Greedily, the `count` points whose measurement most lowers the variance at all M points.

    Each point has D values, so `covariance` is (M D, M D). `appeal` (M,) scales each point's
    worth. Also gives the variances (M, D) that remain.
    """
    chosen, size = [], len(covariance) // len(appeal)
    for _ in range(count):
        variance = covariance.diagonal().clip(0)
        # Weighing each point by its own variance goes after the worst errors as well as the mean.
        worth = (variance @ covariance**2) / (variance + noise**2)
        chosen.append(best := int((appeal * worth.reshape(-1, size).sum(1)).argmax()))
        for row in range(best * size, (best + 1) * size):
            measured = max(covariance[row, row], 0) + noise**2
            covariance = covariance - np.outer(covariance[row], covariance[row]) / measured
    return chosen, covariance.diagonal().clip(0).reshape(-1, size)
