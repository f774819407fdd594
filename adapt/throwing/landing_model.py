"""Where throws really land: the start policy's belief, plus what differing physics adds.

Servos, the tool and the ball all act before the ball is free, so they can only change its
velocity and position at release, and by amounts that depend on the throw, above all on its speed.
The rest is ballistics, which is known. So the error in x is modelled as

    sum over causes of  (how far that cause moves this landing) * (a smooth function of the throw)

which is linear in unknown weights, and nearly one-dimensional however wide the targets are.
"""

import numpy as np

from adapt.throwing.ballistics import GRAVITY, fly
from adapt.throwing.database.encoding import release_states
from adapt.throwing.policy import Policy, kinematic_landings
from adapt.throwing.regression import Posterior, regress

_WAVES = np.arange(1, 33)
_HALF_PERIOD = 3.0  # in units where the speeds of the region run from -1 to 1
# Hypotheses on what is left after a quadratic in speed: (share of the speed, smoothness, length).
_ROUGHNESS = [
    (share, *shape)
    for shape, shares in (((6.0, 1.2), (0.001, 0.005, 0.025)), ((1.5, 1.0), (0.001, 0.004, 0.016)))
    for share in shares
]
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(3)


class LandingModel:
    def __init__(self, start: Policy) -> None:
        self.start = start
        _, velocity = self._releases(start.latents(start.workspace.region.grid(2, 2).reshape(4, 2)))
        speeds = np.linalg.norm(velocity, axis=1)
        self._middle, self._half = (speeds.max() + speeds.min()) / 2, np.ptp(speeds) / 2
        self._angle = np.arctan2(velocity[:, 1], velocity[:, 0]).mean()

    def fit(self, aims: np.ndarray, latents: np.ndarray, landings: np.ndarray) -> Posterior:
        """From throws and their (x, z) landings, at any heights. Misses are left out."""
        errors = landings[:, 0] - self.believed(aims, latents, landings[:, 1])
        usable = np.isfinite(errors)
        features = self.features(latents[usable], landings[usable, 1])
        return regress(features, errors[usable], _priors(features.shape[1]))

    def believed(self, aims: np.ndarray, latents: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """The x at `heights` before any new throw. `aims` are the targets that the start policy
        makes these throws for; one that was adapted elsewhere is taken at its word."""
        x = kinematic_landings(self.start.codec, latents, heights)
        if self.start.throws:
            x += aims[:, 0] - kinematic_landings(
                self.start.codec, self.start.latents(aims), aims[:, 1]
            )
        return x

    def features(self, latents: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """(N, P) in metres per standard deviation of each cause; the rough terms come last."""
        position, velocity = self._releases(latents)
        forward, rise = velocity.T
        flight = (fly(position, velocity, heights)[:, 0] - position[:, 0]) / forward
        glide = forward / np.maximum(GRAVITY * flight - rise, 0.3)  # x gained per metre of height
        faster, steeper = flight * (forward + glide * rise), flight * (glide * forward - rise)
        t = flight[:, None] * (_NODES + 1) / 2
        falling = rise[:, None] - GRAVITY * t
        slowed = np.hypot(forward[:, None], falling) * (forward[:, None] + glide[:, None] * falling)
        drag = (slowed * (flight[:, None] - t)) @ _NODE_WEIGHTS * flight / 2

        speed = (np.hypot(forward, rise) - self._middle) / self._half
        angle = (np.arctan2(rise, forward) - self._angle) / 0.1
        one = np.ones_like(speed)
        trend = np.column_stack(
            [one, 0.5 * speed, 0.15 * speed**2, 0.1 * angle, 0.05 * angle * speed]
        )
        waves = np.sin(np.outer(speed + _HALF_PERIOD / 2, _WAVES * np.pi / _HALF_PERIOD))
        return np.column_stack(
            [
                0.06 * faster[:, None] * trend,
                0.08 * steeper[:, None] * trend,
                0.03 * trend[:, :2],  # the release point, or the tape measure, is off in x
                0.03 * glide[:, None] * trend[:, :2],  # or in z
                0.02 * drag,
                faster[:, None] * waves,
                2 * steeper[:, None] * waves,
            ]
        )

    def _releases(self, latents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return release_states(self.start.codec.decode(latents))


def _priors(count: int) -> np.ndarray:
    """The waves get the spectrum of a Matern process, for each hypothesis."""
    rows = []
    for share, smoothness, length in _ROUGHNESS:
        frequency = _WAVES * np.pi / _HALF_PERIOD
        power = (2 * smoothness / length**2 + frequency**2) ** -(smoothness + 0.5)
        waves = share * np.sqrt(2 * power / power.sum())
        rows.append(np.concatenate([np.ones(count - 2 * len(waves)), waves, waves]))
    return np.array(rows)
