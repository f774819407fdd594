"""Ask for a throw, run it on the robot, tell where it landed."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from threadpoolctl import threadpool_limits

from adapt.errors import SimadaptError, check_range
from adapt.methods import MethodFactory
from adapt.methods.catalogue import MAX_BUDGET, METHODS, method_factory, needs_mapper
from adapt.storage import Stored
from adapt.throwing.export import RATE_LIMITS_HZ, Throw, export_trial
from adapt.throwing.kinds import AnyAdaptation, AnyPolicy, adaptation_of, load_saved
from adapt.throwing.policy import Policy
from adapt.throwing.policy.pretraining import pretrained_policy
from adapt.throwing.safety import faults
from adapt.throwing.settings import AdaptationConfig
from adapt.throwing.tuning import joint_logs
from adapt.throwing.tuning.identity import record_one, record_sheet
from adapt.throwing.tuning.joint_logs import JointLog
from adapt.throwing.tuning.measurements import Measurement
from adapt.tuning.folder import TuningFolder
from adapt.tuning.log import Entry, Log, trials_of

OwnMethods = Mapping[str, MethodFactory] | None


@dataclass
class TuningConfig(AdaptationConfig):
    methods: list[str] = field(default_factory=lambda: ["gauss_newton"])
    rate_hz: float = 500.0
    """Of the robot's controller."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.methods) > 1:
            raise SimadaptError("methods: a tuning folder runs one method, as in methods=[rwpl]")
        check_range("rate_hz", self.rate_hz, *RATE_LIMITS_HZ)


class Tuner:
    """A tuning folder. Every call reads its log afresh, so commands and scripts can take turns.

    Args:
        folder: One that `create` made.
        own_methods: By name, the class of the folder's method if that is a user's own.
    """

    def __init__(self, folder: Path | str, own_methods: OwnMethods = None) -> None:
        self.folder, self.own_methods = Path(folder), own_methods or {}
        self._store = TuningFolder(self.folder, _upgrade)
        if not self._store.exists:
            raise SimadaptError(
                f"{folder} is not a tuning folder; `tune new dir={folder}` makes one"
            )
        self.start = load_saved(self.folder / "start")

    @classmethod
    def create(
        cls, folder: Path | str, config: TuningConfig | None = None, own_methods: OwnMethods = None
    ) -> Tuner:
        """Make the folder. It is refused where it would replace anything."""
        store, config = TuningFolder(Path(folder)), config or TuningConfig()
        ((method, (_, budget)),) = config.plans(own_methods).items()
        if method in METHODS and method in (own_methods or {}):
            raise SimadaptError(f"own_methods.{method} is named like a built-in one: rename it")
        if (store.path / "policy.json").exists():
            raise SimadaptError(
                f"{folder} holds a policy; choose another dir=, with start={folder}"
            )
        store.check_unused("next", "status.png")
        settings = getattr(config, method) if method in METHODS else None
        log = Log(method, settings, budget, config.seed, {"rate_hz": config.rate_hz})
        store.create(log, start_policy(config, config.seed, own_methods).save)
        return cls(folder, own_methods)

    @property
    def log(self) -> Log:
        return self._store.load()

    @property
    def rate_hz(self) -> float:
        """Of the robot's controller."""
        return Stored(self.log.setup, self._log_path).read("rate_hz", float)

    def ask(self) -> Throw:
        """The next throw, which is also written to `next/`. It stays the same until it is told."""
        return self.ask_many(1)[0]

    def ask_many(
        self, count: int, rate_hz: float | None = None, budget: int | None = None
    ) -> list[Throw]:
        """Up to `count` throws, as far as the method plans ahead. `budget` replaces the old."""
        check_range("count", count, 1, 100)
        rate_hz = self.rate_hz if rate_hz is None else rate_hz
        with self._changing() as log:
            if budget is not None:
                check_range("budget", budget, len(log.told) + len(log.waiting), MAX_BUDGET)
                log.budget = budget
            adaptation = self.replay(log)
            if not log.waiting:
                _hand_out(log, adaptation, count)
            policy, throws = adaptation.policy(), {}
            for entry in log.waiting:
                throws[entry.number] = export_trial(policy, self.start, trials_of([entry]), rate_hz)
            names = {"throw": log.waiting[0].number}
            names |= {f"throw_{number}": number for number in throws if len(throws) > 1}
            files = [f"{name}.{kind}" for name in names for kind in ("csv", "json")]
            for file in files:
                if file not in log.exported and (self.folder / "next" / file).exists():
                    raise SimadaptError(f"{self.folder / 'next' / file} is in the way: move it")
            log.exported, log.just_told = sorted({*log.exported, *files}), False
            self._store.save(log)  # before the files, so that no throw is run that the log lacks
            for name, number in names.items():
                throws[number].save(self.folder / "next", name, throw=number)
        return list(throws.values())

    def tell(
        self,
        x: float | None = None,
        z: float | None = None,
        y: float | None = None,
        *,
        missed: bool = False,
        throw: int | None = None,
        log: JointLog | None = None,
    ) -> dict[int, Entry]:
        """Record where the ball's centre came down, in metres in the base frame.

        The landing is that of the number `throw`, by default the first that waits. Gives what was
        recorded, by its number. For a whole arm, `log` is what its encoders read during the throw.
        """
        return self.tell_one(Measurement(x, z, y, missed, throw), misses_repeat=True, joints=log)

    def tell_one(
        self, measurement: Measurement, misses_repeat: bool = False, joints: JointLog | None = None
    ) -> dict[int, Entry]:
        """`tell`. A second unnumbered miss is taken for a slip, unless `misses_repeat`."""
        with self._changing() as log:
            entry = record_one(self.start, log, measurement, misses_repeat)
            if joints is not None:
                joint_logs.keep(self.start, log, self._log_path, entry, joints)
            self._commit(log)
        return {entry.number: entry}

    def tell_joints(self, joints: JointLog, throw: int | None = None) -> int:
        """Keep an encoder log by itself: that of `throw`, by default the first that waits, or
        else the last. Gives its number."""
        with self._changing() as log:
            entries = log.waiting + log.told[::-1]
            if not (found := [entry for entry in entries if throw in (None, entry.number)]):
                raise SimadaptError(f"there is no throw {throw or 1}: `tune ask` gives the next")
            joint_logs.keep(self.start, log, self._log_path, found[0], joints)
            self._store.save(log)
        return found[0].number

    def tell_many(self, measurements: Sequence[Measurement]) -> dict[int, Entry]:
        """Record all the rows of a sheet that are new or corrected, or else none.

        Rows past the waiting throws go to those that `ask` gives in turn, which rebuilds a folder
        from its sheet.
        """
        with self._changing() as log:
            replayed: list[AnyAdaptation] = []

            def hand_out_next() -> None:
                replayed[:] = [log.replayed(replayed[0]) if replayed else self.replay(log)]
                _hand_out(log, replayed[0], 1)

            entries = record_sheet(self.start, log, measurements, hand_out_next)
            self._commit(log)
        return {entry.number: entry for entry in entries}

    def undo(self, throw: int | None = None) -> Entry:
        """Take back the landing of `throw`, by default the last. That throw waits again."""
        with self._changing() as log:
            told = [entry for entry in log.told if throw in (None, entry.number)]
            if not told:
                which = "" if throw is None else f" of throw {throw}"
                raise SimadaptError(f"there is no landing{which} to take back")
            log.undo(told[-1])
            joint_logs.keep(self.start, log, self._log_path, told[-1], None)
            self._commit(log)
        return told[-1]

    def policy(self) -> AnyPolicy:
        """The policy that the throws so far give."""
        with threadpool_limits(1):
            return self.replay(self.log).policy()

    def news(self) -> str | None:
        """A sentence on the landings if they have stopped fitting one another."""
        log = self.log
        with threadpool_limits(1):
            judge = adaptation_of(method_factory("gauss_newton"), self._start(log), log.budget, 0)
            return log.news(log.replayed(judge).belief().history, "throw")

    def replay(self, log: Log) -> AnyAdaptation:
        """The method's state, from the throws as they were exported and their landings."""
        factory = log.factory(self.own_methods)
        return log.replayed(adaptation_of(factory, self._start(log), log.budget, log.seed, faults))

    @property
    def _log_path(self) -> Path:
        return self.folder / "tuning.json"

    def _start(self, log: Log) -> AnyPolicy:
        return joint_logs.with_servos(self.start, log, self._log_path)

    @contextlib.contextmanager
    def _changing(self) -> Iterator[Log]:
        with self._store.lock(), threadpool_limits(1):
            yield self.log

    def _commit(self, log: Log) -> None:
        # A file that is out of date must not be thrown by mistake.
        current = {f"throw_{entry.number}" for entry in log.waiting}
        for name in [name for name in log.exported if Path(name).stem not in current]:
            (self.folder / "next" / Path(name).name).unlink(missing_ok=True)
            log.exported.remove(name)
        self._store.save(log)


