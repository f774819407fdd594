"""How the world differs from a black-box simulation, given the trials so far.

    outcome = simulate(parameters, goal, constants) + discrepancy + noise

The constants have the user's priors. The discrepancy is what no constants can explain: an offset
and a gain on each parameter, a polynomial in the outcome, and a Gaussian process in it. How large
and how rough each of those is, and the noise, are averaged over by their evidence. Gauss-Newton
steps make the simulation linear in its constants, about their posterior mean.
"""

import functools
import itertools
import math
from collections.abc import Callable
from copy import replace

import numpy as np

from adapt.learning.boxes import Box
from adapt.learning.change import History, regress_in_time
from adapt.learning.regression import Posterior, regress
from adapt.skills.interfaces import Batch, Policy
from adapt.skills.skill import Physics
from adapt.skills.solver import Solver, fit_constants, jacobian, sensitivities

_CANDIDATES = 64
_TERMS, _WAVES, _HALF_PERIOD = 21, 28, 4.4
_HYPOTHESES, _ROUNDS = 32, 25
# The hypotheses spread evenly over the logarithms of four ranges: the size of the discrepancy, how
# its terms shrink with each degree, and the shares of it that are rough and that act on parameters.
_RANGES = [[0.003, 0.07, 0.005, 0.1], [0.3, 0.45, 0.25, 4]]
_FIRST_NOISE = 0.005
_MISS_RADIUS = 0.15  # of half the bounds: parameters this near to a miss probably miss too


