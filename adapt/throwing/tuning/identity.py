"""Which throw a landing belongs to. Each has one number, and is never recorded twice."""

import logging
from collections.abc import Callable, Sequence

import numpy as np

from adapt.errors import SimadaptError
from adapt.throwing.ballistics import fly
from adapt.throwing.kinds import AnyPolicy
from adapt.throwing.tuning.measurements import Measurement, describe
from adapt.tuning.assignment import Sheet
from adapt.tuning.log import Entry, Log, outcomes_of, trials_of

CORRECTION_M = 0.02
"""A landing that is told again may move this far. Any farther, and it is likely another's."""
_ROUNDINGS_M = (0.01, 0.005, 0.001, 0.0001)
_ADVICE = "number the rows in a column `throw`"


def record_one(start: AnyPolicy, log: Log, landing: Measurement, misses_repeat: bool) -> Entry:
    """Record one `landing` in `log`, or correct the one of its number. Gives the entry."""
    for old in log.told if landing.reading else ():
        if old.reading and old.number != landing.throw and _apart(landing, old) < 1e-7:
            raise SimadaptError(f"this flight is recorded already, as that of throw {old.number}")
    if landing.throw is not None:
        entry = _numbered(log, landing)
        if entry in log.waiting:
            return log.record(entry, landing.landing(start, entry), landing.reading)
        if corrected := _correct(start, log, entry, landing):
            return corrected
        raise SimadaptError(f"throw {entry.number} is recorded already, as {describe(entry)}")
    if not log.waiting:
        raise SimadaptError(
            "no throw is waiting for its landing: `tune ask` gives the next, and `tune undo` "
            "takes the last landing back"
        )
    entry = log.waiting[0]
    checked = log.just_told and not (landing.missed and misses_repeat)
    if checked and _apart(landing, last := log.told[-1]) == 0:
        raise SimadaptError(
            f"this is just what was recorded for throw {last.number}; if it is true of the next "
            f"as well, add throw={entry.number}"
        )
    return log.record(entry, landing.landing(start, entry), landing.reading)


def record_sheet(
    start: AnyPolicy, log: Log, rows: Sequence[Measurement], hand_out_next: Callable[[], None]
) -> list[Entry]:
    """Record the `rows` that are new or corrected, and give their entries.

    `hand_out_next` makes the throw wait that `ask` would give. After a refusal `log` is half
    changed, and must not be saved.
    """
    numbered = [row for row in rows if row.throw is not None]
    if numbered and len(numbered) < len(rows):
        raise next(row for row in rows if row.throw is None).refusal("this row has no number")
    rows = sorted(rows, key=lambda row: row.throw or 0)
    for row, following in zip(numbered and rows, rows[1:], strict=False):
        if row.throw == following.throw:
            raise following.refusal(f"throw {row.throw} has a row already, at {row.source}")

    told = sorted(log.told, key=lambda entry: entry.number)
    if numbered:
        known = {entry.number: entry for entry in told}
        repeated = [(row, known[row.throw]) for row in rows if row.throw in known]
        new = [row for row in rows if row.throw not in known]
    else:
        overlap = _overlap(start, rows, told, log.waiting)
        repeated = list(zip(rows, told[len(told) - overlap :], strict=False))
        new = rows[overlap:]
    corrected = [entry for row, old in repeated if (entry := _correct(start, log, old, row))]
    if not new and not corrected:
        raise SimadaptError("the file has no landing that is not in the log already")

    asked, recorded = list(log.waiting), []
    if not numbered:
        _check_order(start, new[: len(asked)], asked, told)
    for row in new:
        if not log.waiting and row.throw in (None, len(log.told) + 1):
            try:
                hand_out_next()
            except SimadaptError as error:
                raise row.refusal(str(error)) from error
        entry = _numbered(log, row) if numbered else log.waiting[0]
        recorded.append(log.record(entry, row.landing(start, entry)))
    if unasked := len(new[len(asked) :]):
        if not _follow_their_throws(start, log.told[-unasked - 1 :]):
            raise new[len(asked)].refusal(
                "from here on, the rows do not fit the throws that `tune ask` would give; "
                "`tune ask count=N` exports several throws to tell at once"
            )
        if not numbered:
            _check_order(start, new, recorded, told)
    if unused := [name or "one with no name" for name in rows[0].unused]:
        logging.getLogger("adapt").warning("Columns that are not used: %s", ", ".join(unused))
    return corrected + recorded


