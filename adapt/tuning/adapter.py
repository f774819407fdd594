"""Adapt a skill of your own: ask for a trial, run it on the robot, tell how it ended."""

import contextlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from adapt.errors import SimadaptError, check_choice, check_range
from adapt.methods import MethodFactory
from adapt.methods.catalogue import CONFIGS, MAX_BUDGET, OWN_METHOD_BUDGET, needs_mapper
from adapt.skills.aiming import SimulationAiming
from adapt.skills.belief import SimulationBelief
from adapt.skills.interfaces import Batch
from adapt.skills.policies import NetworkPolicy, SkillPolicy
from adapt.skills.pretraining import pretrain
from adapt.skills.skill import Physics, Skill, spelled
from adapt.tuning.folder import TuningFolder
from adapt.tuning.log import Entry, Log
from adapt.tuning.loop import Adaptation

_LOGGER = logging.getLogger("adapt")
_FARTHEST = 30  # scales from the goal: no sound trial ends there, but one in other units does


@dataclass(frozen=True)
class Trial:
    """One thing to try on the robot."""

    number: int
    """From 1."""
    goal: np.ndarray
    """(G,) what it is meant to bring about."""
    parameters: np.ndarray
    """(P,) within the skill's bounds."""


class SkillAdaptation(Adaptation):
    """The loop for a black-box skill."""

    def belief(self) -> SimulationBelief:
        return super().belief()  # type: ignore[return-value]

    def judged(self, rows: slice) -> tuple[Batch, np.ndarray]:
        batch, outcomes = self.seen(rows)
        return Batch(batch.goals, self.start.decode(batch.latents)), outcomes

    def judges_start(self) -> SkillPolicy:
        return self.start.aiming().start()


