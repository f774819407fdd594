import numpy as np
import pytest

from adapt.throwing.regression import NOISES_M, most_informative, regress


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
        for noise in NOISES_M:
            gram = features * prior**2 @ features.T + noise**2 * np.eye(count)
            weights.append(-(y @ np.linalg.solve(gram, y) + np.linalg.slogdet(gram)[1]) / 2)
            covariance = np.linalg.inv(np.diag(prior**-2) + features.T @ features / noise**2)
            means.append(covariance @ features.T @ y / noise**2)
            squares.append(covariance + np.outer(means[-1], means[-1]))
    weights = np.exp(np.array(weights) - max(weights))
    mean = np.average(means, 0, weights)
    posterior = regress(features, y, priors)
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
    assert variance == pytest.approx(np.diag(features @ covariance @ features.T))
