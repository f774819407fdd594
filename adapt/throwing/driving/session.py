"""Throw, measure and tell, until the budget is spent or more throws would not help."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from copy import replace
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from adapt.errors import SimadaptError, check_choice, check_range
from adapt.throwing.arms.arm import Arm
from adapt.throwing.driving import AnyArm, Driver, Record, Spoiled, prompts, records
from adapt.throwing.driving.approach import Approach
from adapt.throwing.driving.checks import check_at, check_followed, pose_of
from adapt.throwing.export import Throw
from adapt.throwing.tuning.folder import Tuner
from adapt.throwing.tuning.measurements import describe
from adapt.throwing.tuning.status import tuning_status

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_ATTEMPTS = 3


@dataclass
class SessionConfig:
    confirm: str = "each"
    """Ask before `each` move and throw, before the `first` of both, or `never`."""
    stop_early: bool = True
    """Stop when more throws would not help, even if the budget has more."""
    move_speed_rad_s: float = 0.5
    """The most that any joint moves at, on its way to a throw's start."""
    start_tolerance_rad: float = 0.02
    """How far from the start each joint may stand when a throw begins."""

    def __post_init__(self) -> None:
        check_choice("confirm", self.confirm, ("each", "first", "never"))
        check_range("move_speed_rad_s", self.move_speed_rad_s, 0.01, 2)
        check_range("start_tolerance_rad", self.start_tolerance_rad, 0.0001, 0.2)


def run(
    tuner: Tuner,
    driver: Driver,
    config: SessionConfig | None = None,
    say: Callable[[str], object] = print,
) -> str:
    """Tune the arm of `driver`, and give the reason for ending.

    The arm is stopped before this returns, and before any exception or Ctrl-C leaves it. By then
    the folder has every throw that was measured, and any other still waits.
    """
    session = _Session(tuner, driver, config or SessionConfig(), say)
    with _alone(tuner.folder):
        try:
            while not (reason := session.reason_to_end()):
                session.take_next()
        except prompts.Declined:
            return "Stopped, as you asked."
        finally:
            driver.stop()
    return reason


def arm_of(tuner: Tuner) -> AnyArm:
    """The model of a folder's arm."""
    return tuner.start.workspace.arm


class _Session:
    def __init__(
        self, tuner: Tuner, driver: Driver, config: SessionConfig, say: Callable[[str], object]
    ) -> None:
        self._tuner, self._driver, self._config, self._say = tuner, driver, config, say
        self._approach = Approach(arm_of(tuner), config.move_speed_rad_s, tuner.rate_hz)
        self._asks = config.confirm != "never"

    def reason_to_end(self) -> str | None:
        log = self._tuner.log
        if len(log.told) >= log.budget:
            return f"The budget of {log.budget} throws is spent."
        if self._config.stop_early and log.told and not tuning_status(self._tuner).more_would_help:
            return "More throws would not help much; stop_early=false goes on."
        return None

    def take_next(self) -> None:
        """A throw that cannot be measured is never told as a miss: the camera may be at fault."""
        throw = self._tuner.ask()
        number, columns = self._tuner.log.waiting[0].number, throw.joints.index
        chain = [columns(name) for name in self._approach.joints]
        parts = {name: getattr(throw, name)[:, chain] for name in ("q", "qd", "qdd")}
        throw = replace(throw, joints=self._approach.joints, **parts)
        for _ in range(_ATTEMPTS):
            self._move_to(throw.q[0])
            try:
                return self._learn(number, throw, self._play(number, throw))
            except Spoiled as spoiled:
                self._say(f"Throw {number} is not recorded: {spoiled}")
        raise SimadaptError(
            f"throw {number} failed {_ATTEMPTS} times, and still waits. If the throw itself is at "
            "fault, `tune tell missed=true` gives it up"
        )

    def _pose(self) -> np.ndarray:
        return pose_of(self._approach, self._driver.positions())

    def _check_at(self, wanted: np.ndarray) -> None:
        check_at(self._approach.joints, self._pose(), wanted, self._config.start_tolerance_rad)

    def _move_to(self, start: np.ndarray) -> None:
        here = self._pose()
        move = self._approach.plan(here, start)
        if self._asks:
            j = (travel := np.ptp(move.q, axis=0)).argmax()
            prompts.confirm(
                f"The arm will move to the throw's start in {move.t[-1]:.1f} s, {move.joints[j]} "
                f"by {travel[j]:.2f} {self._approach.limits['units'][j]}. Is everyone clear?"
            )
            self._check_at(here)  # it may have been moved meanwhile
        check_followed(move, self._driver.move(move))
        self._check_at(start)

    def _play(self, number: int, throw: Throw) -> Record:
        self._driver.load(prompts.ask_for_ball)
        if self._asks:
            x, y, z = throw.target.round(3) + 0.0
            prompts.confirm(f"Throw {number} is at x={x:g} y={y:g} z={z:g}. Is everyone clear?")
        self._asks = self._config.confirm == "each"
        self._check_at(throw.q[0])
        return self._driver.throw(throw)

    def _learn(self, number: int, throw: Throw, record: Record) -> None:
        with _uninterrupted():
            folder = records.keep(self._tuner.folder, number, throw, record)
            check_followed(throw, record.joints)
            if not records.is_blind(record):
                return self._tell(number, throw, record, folder)
        while True:
            typed = replace(prompts.ask_for_landing(), joints=record.joints)
            try:
                return self._tell(number, throw, typed, folder)
            except Spoiled as slip:
                self._say(str(slip))

    def _tell(self, number: int, throw: Throw, record: Record, folder: Path) -> None:
        measurement = records.measure(record, throw, number, folder)
        try:
            (entry,) = self._tuner.tell_one(measurement).values()
        except SimadaptError as error:
            raise Spoiled(str(error)) from error
        self._say(f"Recorded throw {number}: {describe(entry)}")
        # Only a whole arm's throws allow for the lag of its joints.
        if record.joints is not None and not isinstance(self._approach.arm, Arm):
            try:
                self._tuner.tell_joints(record.joints, number)
            except SimadaptError as error:
                self._say(f"Its joint states are not learned from: {error}")
        if news := self._tuner.news():
            self._say(news)


@contextlib.contextmanager
def _alone(folder: Path) -> Iterator[None]:
    try:
        lock = FileLock(folder / ".running").acquire(blocking=False)
    except Timeout:
        raise SimadaptError(f"another `tune run` is using {folder}") from None
    with lock:
        yield


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put a signal off until the throw that has been seen is stored. The arm is at rest."""
    caught: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    numbers = STOP_SIGNALS if is_main else ()
    usual = {n: signal.signal(n, lambda number, _: caught.append(number)) for n in numbers}
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])
