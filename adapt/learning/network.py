"""Small dense networks as one flat vector of parameters.

The same code runs on torch tensors, where Lightning pretrains, and on NumPy arrays, where
adaptation and aiming need neither torch's import time nor its overhead per operation.
"""

import itertools
from copy import replace
from dataclasses import dataclass
from typing import Any

import numpy as np

from dmp.arrays import namespace

Array = Any
"""A NumPy array or a torch tensor."""


@dataclass(frozen=True)
class Network:
    """Hidden layers are tanh, and the last is linear."""

    sizes: tuple[int, ...]
    parameters: Array
    """Layer by layer, an (inputs + 1, outputs) matrix: the weights, then a row of biases."""

    @classmethod
    def from_layers(cls, layers: list[np.ndarray]) -> Network:
        sizes = (len(layers[0]) - 1, *(layer.shape[1] for layer in layers))
        return cls(sizes, np.concatenate([layer.ravel() for layer in layers]))

    @classmethod
    def random(cls, sizes: tuple[int, ...], rng: np.random.Generator, gain: float) -> Network:
        """Orthogonal weights, so that no narrow layer starts by losing one of its inputs."""
        layers = []
        for inputs, outputs in itertools.pairwise(sizes):
            u, _, vt = np.linalg.svd(rng.normal(size=(inputs, outputs)), full_matrices=False)
            weights = u @ vt * np.sqrt(max(1, outputs / inputs))
            layers.append(gain * np.vstack([weights, rng.uniform(-0.5, 0.5, outputs)]))
        return cls.from_layers(layers)

    def with_parameters(self, parameters: Array) -> Network:
        return replace(self, parameters=parameters)

    @property
    def layers(self) -> list[Array]:
        """Views of `parameters`."""
        layers, start = [], 0
        for inputs, outputs in itertools.pairwise(self.sizes):
            end = start + (inputs + 1) * outputs
            layers.append(self.parameters[start:end].reshape(inputs + 1, outputs))
            start = end
        return layers

    @property
    def is_bias(self) -> np.ndarray:
        marks = self.with_parameters(np.zeros(len(self.parameters), bool))
        for layer in marks.layers:
            layer[-1] = True
        return marks.parameters

    def __call__(self, x: Array) -> Array:
        return self.activations(x)[-1]

    def activations(self, x: Array) -> list[Array]:
        """The input, each hidden layer, and the output."""
        tanh, (*hidden, last) = namespace(x).tanh, self.layers
        values = [x]
        for layer in hidden:
            values.append(tanh(values[-1] @ layer[:-1] + layer[-1]))
        return [*values, values[-1] @ last[:-1] + last[-1]]

    def jacobian(self, activations: list[Array], directions: Array) -> Array:
        """(N, K, parameters): derivatives of the outputs along `directions` (N, K, outputs)."""
        blocks: list[Array] = []
        for layer, inputs in zip(self.layers[::-1], activations[-2::-1], strict=True):
            by_weight = inputs[:, None, :, None] * directions[:, :, None, :]
            blocks = [by_weight.reshape(*directions.shape[:2], -1), directions, *blocks]
            directions = (directions @ layer[:-1].T) * (1 - inputs**2)[:, None]
        return namespace(directions).concat(blocks, axis=-1)


def levenberg_marquardt(
    network: Network, x: Array, y: Array, metric: Array, damping: float
) -> tuple[Network, float]:
    """One damped Gauss-Newton step that lowers the mean of |metric (y - network(x))|^2.

    `metric` is (N, K, outputs). Returns the network, and the damping for the next step.
    """
    xp = namespace(x)

    def residual(outputs: Array) -> Array:
        return (metric @ (y - outputs)[:, :, None]).reshape(-1)

    activations = network.activations(x)
    errors = residual(activations[-1])
    jacobian = network.jacobian(activations, metric).reshape(len(errors), -1)
    # The step is J^T (J J^T + d)^-1 e = (J^T J + d)^-1 J^T e: solve the smaller system.
    wide = len(errors) < len(network.parameters)
    gram, right = (
        (jacobian @ jacobian.T, errors) if wide else (jacobian.T @ jacobian, errors @ jacobian)
    )
    identity = xp.eye(len(gram), dtype=x.dtype, device=x.device)
    for _ in range(12):
        step = xp.linalg.solve(gram + damping * len(x) * identity, right)
        trial = network.with_parameters(network.parameters + (step @ jacobian if wide else step))
        if (residual(trial(x)) ** 2).sum() < errors @ errors:
            return trial, max(damping / 3, 1e-12)
        damping *= 4
    return network, min(damping, 1.0)
