"""How a base answers its commands, as measured from its odometry."""

import numpy as np

_MOST_DELAY_STEPS = 8
_DELAYS = np.arange(0, _MOST_DELAY_STEPS + 0.1, 0.25)
_LAGS = (0.0, 0.3, 0.5, 0.7)
_STEPS = _MOST_DELAY_STEPS + 12
_MEMORY = 0.97


def _impulse_responses() -> np.ndarray:
    """The share of a command that each model carries out in each step after it, (models, steps)."""
    steps = np.arange(_STEPS)
    delayed = np.maximum(1 - np.abs(steps - _DELAYS[:, None]), 0)
    shares = np.array([np.convolve(d, lag**steps)[:_STEPS] for lag in _LAGS for d in delayed])
    return shares / shares.sum(axis=1, keepdims=True)


_MODELS = _impulse_responses()
_MEAN_STEPS = _MODELS @ np.arange(_STEPS)


class Response:
    """A dead time and a first-order lag, chosen from a bank of them by least squares.

    The lag stands in for limits on acceleration. With the model, the controller steers from where
    the commands on their way will leave the base, as a Smith predictor does. A motion is the
    distance and the turn of one control step, the turn as the arc at the rim, so both in metres.
    """

    def __init__(self) -> None:
        self._sent = np.zeros((_STEPS, 2))
        self._products, self._powers = np.zeros((2, len(_MODELS), 2))
        self._since_stop = _STEPS
        self._best = int(np.abs(_MEAN_STEPS[: len(_DELAYS)] - 1).argmin())

    @property
    def delay_steps(self) -> float:
        """The mean wait before a command is carried out. It is 1 until the base has moved."""
        return float(_MEAN_STEPS[self._best])

    @property
    def pending(self) -> np.ndarray:
        """The motions of the coming steps, (K, 2), if nothing more is sent."""
        shares = _MODELS[self._best]
        count = int(np.searchsorted(shares.cumsum(), 0.98))
        coming = [shares[ahead:] @ self._sent[:-ahead] for ahead in range(1, count + 1)]
        return np.reshape(coming, (-1, 2))

    def send(self, motion: np.ndarray) -> None:
        """Note this step's command."""
        self._sent = np.vstack([motion, self._sent[:-1]])
        self._since_stop += 1

    def stop(self) -> None:
        """Note a stop. One base drops the commands on their way and another plays them out.

        So they stay `pending`, and what the base does about them teaches nothing.
        """
        interrupts = np.abs(self.pending).sum() > 1e-3
        self.send(np.zeros(2))
        self._since_stop = 0 if interrupts else self._since_stop

    def measure(self, motion: np.ndarray) -> None:
        """Take in what odometry says of the step since the last `send`."""
        if self._since_stop <= self.delay_steps + 1 or not np.abs(self._sent).sum() > 0:
            return
        modelled = _MODELS @ self._sent
        self._products = _MEMORY * self._products + modelled * motion
        self._powers = _MEMORY * self._powers + modelled**2
        # A base that is slower than it is told to be must not pass for one that is late.
        gains = np.clip(self._products / (self._powers + 1e-12), 0.6, 1.1)
        explained = (2 * gains * self._products - gains**2 * self._powers).sum(axis=1)
        self._best = int((explained - 1e-9 * _MEAN_STEPS).argmax())
