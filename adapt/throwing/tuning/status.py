"""How good a tuning folder's policy is by now, and whether more throws would help."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from adapt.throwing.comparison import millimetres
from adapt.throwing.methods.gauss_newton import GaussNewton, GaussNewtonConfig
from adapt.throwing.targets import Field
from adapt.throwing.tuning.folder import Tuner

_MORE = 5
_ENOUGH_TO_TELL_NOISE = 6


@dataclass(frozen=True)
class Status:
    method: str
    spent: int
    budget: int
    missed: int
    waiting: int
    expected_error: Field
    """Of the aim, over the (x, z) of the targets. Each throw scatters by `noise_m` more."""
    noise_m: float
    doubted: list[int]
    """The numbers of the throws whose landings look like wild measurements."""
    gain_m: float
    """What five more throws are expected to take off the mean error."""
    landings: np.ndarray

    @property
    def more_would_help(self) -> bool:
        # Below a millimetre, or a tenth of the scatter of single throws, a gain cannot be seen.
        unknown = self.spent - self.missed < _ENOUGH_TO_TELL_NOISE
        return unknown or self.gain_m > max(0.0005, 0.1 * self.noise_m)

    def __str__(self) -> str:
        errors = self.expected_error.values
        mean, largest = millimetres(errors.mean()), millimetres(errors.max())
        lines = [
            f"Throws spent: {self.spent} of {self.budget}, with {self.method}; {self.missed} "
            f"missed, {self.waiting} waiting for a landing",
            f"Expected error: mean {mean} mm, max {largest} mm",
        ]
        if self.spent - self.missed >= _ENOUGH_TO_TELL_NOISE:
            lines.append(
                f"Scatter of single throws and of measuring: about {millimetres(self.noise_m)} mm"
            )
        if self.doubted:
            lines.append(f"Landings that fit no others: throw {', '.join(map(str, self.doubted))}")
        verdict = "would help" if self.more_would_help else "would not help much"
        lines.append(
            f"More throws {verdict}: {_MORE} more should gain about {millimetres(self.gain_m)} mm"
        )
        return "\n".join(lines)


def tuning_status(tuner: Tuner) -> Status:
    """Whatever the method, its policy is judged by `gauss_newton`'s model of the logged throws."""
    log = tuner.log
    with threadpool_limits(1):
        adaptation = tuner.replay(log)
        throws, landings = adaptation.in_plane(slice(None))
        judge = GaussNewton(tuner.start, log.budget, np.random.default_rng(0), GaussNewtonConfig())
        if log.told:
            judge.tell(throws, landings[:, ::2])
        policy = adaptation.policy()
        along = judge.forecast(policy)
        reducible = judge.plan(0)[1].mean() - judge.plan(_MORE)[1].mean()
    turning = policy.field("turning_error", policy.workspace.targets.even(64)).mean()
    hit = np.flatnonzero(np.isfinite(landings[:, 0]))
    return Status(
        log.method,
        len(log.told),
        log.budget,
        len(log.told) - len(hit),
        len(log.waiting),
        Field(along.box, np.hypot(along.values, turning)),
        judge.posterior.noise,
        (hit[~judge.posterior.kept] + 1).tolist() if len(hit) == len(judge.posterior.kept) else [],
        float(np.sqrt(2 / np.pi) * reducible),
        landings[hit, ::2],
    )
