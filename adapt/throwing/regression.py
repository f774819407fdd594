"""Bayesian linear regression that works out its own noise level, smoothness and outliers."""

from dataclasses import dataclass

import numpy as np

NOISES_M = np.geomspace(1e-5, 0.1, 21)
"""The levels of noise that are weighed against each other, all equally likely beforehand."""
_WILD_DENSITY = 0.02 / 0.5  # one measurement in fifty lands anywhere within half a metre


@dataclass(frozen=True)
class Posterior:
    """The mean and covariance of the weights, averaged over every prior and noise level."""

    mean: np.ndarray
    covariance: np.ndarray
    noise: float
    kept: np.ndarray
    """Which observations it believes."""

    def deviation(self, features: np.ndarray) -> np.ndarray:
        return np.sqrt(((features @ self.covariance) * features).sum(1).clip(0))


def regress(features: np.ndarray, y: np.ndarray, priors: np.ndarray) -> Posterior:
    """Fit y = features @ weights + noise, with `features` (N, P).

    Each row of `priors` (H, P) is one hypothesis for the standard deviations of the weights. An
    observation is dropped when the others, under all hypotheses together, make it less likely than
    a wild measurement.
    """
    kept = np.ones(len(y), bool)
    while True:
        u, s, vt = np.linalg.svd(features[kept] * priors[:, None], full_matrices=False)
        values = y[kept]
        along = values @ u  # (H, R)
        across = values - (u @ along[..., None])[..., 0]  # (H, N): what no weights can explain
        variance = NOISES_M[:, None] ** 2
        total = s[:, None] ** 2 + variance  # (H, S, R)
        # The inverse covariance of y: applied to y, and its diagonal. Both (H, S, N).
        solved = (along[:, None] / total) @ u.mT + across[:, None] / variance
        diagonal = (1 / total) @ u.mT**2 + (1 - (u**2).sum(2)).clip(0)[:, None] / variance
        unspanned = (len(values) - s.shape[1]) * np.log(variance[:, 0])
        evidence = -(solved @ values + np.log(total).sum(2) + unspanned) / 2
        evidence -= np.logaddexp.reduce(evidence, axis=None)
        given_others = (np.log(diagonal / (2 * np.pi)) - solved**2 / diagonal) / 2
        surprise = np.logaddexp.reduce(evidence[..., None] - given_others, axis=(0, 1))
        if surprise.max(initial=-np.inf) < -np.log(_WILD_DENSITY) or kept.sum() <= len(y) * 0.75:
            break
        kept[np.flatnonzero(kept)[surprise.argmax()]] = False

    weight = np.exp(evidence)
    axes = vt * priors[:, None]  # (H, R, P)
    means = ((along * s)[:, None] / total) @ axes  # (H, S, P)
    mean = np.einsum("hs,hsp->p", weight, means)
    learned = np.sqrt(np.einsum("hs,hsr->hr", weight, s[:, None] ** 2 / total))[..., None] * axes
    spread = np.sqrt(weight)[..., None] * (means - mean)
    learned, spread = (part.reshape(-1, len(mean)) for part in (learned, spread))
    covariance = np.diag(weight.sum(1) @ priors**2) - learned.T @ learned + spread.T @ spread
    return Posterior(mean, covariance, float(np.exp(weight.sum(0) @ np.log(NOISES_M))), kept)


def most_informative(
    covariance: np.ndarray, noise: float, appeal: np.ndarray, count: int
) -> tuple[list[int], np.ndarray]:
    """Greedily, the `count` points whose measurement most lowers the variance at all points.

    `covariance` is (M, M), and `appeal` (M,) scales each point's worth. Also gives the variances
    that remain.
    """
    chosen = []
    for _ in range(count):
        measured = covariance.diagonal().clip(0) + noise**2
        # Weighing each point by its own variance goes after the worst errors as well as the mean.
        worth = appeal * (covariance.diagonal().clip(0) @ covariance**2) / measured
        chosen.append(best := int(worth.argmax()))
        covariance = covariance - np.outer(covariance[best], covariance[best]) / measured[best]
    return chosen, covariance.diagonal().clip(0)
