"""The usual outside baseline: a Gaussian process on the landing error, inverted to aim."""

import warnings
from copy import replace
from dataclasses import dataclass
from typing import Any

import numpy as np

from adapt.errors import check_choice, check_range
from adapt.throwing.aiming import AimTable
from adapt.throwing.hindsight import at_heights
from adapt.throwing.methods import Throws
from adapt.throwing.policy import Policy


@dataclass
class ResidualConfig:
    smoothness: float = 2.5
    """Matern's nu; above 10 it is the squared exponential."""
    degree: int = 1
    """Of a polynomial trend."""
    design: str = "variance"
    """Throw at the target that the process is least sure of, or follow a `scattered` sequence."""

    def __post_init__(self) -> None:
        check_range("residual.smoothness", self.smoothness, 0.5, 100)
        check_range("residual.degree", self.degree, 0, 5)
        check_choice("residual.design", self.design, ("variance", "scattered"))

    @property
    def budget(self) -> int:
        return 25


class Residual:
    """scikit-learn's process from the aim (x, z) to the error in x, by marginal likelihood."""

    def __init__(
        self, start: Policy, budget: int, rng: np.random.Generator, config: ResidualConfig
    ) -> None:
        self.start, self.config, self.table = start, config, AimTable(start)
        self._aims, self._errors = np.empty((0, 2)), np.empty(0)
        self._process: Any = None
        self._landed = self.table.aims[:, 0]

    def ask(self, count: int) -> Throws:
        box = self.start.workspace.planar_targets
        targets = box.scattered(len(self._errors) + 1)[-1:]
        # After a miss the variance is unchanged, and would ask for the same throw again.
        if self.config.design == "variance" and np.isfinite(self._errors[-1:]).any():
            candidates = box.grid(15, 7).reshape(-1, 2)
            aims = self.table.aims_for(self._landed, candidates)
            targets = candidates[[self._predict(aims)[1].argmax()]]
        return Throws(targets, self.start.latents(self.table.aims_for(self._landed, targets)))

    def tell(self, throws: Throws, landings: np.ndarray) -> None:
        aims = self.table.aims_of(throws.latents, throws.targets[:, 1])
        landed = at_heights(self.start, throws.latents, landings, aims[:, 1])
        self._aims = np.vstack([self._aims, aims])
        self._errors = np.append(self._errors, landed[:, 0] - aims[:, 0])
        if (hit := np.isfinite(self._errors)).any():
            self._process = self._fit(self._aims[hit], self._errors[hit])
            self._landed = self.table.aims[:, 0] + self._predict(self.table.aims)[0]

    def policy(self) -> Policy:
        if self._process is None:
            return self.start
        return replace(self.start, fields={"offset": self.table.offsets(self._landed)})

    def _fit(self, aims: np.ndarray, errors: np.ndarray) -> Any:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.gaussian_process import GaussianProcessRegressor, kernels

        nu = np.inf if self.config.smoothness > 10 else self.config.smoothness
        matern = kernels.Matern([1.0, 2.0], (0.2, 30), nu)
        trend = kernels.DotProduct(1.0, "fixed") ** self.config.degree
        kernel = (
            kernels.ConstantKernel(1e-3, (1e-8, 1)) * matern
            + kernels.ConstantKernel(1e-2, (1e-6, 1)) * trend
            + kernels.WhiteKernel(1e-5, (1e-9, 1e-2))
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # a bound is a valid answer
            process = GaussianProcessRegressor(kernel, n_restarts_optimizer=1, random_state=0)
            return process.fit(self._scaled(aims), errors)

    def _predict(self, aims: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._process.predict(self._scaled(aims), return_std=True)

    def _scaled(self, aims: np.ndarray) -> np.ndarray:
        """One scale for both axes, as a metre of height matters about as much as one along x."""
        box = self.start.workspace.planar_targets
        return (aims - box.at(np.full(2, 0.5))) / (self.start.workspace.region.size[0] / 2)