class Adapter:
    """Moves a `Skill` from its simulation to the world, in few trials.

    Args:
        skill: What to adapt. It is refused if its simulation cannot reach all its goals.
        method: The name of a built-in method, or a class of your own.
        budget: The most trials that `ask` gives; by default the method's own number.
        seed: For all that is random.
        dir: A folder that keeps the trials. The same call goes on from it after a crash, and may
            raise the budget.
        settings: The config of a built-in method, such as `RwplConfig(iterations=3)`.
    """

    def __init__(
        self,
        skill: Skill,
        method: str | MethodFactory = "gauss_newton",
        budget: int | None = None,
        seed: int = 0,
        dir: Path | str | None = None,
        settings: Any = None,
    ) -> None:
        self.skill, self._own = skill, {} if isinstance(method, str) else {"own": method}
        name = method if isinstance(method, str) else "own"
        if not self._own:
            check_choice("method", name, CONFIGS)
            if not isinstance(settings, CONFIGS[name] | None):
                raise SimadaptError(f"settings must be a {CONFIGS[name].__name__}")
        config = None if self._own else settings or CONFIGS[name]()
        default = config.budget if config else OWN_METHOD_BUDGET
        self._log = Log(name, config, default if budget is None else budget, seed, _facts(skill))
        check_range("budget", self._log.budget, 0, MAX_BUDGET)
        check_range("seed", seed, 0, 2**31)

        self._threads, self._aiming = ThreadpoolController(), SimulationAiming(skill)
        self._folder = None if dir is None else TuningFolder(Path(dir))
        self._adaptation: SkillAdaptation | None = None
        self._heard: list[Entry] = []
        self._news: str | None = None
        if self._folder and self._folder.exists:
            self._start = self._reopen(self._folder, budget, settings)
            return
        if self._folder:
            self._folder.check_unused()
        networks = pretrain(self._aiming, seed=seed) if needs_mapper(name) else None
        self._start = networks or self._aiming.start()
        if self._folder:
            self._folder.create(self._log, networks.save_networks if networks else None)

    @property
    def spent(self) -> int:
        """How many trials have been told."""
        with self._current():
            return len(self._log.told)

    def ask(self) -> Trial:
        """The next trial. It stays the same until it is told."""
        with self._changing() as log:
            if not log.waiting:
                if not (trials := self._replayed().ask()[:1]):
                    raise SimadaptError(
                        f"the budget of {log.budget} trials is spent; budget= sets another"
                    )
                log.hand_out(trials)
        entry = log.waiting[0]
        parameters = self._start.decode(np.array([entry.latent]))[0]
        return Trial(entry.number, np.array(entry.goal), parameters)

    def tell(self, outcome: Any, trial: Trial | int | None = None) -> None:
        """Record how the trial that `ask` gave ended: an `outcome` (G,), or None for a miss.

        With `trial`, or its number, it is refused if another is waiting. If the trials have
        stopped fitting one another, the logger `adapt` warns of it.
        """
        number = trial.number if isinstance(trial, Trial) else trial
        with self._changing() as log:
            if not log.waiting:
                raise SimadaptError(
                    "no trial is waiting for its outcome: `ask` gives the next, and `undo` takes "
                    "the last outcome back"
                )
            if number not in (None, (entry := log.waiting[0]).number):
                raise SimadaptError(f"this is trial {number}, but {entry.number} is waiting")
            log.record(entry, self._checked(outcome, np.array(entry.goal)))
        if not needs_mapper(log.method):  # the paper's methods spend too many trials to judge each
            with self._current():
                news = log.news(self._replayed().belief().history)
            if news and news != self._news:
                _LOGGER.warning(news)
            self._news = news

    def undo(self) -> None:
        """Take the last outcome back. Its trial waits again, to be told anew or run again."""
        with self._changing() as log:
            if not log.told:
                raise SimadaptError("there is no outcome to take back")
            log.undo(log.told[-1])

    def policy(self) -> SkillPolicy:
        """The best policy by now; `parameters(goals)` is its (N, P) for `goals` (N, G)."""
        with self._current():
            return self._replayed().policy()

    def physics(self) -> Physics:
        """By name, the value of each constant as now believed, and its standard deviation."""
        with self._current():
            return self._replayed().belief().physics()

    def noise(self) -> np.ndarray:
        """(G,) the standard deviation of single outcomes and of measuring them, as now believed."""
        with self._current():
            return self._replayed().belief().noise

    def expected_error(self, goals: Any, confidence: float | None = None) -> np.ndarray:
        """(N,) how far the policy's aim is expected to lie from `goals` (N, G), in their units.

        With a `confidence` such as 0.9, it is the distance within which the aim lies with that
        probability. Single outcomes scatter about the aim by `noise` more.
        """
        if confidence is not None:
            check_range("confidence", confidence, 0.001, 0.9999)
        goals = self.skill.checked_goals(goals)
        with self._current():
            adaptation = self._replayed()
            parameters = adaptation.policy().parameters(goals)
            return adaptation.belief().distance(parameters, goals, confidence)

    def _checked(self, outcome: Any, goal: np.ndarray) -> list[float] | None:
        form = f"an outcome is {len(goal)} finite number(s), or None for a miss, not {outcome!r}"
        try:
            values = np.array(np.nan * goal if outcome is None else outcome, float).ravel()
        except (TypeError, ValueError) as error:
            raise SimadaptError(form) from error
        if len(values) == len(goal) and np.isnan(values).any():
            return None  # as `simulate` writes a miss
        if len(values) != len(goal) or not np.isfinite(values).all():
            raise SimadaptError(form)
        if (np.abs(values - goal) > _FARTHEST * self._aiming.scale).any():
            raise SimadaptError(
                f"the outcome {spelled(values)} cannot be right for the goal {spelled(goal)}: "
                "give it in the units of the goals, or None for a miss"
            )
        return values.tolist()

    def _reopen(self, folder: TuningFolder, budget: int | None, settings: Any) -> SkillPolicy:
        given = self._log
        with self._changing() as log:
            pairs = {key: (log.setup.get(key), value) for key, value in given.setup.items()}
            pairs |= {"method": (log.method, given.method), "seed": (log.seed, given.seed)}
            pairs |= {"settings": (log.settings, settings)} if settings else {}
            for key, (stored, value) in pairs.items():
                if stored != value:
                    raise SimadaptError(
                        f"{folder.path} was begun with {key}={stored}, not {value}: give the "
                        "same, or another dir"
                    )
            if budget is not None:
                check_range("budget", budget, len(log.told) + len(log.waiting), MAX_BUDGET)
                log.budget = budget
        if needs_mapper(log.method):
            return NetworkPolicy.load_networks(folder.path / "start", self._aiming)
        return self._aiming.start()

    @contextlib.contextmanager
    def _current(self) -> Iterator[None]:
        """With the log as it is on disk, which another process may have added to."""
        lock = self._folder.lock() if self._folder else contextlib.nullcontext()
        with lock, self._threads.limit(limits=1):
            self._log = self._folder.load() if self._folder else self._log
            yield

    @contextlib.contextmanager
    def _changing(self) -> Iterator[Log]:
        with self._current():
            yield self._log
            if self._folder:
                self._folder.save(self._log)

    def _replayed(self) -> SkillAdaptation:
        """The method's state. It is built anew only if the log is no longer what it has heard."""
        log, known = self._log, self._adaptation
        if not (known and known.budget == log.budget and log.told[: known.spent] == self._heard):
            known = SkillAdaptation(log.factory(self._own), self._start, log.budget, log.seed)
        self._adaptation = None  # a failure on the way must not leave it half told
        self._adaptation, self._heard = log.replayed(known), list(log.told)
        return known


def _facts(skill: Skill) -> dict[str, Any]:
    """What must stay the same for logged trials to keep their meaning."""
    boxes = {"goals": skill.goals, "parameters": skill.parameters}
    return {name: [box.low.tolist(), box.high.tolist()] for name, box in boxes.items()}