def _hand_out(log: Log, adaptation: AnyAdaptation, count: int) -> None:
    if not (trials := adaptation.ask(count)[:count]):
        raise SimadaptError(
            f"the budget of {adaptation.budget} throws is spent; `tune ask budget=N` raises it"
        )
    log.hand_out(trials)


def _upgrade(meta: Stored) -> None:
    """Version 1 had throwing's own words, and numbered throws by their place in the log."""
    number = 0
    for key in ("told", "waiting", "undone"):
        entries = []
        for index, stored in enumerate(meta.read(key, list[dict])):
            number += key != "undone"
            old = Stored({f"{key}.{index}.{name}": v for name, v in stored.items()}, meta.path)
            kinds: dict[str, object] = {"target": list[float], "latent": list[float], "yaw": float}
            kinds |= {"asked_after": int, "landing": list[float] | None}
            target, latent, yaw, after, landing = (
                old.read(f"{key}.{index}.{name}", kind) for name, kind in kinds.items()
            )
            place = after + 1 if key == "undone" else number
            entries.append(vars(Entry(place, target, latent, [yaw], after, landing)))
        meta[key] = entries
    names = ["throw", *(f"throw_{entry['number']}" for entry in meta["waiting"])]
    meta["exported"] = [f"{name}.{kind}" for name in names for kind in ("csv", "json")]
    meta["setup"], meta["just_told"] = {"rate_hz": meta.read("rate_hz", float)}, False


def load_policy(folder: Path | str, own_methods: OwnMethods = None) -> AnyPolicy:
    """A saved policy, or the one that a tuning folder's throws give."""
    if TuningFolder(Path(folder)).exists:
        return Tuner(folder, own_methods).policy()
    return load_saved(Path(folder))


def start_policy(config: AdaptationConfig, seed: int, own_methods: OwnMethods = None) -> AnyPolicy:
    """The policy that `config.start` names, or else the pretrained one."""
    start = None if config.start is None else load_policy(config.start, own_methods)
    if isinstance(start, Policy) or (start is None and config.robot.joints):
        return start or pretrained_policy(config, seed)
    from adapt.throwing.whole_arm.learning.pretraining import planned_policy, with_networks

    start = start or planned_policy(config)
    if start.networks is None and any(map(needs_mapper, config.methods)):
        return with_networks(start, config, seed)
    return start
