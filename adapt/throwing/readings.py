"""What a measured flight tells beside its landing: how sure that is, and how the ball left the arm.

A *reading* is a list of numbers in the layout below, which may end after `ERRORS`. In an array of
them, what is not known is NaN.
"""

from copy import replace

import numpy as np

from adapt.learning.change import History
from adapt.throwing.ballistics import GRAVITY

ERRORS = slice(0, 2)
"""The standard deviations of the landing in metres, along the throw and across it."""
POSITION, VELOCITY, DRAG = slice(2, 5), slice(5, 8), 8
"""Where the flight passes nearest to the planned release, and the ball's drag per metre."""
DOUBTS = slice(9, 12)
"""The standard deviation of each of those three."""
SIZE = 12

_TAPED_M, _SCATTER_M = 0.005, 0.002  # a landing that was typed in; single throws, at their best
# A release is taken to be no surer than this, since calibrations err alike in every throw.
_LEAST_DOUBTS = np.array([0.008, 0.025, 0.006])
_WILD, _IMPLAUSIBLE = 5, 3  # standard deviations, and nats


def padded(readings: np.ndarray) -> np.ndarray:
    """(N, `SIZE`) from (N, R), where R may be less."""
    return np.pad(readings, [(0, 0), (0, SIZE - readings.shape[1])], constant_values=np.nan)


def landing_weights(errors: np.ndarray) -> tuple[np.ndarray, float]:
    """Factors that make the noise of landings alike, and the least that it can then be.

    `errors` are standard deviations in metres, NaN for a landing that was typed in.
    """
    if np.isnan(errors).all():
        return np.ones(errors.shape), 0.0
    noises = np.hypot(np.nan_to_num(errors, nan=_TAPED_M), _SCATTER_M)
    weights = noises.min() / noises
    # Stated errors are cautious, and in part the same in every throw.
    return weights, min(float(np.nanmin(weights * errors)) / 3, 0.05)


def release_rows(
    readings: np.ndarray,
    planned: tuple[np.ndarray, np.ndarray, float],
    changes: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """Releases as observations of F weights, with noise of one: features (N, 7, F), and y (N, 7).

    Args:
        readings: (N, `SIZE`). One that shows no release gives zeros.
        planned: The positions (N, 3) and velocities (N, 3) of the releases, and the drag, were all
            weights zero.
        changes: How each weight changes those: (N, 3, F), (N, 3, F) and (F,).
    """
    (position, velocity, _), (moved, turned, _) = planned, changes
    # A ball that is freed farther along its path was on the same flight a moment earlier.
    along = (velocity / np.vecdot(velocity, velocity)[:, None])[:, None]
    earlier = along @ moved
    rates = np.hstack([velocity, np.tile([0, 0, -GRAVITY], (len(velocity), 1))])[..., None]
    features = np.hstack([moved, turned]) - rates * earlier
    off = np.hstack([readings[:, POSITION] - position, readings[:, VELOCITY] - velocity])
    off -= rates[..., 0] * np.matvec(along, off[:, :3])
    features = np.hstack([features, np.tile(changes[2], (len(off), 1, 1))])
    off = np.column_stack([off, readings[:, DRAG] - planned[2]])
    seen = np.isfinite(readings).all(1, keepdims=True)
    doubts = np.hypot(readings[:, DOUBTS], _LEAST_DOUBTS * np.sqrt(seen.sum())).repeat([3, 3, 1], 1)
    trust = np.where(seen, 1 / doubts, 0)
    return features * trust[..., None], np.nan_to_num(off) * trust


def plausible(priors: np.ndarray, features: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Those of `priors` (H, F) that observations, laid out as `release_rows`, do not speak against.

    Landings alone often favour one cause, such as drag, that the releases show to be the wrong one.
    """
    scaled = features.reshape(y.size, -1) * priors[:, None]
    precisions, pulls = scaled.mT @ scaled + np.eye(priors.shape[1]), y.ravel() @ scaled
    explained = np.vecdot(pulls, np.linalg.solve(precisions, pulls[..., None])[..., 0])
    evidence = (explained - np.linalg.slogdet(precisions)[1]) / 2
    return priors[evidence > evidence.max() - _IMPLAUSIBLE]


def given_releases(history: History, features: np.ndarray, y: np.ndarray) -> History:
    """`history` of landings, after the `release_rows` of the same throws too."""
    posterior, features, y = history.posterior, features[history.since :], y[history.since :]
    spread = np.hypot(1, posterior.deviation(features))
    sound = (np.abs(y - features @ posterior.mean) < _WILD * spread).all(1)
    rows = features[sound].reshape(-1, features.shape[2])
    return replace(history, posterior=posterior.given(rows, y[sound].ravel()))
