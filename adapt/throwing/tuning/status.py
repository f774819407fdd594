"""How good a tuning folder's policy is by now, and whether more throws would help."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from adapt.experiments.comparison import millimetres
from adapt.methods.gauss_newton import plan
from adapt.skills.skill import Physics
from adapt.throwing.policy import Policy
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
    physics: Physics
    """The release and the drag, as the landings show them."""
    news: str | None
    """What to say if the landings have stopped fitting one another."""
    unsettled: bool
    """Whether the last landing fits no others, so that the world may just have changed."""

    @property
    def more_would_help(self) -> bool:
        # Below a millimetre, or a tenth of the scatter of single throws, a gain cannot be seen.
        unknown = self.spent - self.missed < _ENOUGH_TO_TELL_NOISE
        return unknown or self.unsettled or self.gain_m > max(0.0005, 0.1 * self.noise_m)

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
        lines += [self.news] if self.news else []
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
        belief, policy = adaptation.belief(), adaptation.policy()
        along = belief.forecast(policy)  # type: ignore[arg-type]  # they are of one kind
        reducible = np.subtract(
            *(np.linalg.norm(plan(belief, count)[1], axis=1).mean() for count in (0, _MORE))
        )
    turning = 0.0
    if isinstance(policy, Policy):
        turning = policy.field("turning_error", policy.workspace.targets.even(64)).mean()
    landings = adaptation.seen(slice(None))[1][:, [0, -1]] if log.told else np.empty((0, 2))
    hit = np.isfinite(landings[:, 0])
    return Status(
        log.method,
        len(log.told),
        log.budget,
        int((~hit).sum()),
        len(log.waiting),
        Field(along.box, np.hypot(along.values, turning)),
        belief.posterior.noise,
        [log.told[index].number for index in belief.history.doubted],
        float(np.sqrt(2 / np.pi) * reducible),
        landings[hit],
        belief.physics(),
        log.news(belief.history, "throw"),
        belief.history.surprise > 0,
    )