def _numbered(log: Log, row: Measurement) -> Entry:
    if entry := log.find(row.throw or 0):
        return entry
    asked = len(log.told) + len(log.waiting)
    raise row.refusal(f"there is no throw {row.throw}: {asked} have been asked for, from number 1")


def _apart(row: Measurement, entry: Entry, rounded: bool = False) -> float:
    """How far a row lies from a told landing along any axis; if `rounded`, beyond rounding."""
    if row.missed or entry.outcome is None:
        return 0 if row.missed and entry.outcome is None else np.inf
    pairs = [
        (a, b) for a, b in zip((row.x, row.y, row.z), entry.outcome, strict=True) if a is not None
    ]
    gaps = [abs(a - b) for a, b in pairs if not (rounded and (_rounds(a, b) or _rounds(b, a)))]
    return max(gaps, default=0 if pairs else np.inf)


def _rounds(exact: float, short: float) -> bool:
    return abs(exact - short) < 1e-9 or any(
        abs(short / step - round(short / step)) < 1e-6 and abs(exact - short) < step / 2 + 1e-9
        for step in _ROUNDINGS_M
    )


def _correct(start: AnyPolicy, log: Log, entry: Entry, row: Measurement) -> Entry | None:
    """The entry of a told throw after `row` has corrected it, or None if it says the same."""
    if _apart(row, entry) > CORRECTION_M:
        raise row.refusal(
            f"throw {entry.number} is recorded already, as {describe(entry)}; to change that by "
            f"more than {100 * CORRECTION_M:g} cm, first run `tune undo throw={entry.number}`"
        )
    landing = row.landing(start, entry)
    # A rounded copy says less than the log does.
    if all(map(_rounds, entry.outcome or (), landing or (), strict=True)):
        return None
    return log.record(entry, landing, row.reading)


def _overlap(
    start: AnyPolicy, rows: Sequence[Measurement], told: list[Entry], waiting: list[Entry]
) -> int:
    """How many unnumbered rows at the top repeat the end of the log, as a growing sheet's do.

    It is more than there are rows if the whole sheet repeats an earlier stretch.
    """
    doubtful = 0
    for count in range(len(told), 0, -1):
        pairs = list(zip(rows, told[-count:], strict=False))
        landed = [(row, entry) for row, entry in pairs if entry.outcome]
        same = sum(_apart(row, entry, rounded=True) == 0 for row, entry in landed)
        exactly = landed and all(_apart(row, entry) < 1e-9 for row, entry in pairs)
        if (same >= 2 and 2 * same >= len(landed)) or (exactly and len(pairs) == count):
            return count
        if len(pairs) == count and all(_apart(*pair) <= CORRECTION_M for pair in pairs):
            doubtful = doubtful or count
    if doubtful:
        # Two misses look alike, and so do two good throws at one target. The other rows decide.
        rest = len(rows[doubtful:][: len(waiting)])
        sheet = _sheet(start, rows[: doubtful + rest], waiting or told[-1:], told)
        hits = sum(not row.missed for row in rows[:doubtful])
        as_repeated = sheet.evidence(np.arange(rest), doubtful) + hits
        if doubtful + rest > len(waiting):
            return (
                doubtful
                if len(rows) - doubtful == len(waiting) > 0
                else _unclear(rows, told, doubtful)
            )
        as_new = sheet.evidence(np.arange(doubtful + rest))
        if as_repeated > as_new + 3 and rest:
            return doubtful
        if as_repeated > as_new - 1:
            _unclear(rows, told, doubtful)
    return 0


