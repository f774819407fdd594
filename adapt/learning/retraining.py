"""Retraining DNN2: wherever a trial ended, it was a perfect trial for that goal."""

from dataclasses import dataclass

import numpy as np

from adapt.errors import check_choice, check_range
from adapt.learning.network import Network, levenberg_marquardt


@dataclass
class TrainingConfig:
    """The paper names no optimiser; `benchmarks/tune_methods.py` chooses for each method."""

    optimiser: str = "lm"
    """`lm` is Levenberg-Marquardt with the fixed damping 1 / `rate`; `adam` starts afresh."""
    rate: float = 10.0
    epochs: int = 10

    def __post_init__(self) -> None:
        check_choice("optimiser", self.optimiser, ("lm", "adam"))
        check_range("rate", self.rate, 1e-9, 1e9)
        check_range("epochs", self.epochs, 0, 10_000)


def retrained(mapper: Network, x: np.ndarray, y: np.ndarray, training: TrainingConfig) -> Network:
    """`mapper` after training on its inputs `x` (N, G) and latents `y` (N, L), by squared error."""
    if training.optimiser == "adam":
        return _adam(mapper, x, y, training)
    metric = np.tile(np.eye(y.shape[1]), (len(y), 1, 1))
    for _ in range(training.epochs):
        mapper, _ = levenberg_marquardt(mapper, x, y, metric, 1 / training.rate)
    return mapper


def _adam(network: Network, x: np.ndarray, y: np.ndarray, training: TrainingConfig) -> Network:
    mean = square = np.zeros_like(network.parameters)
    for epoch in range(1, training.epochs + 1):
        activations = network.activations(x)
        gradient = network.jacobian(activations, (activations[-1] - y)[:, None]).mean((0, 1))
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        step = mean / (1 - 0.9**epoch) / (np.sqrt(square / (1 - 0.999**epoch)) + 1e-8)
        network = network.with_parameters(network.parameters - training.rate * step)
    return network