class Discrepancy:
    """The features of the discrepancy, in units of the solver's scale, and their priors."""

    def __init__(self, solver: Solver) -> None:
        self.solver, goals = solver, solver.skill.goals
        self._radius = np.maximum(goals.size / 2, 0.3 * solver.scale)
        size, moved = len(goals.low), int(solver.moved.sum())
        degree = max(
            d for d in range(1, 9) if d <= 1 + (size <= 6) or math.comb(size + d, d) <= _TERMS
        )
        self._powers = goals.monomials(degree)
        # The lowest modes of a box span a Gaussian process. In many dimensions too few would.
        modes = itertools.product(range(1, 17), repeat=size) if size <= 3 else ()
        modes_by_frequency = sorted(modes, key=lambda mode: np.dot(mode, mode))[:_WAVES]
        self._frequencies = np.reshape(modes_by_frequency, (-1, size)) * np.pi / _HALF_PERIOD

        ranges = Box(*np.log(_RANGES))
        amplitude, decay, rough, actuated = np.exp(ranges.scattered(_HYPOTHESES)).T[..., None]
        terms = decay ** (self._powers.sum(1) - 1).clip(0)
        power = (5 + (self._frequencies**2).sum(1)) ** -(2.5 + size / 2)  # Matern 5/2
        waves = rough * np.sqrt(2**size * power / (power.sum() or 1))
        count, constants = len(solver.skill.parameters.low), len(solver.skill.physics)
        inputs = actuated * np.repeat([0.5, 1], count)
        self.priors = np.hstack(
            [
                np.ones((_HYPOTHESES, constants)),
                amplitude * np.hstack([inputs, np.tile(np.hstack([terms, waves]), moved)]),
            ]
        )
        affine = np.concatenate([self._powers.sum(1) <= 1, np.zeros(len(self._frequencies))])
        self.jumps = np.concatenate(
            [np.ones(constants), np.zeros(2 * count), *[0.04 * affine] * moved]
        )[None]

    def of_parameters(self, parameters: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """(N, D, 2 P) for the offset and the gain of each parameter."""
        solver, bounds = self.solver, self.solver.skill.parameters
        slopes = jacobian(solver.skill.outcomes, solver.skill, parameters, goals)
        slopes = (slopes / solver.scale[:, None])[:, solver.moved]
        # The discrepancy's size is stated in outcomes, whatever the width of the bounds.
        return np.dstack([slopes, slopes * bounds.normalise(parameters)[:, None]]) / self._gain

    def of_outcomes(self, outcomes: np.ndarray) -> np.ndarray:
        """(N, D, D B): `basis` for each number of an outcome by itself."""
        return np.kron(np.eye(self.solver.moved.sum()), self.basis(outcomes)[:, None])

    def basis(self, outcomes: np.ndarray) -> np.ndarray:
        """(N, B) the terms of the polynomial and the waves of the process, at `outcomes` (N, G)."""
        u = self.affine_terms(outcomes)[:, None, 1:]
        # Far from the goals the higher terms level off, so that a wild trial has little leverage.
        bounded = np.where(self._powers.sum(1, keepdims=True) <= 1, u, 2 * np.tanh(u / 2))
        waves = np.sin((u + _HALF_PERIOD / 2) * self._frequencies).prod(2)
        return np.hstack([(bounded**self._powers).prod(2), waves])

    def affine_terms(self, outcomes: np.ndarray) -> np.ndarray:
        """(N, 1 + G) a one, and each outcome's place among the goals. A miss is at their centre."""
        places = np.nan_to_num((outcomes - self.solver.skill.goals.centre) / self._radius)
        return np.insert(places, 0, 1, axis=1)

    @functools.cached_property
    def _gain(self) -> float:
        solver, skill = self.solver, self.solver.skill
        centre = skill.goals.centre[None]
        slopes = jacobian(skill.outcomes, skill, solver.solve(skill.outcomes, centre), centre)
        return float(np.sqrt(((slopes[0].T / solver.scale) ** 2).sum() / solver.moved.sum())) or 1.0


class SimulationBelief:
    """The `Belief` of a black box.

    Args:
        discrepancy: The model's features.
        batch: The trials, whose latents are their parameters.
        outcomes: (N, G) where they ended.
        steps: At most so many times is the simulation made linear anew.
        make_policy: `Aiming.policy`.
    """

    def __init__(
        self,
        discrepancy: Discrepancy,
        batch: Batch,
        outcomes: np.ndarray,
        steps: int,
        make_policy: Callable[[Callable[[np.ndarray], np.ndarray]], Policy],
    ) -> None:
        self.discrepancy, self.solver, self._make_policy = (
            discrepancy,
            discrepancy.solver,
            make_policy,
        )
        self.skill, self._count = self.solver.skill, len(self.solver.skill.physics)
        hit = np.isfinite(outcomes[:, 0])
        self._missed = batch.latents[~hit]
        trials, since = np.flatnonzero(hit), 0
        while True:
            history = self._fit(batch[trials], outcomes[trials], steps).among(trials)
            if not history.since:
                break
            # The constants of two worlds cannot be made linear about one point: start afresh.
            trials, since = trials[trials >= history.since], history.since
        self.history = replace(history, since=since)

    def physics(self) -> Physics:
        values = self.skill.constants(self.history.posterior.mean[: self._count])
        spread = np.sqrt(self.history.posterior.covariance.diagonal()[: self._count].clip(0))
        return {
            name: (values[name], stated * float(share))
            for (name, (_, stated)), share in zip(self.skill.physics.items(), spread, strict=True)
        }

    @property
    def noise(self) -> np.ndarray:
        """(G,) the standard deviation of single outcomes and of measuring them."""
        noise = np.zeros(len(self.solver.scale))
        noise[self.solver.moved] = self.history.posterior.noise / self._trust
        return noise * self.solver.scale

    def parameters(self, goals: np.ndarray) -> np.ndarray:
        """(N, P) the parameters that are expected to reach `goals`."""
        solver, moved = self.solver, self.solver.moved
        of_constants, of_parameters, of_outcomes = np.split(
            self._weights, [self._count, self._count + 2 * len(self.skill.parameters.low)]
        )
        of_outcomes = of_outcomes.reshape(moved.sum(), -1).T * solver.scale[moved]

        def predict(parameters: np.ndarray, goals: np.ndarray) -> np.ndarray:
            outcomes = self.skill.outcomes(parameters, goals, self._deviations)
            outcomes[:, moved] += self.discrepancy.basis(self._placed(outcomes)) @ of_outcomes
            return outcomes

        # The rest costs many simulations, and changes slowly with the parameters: rounds settle it.
        found, rest = solver.solve(predict, goals), np.zeros(goals.shape)
        settled = self._linearised(found, goals)[1] @ of_constants
        rows = np.arange(len(goals))
        for _ in range(_ROUNDS):
            before = rest[rows]
            slow = self.discrepancy.of_parameters(found[rows], goals[rows]) @ of_parameters
            rest[np.ix_(rows, moved)] = slow + settled[rows]
            if not len(
                rows := rows[np.abs(rest[rows] - before).max(1) > max(2e-5, solver.tolerance)]
            ):
                break
            aims = goals[rows] - rest[rows] * solver.scale
            found[rows] = solver.solve(predict, goals[rows], aims, found[rows])
        return found

    def distance(
        self, parameters: np.ndarray, goals: np.ndarray, confidence: float | None = None
    ) -> np.ndarray:
        """(N,) how far from `goals` the `parameters` aim: the mean, or a quantile."""
        from scipy.special import gammaincinv, gammaln

        posterior, moved, scale = self.history.posterior, self.solver.moved, self.solver.scale
        outcomes, features = self._features(parameters, goals)
        bias, spread = outcomes - goals, np.zeros((*goals.shape, features.shape[2]))
        spread[:, moved] = features * scale[moved, None]
        bias += spread @ self._weights
        covariance = spread @ posterior.covariance @ spread.mT
        # A last trial that fits no others is as likely the first in a changed world as wild.
        covariance += np.diag((self.history.surprise * scale * moved) ** 2 / (2 * moved.sum()))
        bias = np.nan_to_num(bias, nan=scale.max())
        # The squared distance is taken for the gamma variable of the same mean and variance.
        mean = (bias**2).sum(1) + np.trace(covariance, axis1=1, axis2=2) + 1e-30
        variance = 2 * (covariance**2).sum((1, 2)) + 4 * np.vecdot(
            bias, np.matvec(covariance, bias)
        )
        shape = mean**2 / np.maximum(variance, 1e-6 * mean**2)
        if confidence is None:
            return np.sqrt(mean / shape) * np.exp(gammaln(shape + 0.5) - gammaln(shape))
        return np.sqrt(mean / shape * gammaincinv(shape, confidence))

    def candidates(self) -> tuple[Batch, np.ndarray, np.ndarray]:
        goals = self.skill.goals.spanning(_CANDIDATES)
        if len(self._missed) and not len(self.history.posterior.kept):
            # All trials have missed, perhaps off the edge of the world: stay near its middle.
            goals = 0.4 * goals + 0.6 * self.skill.goals.centre
        parameters, normalise = self.parameters(goals), self.skill.parameters.normalise
        apart = np.linalg.norm(normalise(parameters)[:, None] - normalise(self._missed), axis=2)
        features = self._features(parameters, goals)[1] * self._trust[:, None]
        return Batch(goals, parameters), features, apart / _MISS_RADIUS

    def policy(self) -> Policy:
        return self._make_policy(self.parameters)

    def _placed(self, simulated: np.ndarray) -> np.ndarray:
        """Roughly where `simulated` outcomes lie in the world, which is where the discrepancy is
        looked up. Measured outcomes would not do for that: each would explain its own noise."""
        return simulated + self.discrepancy.affine_terms(simulated) @ self._placement

    def _features(self, parameters: np.ndarray, goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The simulated outcomes (N, G), and all their features (N, D, F)."""
        simulated, slopes = self._linearised(parameters, goals)
        by_parameters = self.discrepancy.of_parameters(parameters, goals)
        by_outcomes = self.discrepancy.of_outcomes(self._placed(simulated))
        return simulated, np.dstack([slopes, by_parameters, by_outcomes])

    def _linearised(
        self, parameters: np.ndarray, goals: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        outcomes, slopes = sensitivities(self.skill, parameters, goals, self._deviations)
        return outcomes, (slopes / self.solver.scale[:, None])[:, self.solver.moved]

    def _fit(self, batch: Batch, outcomes: np.ndarray, steps: int) -> History:
        model, scale, moved = self.discrepancy, self.solver.scale, self.solver.moved
        parameters, goals, priors = batch.latents, batch.goals, model.priors
        self._deviations = self._first_constants(parameters, goals, outcomes)
        self._trust = np.ones(moved.sum())
        by_parameters = model.of_parameters(parameters, goals)
        for step in itertools.count(1):
            simulated, slopes = self._linearised(parameters, goals)
            known = np.flatnonzero(np.isfinite(simulated[:, 0]))
            errors = (outcomes - simulated)[known] * moved
            if step == 1:
                terms = model.affine_terms(simulated[known])
                gram = terms.T @ terms + 0.3 * np.eye(terms.shape[1])
                self._placement = np.linalg.solve(gram, terms.T @ errors)
            by_outcomes = model.of_outcomes(self._placed(simulated))
            features = np.dstack([slopes, by_parameters, by_outcomes])[known] * self._trust[:, None]
            y = ((errors / scale)[:, moved] + slopes[known] @ self._deviations) * self._trust
            # Among so few trials, one that is far off shows a poor simulation, not a wild trial.
            flat, robust = features.reshape(-1, priors.shape[1]), len(known) > 3
            posterior = regress(flat, y.ravel(), priors, robust=robust)
            move = posterior.mean[: self._count] - self._deviations
            trust, farthest = _relative_trust(features, y, posterior), np.abs(move).max(initial=0)
            if step >= steps or (farthest < 10 * self.skill.step and np.ptp(np.log(trust)) < 0.3):
                break
            self._deviations = self._deviations + move / max(1, farthest)
            self._trust = self._trust * trust
            priors = priors[posterior.shares > 1e-4 * posterior.shares.max()]
        # Two trials may just have met a rough spot, and a false change forgets all the others.
        history = regress_in_time(features, y, priors, model.jumps, posterior, fewest=3)
        self._weights = history.posterior.mean.copy()
        self._weights[: self._count] -= self._deviations
        return history.among(known)

    def _first_constants(
        self, parameters: np.ndarray, goals: np.ndarray, outcomes: np.ndarray
    ) -> np.ndarray:
        """A cheap fit of the constants, with a middling discrepancy and noise taken as known."""
        model, scale, moved = self.discrepancy, self.solver.scale, self.solver.moved
        typical = np.median(model.priors, axis=0)[self._count + 2 * parameters.shape[1] :]
        features = model.of_outcomes(outcomes).reshape(-1, len(typical)) * typical
        axes, sizes, _ = np.linalg.svd(features, full_matrices=False)
        shrink = (1 - _FIRST_NOISE / np.hypot(sizes, _FIRST_NOISE))[:, None]

        def whitened(errors: np.ndarray) -> np.ndarray:
            flat = (errors / scale[:, None])[:, moved].reshape(len(axes), errors.shape[2])
            return (flat - axes @ (shrink * (axes.T @ flat))) / _FIRST_NOISE

        return fit_constants(self.skill, parameters, goals, outcomes, whitened)


def _relative_trust(features: np.ndarray, y: np.ndarray, posterior: Posterior) -> np.ndarray:
    """(D,) factors that would make the noise the same in each number of an outcome."""
    kept = posterior.kept.reshape(y.shape)
    squares = (((y - features @ posterior.mean) / posterior.noise) ** 2 * kept).sum(0)
    spare = ((1 - (posterior.deviation(features) / posterior.noise) ** 2).clip(0) * kept).sum(0)
    trust = np.sqrt((spare + 6) / (squares + 6))  # as if six trials had shown them alike
    return trust / np.exp(np.log(trust).mean())