def _unclear(rows: Sequence[Measurement], told: list[Entry], count: int) -> int:
    raise rows[0].refusal(f"this may be throw {told[-count].number} again, or a new one: {_ADVICE}")


def _check_order(
    start: AnyPolicy, rows: Sequence[Measurement], throws: list[Entry], told: list[Entry]
) -> None:
    """Refuse unnumbered `rows` that are not the landings of `throws` in their order."""
    copies = [
        (row, old)
        for row, entry in zip(rows, throws, strict=False)
        for old in told
        if old.outcome
        and _apart(row, old, rounded=True) == 0
        and np.abs(np.subtract(old.goal, entry.goal)).max() > 0.05
    ]
    if len(copies) >= max(2, min(len(told), len(rows)) / 2):
        raise copies[0][0].refusal(f"this is throw {copies[0][1].number} again: {_ADVICE}")
    for row, entry in zip(rows, throws, strict=False):
        row.landing(start, entry)  # a slip of units is named as that, and not as a matter of order
    if rows and (rival := _sheet(start, rows, throws, told).rival()) is not None:
        first = int(np.flatnonzero(rival != np.arange(len(rows)))[0])
        raise rows[first].refusal(
            f"taken in order this row is throw {throws[first].number}, but the sheet fits far "
            f"better if it is throw {throws[rival[first]].number}. Put back any row that is left "
            f"out, with `missed` for a miss, or {_ADVICE}"
        )


def _sheet(
    start: AnyPolicy, rows: Sequence[Measurement], throws: list[Entry], told: list[Entry]
) -> Sheet:
    goals = np.array([entry.goal for entry in throws])
    given = np.array([[row.x, row.y, row.z] for row in rows], float)
    heights = np.where(np.isnan(given[:, 2]), goals[0, 2], given[:, 2])
    plans = np.array([_planned(start, throws, np.full(len(throws), z)) for z in heights])
    outcomes = np.where(np.isnan(given), [np.nan, start.plane_y or 0, goals[0, 2]], given)
    outcomes[np.isnan(outcomes[:, 0])] = np.nan
    if start.plane_y is not None:
        outcomes[:, 1] = start.plane_y
    # Where heights differ from row to row, they are most likely the targets' own.
    hit, hints = np.isfinite(outcomes[:, 0]), np.zeros(plans.shape[:2])
    if hit.any() and np.ptp(heights[hit]) > 0.05:
        hints[hit] = np.log(0.3 + 3 * np.exp(-(((heights[hit, None] - goals[:, 2]) / 0.03) ** 2)))
    landed = [entry for entry in told if entry.outcome][-30:]
    before = outcomes_of(landed).reshape(-1, 3)
    earlier = _planned(start, landed, before[:, 2]) if landed else before
    if start.plane_y is not None:
        before[:, 1] = start.plane_y
    blanks = [index for index, row in enumerate(rows) if row.after_blank]
    return Sheet(outcomes, plans, (before, earlier), hints, blanks)


def _planned(start: AnyPolicy, entries: list[Entry], heights: np.ndarray) -> np.ndarray:
    """(N, 3) where these throws come down through `heights`, by their plans alone."""
    return fly(*start.launches(trials_of(entries)), heights)


def _follow_their_throws(start: AnyPolicy, entries: list[Entry]) -> bool:
    """Whether longer throws landed farther, as they do unless the rows belong to others."""
    if len(landed := [entry for entry in entries if entry.outcome]) < 2:
        return True
    landings = outcomes_of(landed)
    planned = _planned(start, landed, landings[:, 2])
    spread, errors = (
        np.linalg.norm(np.std(p[:, :2], axis=0)) for p in (planned, landings - planned)
    )
    return bool(errors < 0.6 * spread + 0.02)
