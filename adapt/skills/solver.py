"""Invert a black-box simulation: for the parameters that reach goals, and for its constants."""

from collections.abc import Callable

import numpy as np

from adapt.errors import SimadaptError
from adapt.skills.interfaces import Predict
from adapt.skills.skill import Skill, spelled

_CONSTANT_STEP = 12  # standard deviations, for each unit of a skill's step in its parameters
_SMOOTH = 1e-4  # of `scale`: a simulation that jitters more is blurred
_SAMPLES = 1024
_ITERATIONS, _PULLED = 40, 4
_SOLVED, _REACHED = 2e-6, 0.01  # of `scale`


class Solver:
    """Damped Gauss-Newton steps on many goals at once, within the bounds.

    All goals start from one reference, and spare parameters stay near it. So neighbouring goals
    get alike parameters, and what a trial teaches carries over to them.

    Attributes:
        skill: The one given, blurred if its simulation is rough.
        tolerance: The error, as a share of `scale`, below which a goal counts as solved.
        scale: (G,) how far outcomes spread, which puts their numbers in one unit.
        moved: (G,) which numbers of an outcome depend on the parameters. Others only repeat the
            goal, as the height does at which a ball's landing is taken.
    """

    def __init__(self, skill: Skill) -> None:
        self.skill, goals = skill, skill.goals
        # Random samples of many parameters are mostly wild, so they shrink towards the centre.
        rng, size = np.random.default_rng(0), len(skill.parameters.low)
        shrink = rng.uniform(0.1 if size > len(goals.low) else 1, 1, (_SAMPLES, 1))
        samples = shrink * rng.uniform(-1, 1, (_SAMPLES, size))
        centres = np.tile(goals.centre, (_SAMPLES, 1))
        outcomes = skill.outcomes(skill.parameters.restore(samples), centres)
        hit = np.isfinite(outcomes[:, 0])
        if not hit.any():
            raise SimadaptError(
                f"simulate cannot reach any goal: all of {_SAMPLES} parameters within the bounds "
                "gave a miss"
            )
        self._samples, self._outcomes = samples[hit], outcomes[hit]
        spread = np.subtract(*np.quantile(self._outcomes, [0.75, 0.25], axis=0))
        self.moved = np.ptp(self._outcomes, axis=0) > 1e-9 * (np.abs(goals.centre) + goals.size)
        largest = goals.size.max() or np.inf
        self.scale = np.maximum(goals.size / 2, np.minimum(spread, largest) / 2)
        self.scale[self.scale == 0] = self.scale.max() or 1
        self.tolerance = _SOLVED
        nearest = self._samples[self._distances(self._outcomes - goals.centre).argsort()[:4]]
        if (jitter := self._jitter(nearest)) > _SMOOTH:
            self.skill = skill.blurred(min(0.4 * np.sqrt(jitter), 0.06))
            self.tolerance = jitter / 3
        self._reference = self._central_solution()

    def check_reach(self) -> None:
        """Refuse a skill whose simulation cannot reach all its goals."""
        goals = self.skill.goals.spanning(64)
        reached = self.skill.outcomes(self.solve(self.skill.outcomes, goals), goals)
        worst = (distances := self._distances(reached - goals)).argmax()
        if distances[worst] > _REACHED + 3 * self.tolerance:
            nearest = spelled(reached[worst]) if np.isfinite(distances[worst]) else "a miss"
            raise SimadaptError(
                f"simulate cannot reach the goal {spelled(goals[worst])} within the bounds of the "
                f"parameters (the nearest outcome is {nearest}): widen them, or narrow the goals"
            )

    def solve(
        self,
        predict: Predict,
        goals: np.ndarray,
        aims: np.ndarray | None = None,
        near: np.ndarray | None = None,
    ) -> np.ndarray:
        """(N, P) the parameters for `goals` (N, G) whose predicted outcomes are nearest to `aims`.

        The aims are the goals by default. `near` (N, P) are solutions for nearly the same aims.
        """
        bounds, aims = self.skill.parameters, goals if aims is None else aims
        starts = (
            np.tile(self._reference, (len(goals), 1)) if near is None else bounds.normalise(near)
        )
        anchor = self._reference if near is None else None
        found, distances = self._descend(predict, goals, aims, starts, anchor)
        # Past a fold or a gap of misses, try again from the samples that came nearest.
        for rank in range(3 if near is None else 0):
            if not len(stuck := np.flatnonzero(distances > _REACHED / 5 + 3 * self.tolerance)):
                break
            order = self._distances(self._outcomes - aims[stuck, None]).argsort(1)
            starts = self._samples[order[:, min(rank**2, order.shape[1] - 1)]]
            again, nearer = self._descend(
                predict, goals[stuck], aims[stuck], starts, self._reference
            )
            better = nearer < 0.8 * distances[stuck]
            found[stuck[better]], distances[stuck[better]] = again[better], nearer[better]
        return bounds.clip(bounds.restore(found))

    def _jitter(self, points: np.ndarray) -> float:
        """How far outcomes stray from a cubic, along short lines from these normalised `points`."""
        skill, along = self.skill, np.linspace(0, 1, 24) ** 1.1
        direction = -np.sign(points) * np.random.default_rng(0).uniform(0.02, 0.05, points.shape)
        lines = (points[:, None] + along[:, None] * direction[:, None]).reshape(-1, points.shape[1])
        goals = np.tile(skill.goals.centre, (len(lines), 1))
        outcomes = skill.outcomes(skill.parameters.restore(lines), goals) / self.scale
        outcomes, cubic = outcomes.reshape(len(points), len(along), -1), np.vander(along, 4)
        strays = np.sqrt(
            ((outcomes - cubic @ np.linalg.pinv(cubic) @ outcomes) ** 2).sum(2).mean(1)
        )
        return float(np.median(np.nan_to_num(strays)))

    def _central_solution(self) -> np.ndarray:
        """Of the ways to reach the middle goal, the one nearest to the middle of the bounds."""
        centre = self.skill.goals.centre
        starts = self._samples[self._distances(self._outcomes - centre).argsort()[:16]]
        starts = np.vstack([0 * starts[0], starts])
        goals = np.tile(centre, (len(starts), 1))
        found, distances = self._descend(self.skill.outcomes, goals, goals, starts, starts[0])
        return found[
            np.lexsort([(found**2).sum(1), distances.clip(_REACHED / 5 + 3 * self.tolerance)])[0]
        ]

    def _distances(self, errors: np.ndarray) -> np.ndarray:
        return np.nan_to_num(np.linalg.norm(errors / self.scale, axis=-1), nan=np.inf)

    def _descend(
        self,
        predict: Predict,
        goals: np.ndarray,
        aims: np.ndarray,
        starts: np.ndarray,
        anchor: np.ndarray | None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """From `starts`; all parameters here are normalised. Also gives the distances left."""
        bounds, found = self.skill.parameters, starts.copy()
        errors = aims - predict(bounds.restore(found), goals)
        distances, going = self._distances(errors), np.isfinite(errors[:, 0])
        for iteration in range(_ITERATIONS):
            if not len(rows := np.flatnonzero(going & (distances > self.tolerance))):
                break
            slopes = jacobian(predict, self.skill, bounds.restore(found[rows]), goals[rows])
            slopes /= self.scale[:, None]
            pulled = anchor is not None and iteration < _PULLED
            pull = (anchor if pulled else found[rows]) - found[rows]
            for damping, share in ((1e-10, 1), (1e-3, 0.5), (1e-2, 0.2), (0.1, 0.05), (1, 0.01)):
                wanted = errors[rows] / self.scale
                step = _bounded_step(slopes, wanted, found[rows], pull, damping)
                tried = (found[rows] + share * step).clip(-1, 1)
                left = aims[rows] - predict(bounds.restore(tried), goals[rows])
                better = self._distances(left) < 0.9995 * distances[rows]
                found[rows[better]], errors[rows[better]] = tried[better], left[better]
                rows, slopes, pull = rows[~better], slopes[~better], 0 * pull[~better]
                if not len(rows):
                    break
            going[rows], distances = False, self._distances(errors)
        return found, distances


def _bounded_step(
    slopes: np.ndarray, errors: np.ndarray, at: np.ndarray, pull: np.ndarray, damping: float
) -> np.ndarray:
    """The step nearest to `pull` that removes `errors`. Parameters pressed on a bound stay."""
    free = np.ones(at.shape, bool)
    for _ in range(3):
        usable, drift = slopes * free[:, None], pull * free
        gram = usable @ usable.mT + damping * np.eye(errors.shape[1])
        wanted = errors[..., None] - usable @ drift[..., None]
        step = drift + (usable.mT @ np.linalg.solve(gram, wanted))[..., 0]
        if not (pressed := (np.abs(at) >= 1) & (step * at > 0)).any():
            break
        free &= ~pressed
    return step


def jacobian(
    predict: Predict, skill: Skill, parameters: np.ndarray, goals: np.ndarray
) -> np.ndarray:
    """(N, G, P) how outcomes move with the normalised `parameters` (N, P); zero beside a miss."""
    (count, size), bounds = parameters.shape, skill.parameters
    at = bounds.normalise(parameters)
    steps = np.where(at > 0, -skill.step, skill.step)  # inwards, to stay in the bounds
    nudged = bounds.restore(at[:, None] + steps[:, None] * np.eye(size + 1, size))
    moved = predict(nudged.reshape(-1, size), np.repeat(goals, size + 1, axis=0))
    moved = moved.reshape(count, size + 1, goals.shape[1])
    return np.nan_to_num((moved[:, :-1] - moved[:, -1:]).mT / steps[:, None])


def sensitivities(
    skill: Skill, parameters: np.ndarray, goals: np.ndarray, deviations: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Simulated outcomes (N, G), and their slopes (N, G, K) in each constant's deviation.

    `deviations` (K,) place the constants, as in `Skill.constants`.
    """
    outcomes = skill.outcomes(parameters, goals, deviations)
    slopes = np.zeros((*outcomes.shape, len(deviations)))
    width = _CONSTANT_STEP * skill.step
    for index, step in enumerate(width * np.eye(len(deviations))):
        slopes[..., index] = skill.outcomes(parameters, goals, deviations + step) - outcomes
    return outcomes, np.nan_to_num(slopes) / width


def fit_constants(
    skill: Skill,
    parameters: np.ndarray,
    goals: np.ndarray,
    outcomes: np.ndarray,
    weigh: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    """(K,) the deviations z of the constants that make |weigh(errors)|^2 + |z|^2 least.

    `weigh` is linear, from the errors (N, G, M) of the simulation to (rows, M). Trials that missed,
    in the world or in the simulation as it was given, are left out.
    """
    deviations = np.zeros(len(skill.physics))
    usable = np.isfinite(outcomes - skill.outcomes(parameters, goals))

    def residuals(at: np.ndarray) -> np.ndarray:
        errors = np.where(usable, outcomes - skill.outcomes(parameters, goals, at), 0)
        return np.concatenate([weigh(errors[..., None])[:, 0], -at])

    errors = residuals(deviations)
    for _ in range(30 if len(deviations) else 0):
        slopes = sensitivities(skill, parameters, goals, deviations)[1] * usable[..., None]
        step = np.linalg.lstsq(np.vstack([weigh(slopes), np.eye(len(deviations))]), errors)[0]
        step /= max(1, np.abs(step).max() / 2)
        for share in (1, 0.5, 0.2, 0.05):
            if (left := residuals(deviations + share * step)) @ left < errors @ errors:
                deviations, errors = deviations + share * step, left
                break
        else:
            break
        if np.abs(step).max() < 50 * skill.step**2:
            break
    return deviations
