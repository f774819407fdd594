import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from adapt.learning.change import regress_in_time
from adapt.learning.regression import NOISES, most_informative, regress


@pytest.mark.parametrize("count", [3, 12])
def test_the_posterior_is_the_textbook_mixture(count):
    rng = np.random.default_rng(0)
    features, priors = (
        rng.normal(size=(count, 5)),
        np.array([[0.1] * 5, [0.1, 0.1, 0.01, 0.01, 0.01]]),
    )
    y = features @ (priors[1] * rng.normal(size=5)) + rng.normal(0, 0.01, count)
    weights, means, squares = [], [], []
    for prior in priors:
        for noise in NOISES:
            gram = features * prior**2 @ features.T + noise**2 * np.eye(count)
            weights.append(-(y @ np.linalg.solve(gram, y) + np.linalg.slogdet(gram)[1]) / 2)
            covariance = np.linalg.inv(np.diag(prior**-2) + features.T @ features / noise**2)
            means.append(covariance @ features.T @ y / noise**2)
            squares.append(covariance + np.outer(means[-1], means[-1]))
    weights = np.exp(np.array(weights) - max(weights))
    mean = np.average(means, 0, weights)
    posterior = regress(features, y, priors)
    densities = [
        multivariate_normal.logpdf(y, cov=features * p**2 @ features.T + n**2 * np.eye(count))
        for p in priors
        for n in NOISES[3:]
    ]
    assert regress(features, y, priors, NOISES[3]).evidence == pytest.approx(
        logsumexp(densities) - np.log(len(densities))
    )
    assert posterior.mean == pytest.approx(mean, abs=1e-7)
    assert posterior.covariance == pytest.approx(
        np.average(squares, 0, weights) - np.outer(mean, mean), abs=1e-7
    )


@pytest.mark.parametrize("noise", [0.0005, 0.005])
def test_it_finds_the_noise_and_the_one_wild_measurement(noise):
    rng = np.random.default_rng(1)
    features = np.vander(np.linspace(-1, 1, 40), 3)
    y = features @ [0.02, 0.05, 0.1] + rng.normal(0, noise, 40)
    y[7] += 0.2
    posterior = regress(features, y, np.full((1, 3), 0.1))
    assert np.flatnonzero(~posterior.kept).tolist() == [7]
    assert posterior.noise == pytest.approx(noise, rel=0.35)


def test_a_line_is_measured_at_both_ends_and_its_variance_falls_as_it_should():
    features = np.vander(np.linspace(-1, 1, 11), 2)
    chosen, variance = most_informative(features @ features.T, 0.1, np.ones(11), 4)
    assert {0, 10} <= set(chosen)
    covariance = np.linalg.inv(np.eye(2) + features[chosen].T @ features[chosen] / 0.1**2)
    assert variance[:, 0] == pytest.approx(np.diag(features @ covariance @ features.T))


@pytest.mark.parametrize("seed", range(5))
def test_each_change_is_found_at_its_trial_and_none_is_made_up(seed):
    rng, priors = np.random.default_rng(seed), np.full((1, 3), 0.1)
    features = np.vander(rng.uniform(-1, 1, 60), 3)[:, None]
    y = features @ [0.02, 0.05, 0.1] + rng.normal(0, 0.003, (60, 1))
    y[10] += 0.1
    assert regress_in_time(features, y, priors, priors).since == 0
    y[20:] += features[20:] @ [0, 0.01, 0.05]
    y[45:] += features[45:] @ [0, 0.03, -0.15]
    first = regress_in_time(features[:21], y[:21], priors, priors)
    assert (first.since, first.surprise) == (0, pytest.approx(0.05, abs=0.02))
    assert regress_in_time(features[:24], y[:24], priors, priors).since == 20
    last = regress_in_time(features, y, priors, priors)
    assert last.since == 45
    assert last.posterior.mean == pytest.approx([0.02, 0.09, 0], abs=0.01)
