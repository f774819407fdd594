"""Ask for a throw, run it on the robot, tell where it landed."""

import contextlib
from collections.abc import Iterator, Sequence
from copy import replace
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock
from threadpoolctl import threadpool_limits

from adapt.errors import SimadaptError, check_choice, check_range
from adapt.throwing.adaptation import Adaptation
from adapt.throwing.export import RATE_LIMITS_HZ, Throw, export
from adapt.throwing.methods.catalogue import MAX_BUDGET, METHODS
from adapt.throwing.policy import Policy
from adapt.throwing.pretraining import pretrained_policy
from adapt.throwing.safety import faults
from adapt.throwing.settings import AdaptationConfig
from adapt.throwing.tuning.log import Entry, Log
from adapt.throwing.tuning.measurements import Measurement
from adapt.throwing.tuning.sheets import follow_their_throws, untold


@dataclass
class TuningConfig(AdaptationConfig):
    methods: list[str] = field(default_factory=lambda: ["gauss_newton"])
    rate_hz: float = 500.0
    """Of the robot's controller."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.methods) > 1:
            raise SimadaptError("methods: a tuning folder runs one method, as in methods=[rwpl]")
        check_choice("methods", self.methods[0], METHODS)
        check_range("rate_hz", self.rate_hz, *RATE_LIMITS_HZ)


class Tuner:
    """A tuning folder. Every call reads its log afresh, so commands and scripts can take turns."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        if not (self.folder / "tuning.json").is_file():
            raise SimadaptError(
                f"{folder} is not a tuning folder; `tune new dir={folder}` makes one"
            )
        self.start = Policy.load(self.folder / "start")

    @classmethod
    def create(cls, folder: Path | str, config: TuningConfig | None = None) -> Tuner:
        folder, config = Path(folder), config or TuningConfig()
        method = config.methods[0]
        budget, settings = config.budget_of(method), asdict(getattr(config, method))
        _refuse_used(folder)
        start = start_policy(config, config.seed)
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            _refuse_used(folder)
            start.save(folder / "start")
            Log(method, settings, budget, config.seed, config.rate_hz).save(folder)
        return cls(folder)

    @property
    def log(self) -> Log:
        return Log.load(self.folder)

    def ask(self) -> Throw:
        """The next throw, which is also written to `next/`. It stays the same until it is told."""
        return self.ask_many(1)[0]

    def ask_many(
        self, count: int, rate_hz: float | None = None, budget: int | None = None
    ) -> list[Throw]:
        """Up to `count` throws, as far as the method plans ahead. `budget` replaces the old."""
        check_range("count", count, 1, 100)
        with self._changing() as log:
            if budget is not None:
                check_range("budget", budget, len(log.told) + len(log.waiting), MAX_BUDGET)
                log.budget = budget
            adaptation = self.replay(log)
            log.waiting = log.waiting or _propose(adaptation, count)
            policy, throws = adaptation.policy(), []
            for entry in log.waiting:
                trial = entry.trial
                motion = self.start.decode(trial.latents, trial.yaw)
                expected = policy.expected_error(trial.targets)
                throws.append(
                    export(
                        motion,
                        trial.targets[0],
                        log.rate_hz if rate_hz is None else rate_hz,
                        expected,
                    )
                )
            log.save(self.folder)  # before the files, so that no throw is run that the log lacks
            first = len(log.told) + 1
            throws[0].save(self.folder / "next", throw=first)
            for number, throw in enumerate(throws if len(throws) > 1 else (), first):
                throw.save(self.folder / "next", f"throw_{number}", throw=number)
        return throws

    def tell(
        self,
        x: float | None = None,
        z: float | None = None,
        y: float | None = None,
        *,
        missed: bool = False,
    ) -> dict[int, Entry]:
        """Record the landing of the throw that was asked for. Gives it, by its number."""
        with self._changing() as log:
            if not log.waiting:
                raise SimadaptError(
                    "no throw is waiting for its landing: `tune ask` gives the next, and "
                    "`tune undo` takes the last landing back"
                )
            entry = self._record(log, Measurement(x, z, y, missed))
            self._commit(log)
        return {len(log.told): entry}

    def tell_many(self, measurements: Sequence[Measurement]) -> dict[int, Entry]:
        """Record all of them, or none. Those at the top that the log has already are skipped.

        Rows past the waiting throws go to those that `ask` gives in turn, which rebuilds a folder
        from its spreadsheet.
        """
        with self._changing() as log:
            adaptation, before, unasked = self.replay(log), len(log.told), []
            for measurement in untold(log, measurements):
                if not log.waiting:
                    log.waiting = _propose(adaptation, 1)
                    unasked.append(measurement)
                entry = self._record(log, measurement)
                adaptation.tell(entry.trial, entry.landings)
            if unasked and not follow_their_throws(self.start, log.told[-len(unasked) - 1 :]):
                raise unasked[0].refusal(
                    "from here on, the rows do not fit the throws that `tune ask` would give; "
                    "`tune ask count=N` exports several throws to tell at once"
                )
            self._commit(log)
        return dict(enumerate(log.told[before:], before + 1))

    def undo(self) -> Entry:
        """Take the last landing back. Its throw waits again, to be told anew or thrown again."""
        with self._changing() as log:
            if not log.told:
                raise SimadaptError("there is no landing to take back")
            last = log.told.pop()
            log.undone.append(last)
            # Throws that were chosen in the light of that landing go with it.
            kept = [entry for entry in log.waiting if entry.asked_after <= len(log.told)]
            log.waiting = [replace(last, landing=None), *kept]
            self._commit(log)
        return last

    def policy(self) -> Policy:
        with threadpool_limits(1):
            return self.replay(self.log).policy()

    def replay(self, log: Log) -> Adaptation:
        """The method's state, from the throws as they were exported and their landings."""
        factory = log.method_settings().factory(log.method)
        adaptation = Adaptation(factory, self.start, log.budget, log.seed)
        for entry in log.told:
            adaptation.tell(entry.trial, entry.landings)
        return adaptation

    @contextlib.contextmanager
    def _changing(self) -> Iterator[Log]:
        with FileLock(self.folder / ".lock"), threadpool_limits(1):
            yield self.log

    def _record(self, log: Log, measurement: Measurement) -> Entry:
        if measurement.throw not in (None, len(log.told) + 1):
            raise measurement.refusal(
                f"this is throw {measurement.throw}, but {len(log.told) + 1} is next"
            )
        entry = log.waiting.pop(0)
        entry.landing = measurement.landing(self.start, entry)
        log.told.append(entry)
        return entry

    def _commit(self, log: Log) -> None:
        log.save(self.folder)
        # A file that is out of date must not be thrown by mistake.
        current = {f"throw_{len(log.told) + 1 + index}" for index in range(len(log.waiting))}
        for file in (self.folder / "next").glob("throw*"):
            if file.stem not in current:
                file.unlink()


def _propose(adaptation: Adaptation, count: int) -> list[Entry]:
    trials = adaptation.ask(count, faults)[:count]
    if not trials:
        raise SimadaptError(
            f"the budget of {adaptation.budget} throws is spent; `tune ask budget=N` raises it"
        )
    rows = zip(trials.targets.tolist(), trials.latents.tolist(), trials.yaw.tolist(), strict=True)
    return [Entry(*row, asked_after=adaptation.spent) for row in rows]


def _refuse_used(folder: Path) -> None:
    if (folder / "tuning.json").exists():
        raise SimadaptError(
            f"{folder} is already a tuning folder; go on with it, or choose another"
        )
    if (folder / "policy.json").exists():
        raise SimadaptError(f"{folder} holds a policy; choose another dir=, with start={folder}")


def load_policy(folder: Path | str) -> Policy:
    """A saved policy, or the one that a tuning folder's throws give."""
    folder = Path(folder)
    return Tuner(folder).policy() if (folder / "tuning.json").exists() else Policy.load(folder)


def start_policy(config: AdaptationConfig, seed: int) -> Policy:
    return pretrained_policy(config, seed) if config.start is None else load_policy(config.start)
