"""Undoing what sensors do to a motion: wrapped angles, flipped signs, glitches, lost samples."""

from copy import replace
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Slerp

from adapt.errors import SimadaptError
from adapt.recordings.orientation import OrientationColumns, plain_columns
from adapt.recordings.reading import Recording
from dmp.core.demonstration import find_gaps, find_jumps

TURNS = (2 * np.pi, 360.0)
LONGEST_GLITCH = 0.05  # Of the duration. A jump that is undone later than this is kept.


def repair(
    recordings: list[Recording], orientations: list[OrientationColumns]
) -> tuple[list[Recording], list[float]]:
    """Make every column continuous where the motion was, and note what was done.

    Returns:
        The recordings, and for each column the whole turn at which it wrapped, or else zero.
    """
    first = recordings[0]
    turns, near = [0.0] * len(first.names), first.y[0]
    plain = plain_columns(len(turns), orientations)
    for k in plain:
        turns[k] = _find_turn([(r.t[r.seen[:, k]], r.y[r.seen[:, k], k]) for r in recordings])
    repaired = []
    for each in recordings:
        y, seen, notes = each.y.copy(), each.seen.copy(), list(each.notes)
        for k in np.flatnonzero(turns):
            y[:, k] = np.unwrap(np.r_[near[k], y[:, k]], period=turns[k])[1:]
            notes.append(f"Unwrapped {each.names[k]}, an angle that wraps at a whole turn.")
        for columns in orientations:
            y[:, columns.indices] = columns.write(columns.read(y), near[columns.indices])
        each = replace(each, y=y, seen=seen, notes=notes)
        for k in range(len(turns)):
            _mark_glitches(each, k)
        _interpolate(each, plain, orientations)
        repaired.append(each)
    return repaired, turns


def _find_turn(samples: list[tuple[np.ndarray, np.ndarray]]) -> float:
    """The turn by which one column steps, if what is left of each such step is like the others."""
    values = np.concatenate([y for _, y in samples])
    steps = np.concatenate([np.diff(y) for _, y in samples])
    waits = np.concatenate([np.diff(t) for t, _ in samples])
    # Two recordings may also begin on either side of the cut.
    starts = np.diff([y[0] for _, y in samples])
    for turn in TURNS:
        wraps, left = np.abs(steps) > turn / 2, np.abs(np.abs(steps) - turn)
        if np.ptp(values) > 1.01 * turn or np.abs(values).max() > 1.01 * turn or wraps.all():
            continue
        usual = np.abs(steps[~wraps]).max() * np.fmax(waits / np.fmax(np.median(waits), 1e-9), 1)
        alike = left <= np.clip(3 * usual, turn / 100, turn / 4)
        if alike[wraps].all() and (wraps.any() or (np.abs(np.abs(starts) / turn - 1) < 0.05).any()):
            return turn
    return 0.0


def _mark_glitches(recording: Recording, k: int) -> None:
    """Note each jump of column `k`, and unsee the samples between two that soon cancel."""
    rows = np.flatnonzero(recording.seen[:, k])
    t, y, name = recording.t[rows], recording.y[rows, k], recording.names[k]
    jumps, steps = find_jumps(t, y).tolist(), np.diff(y)
    for out, back in list(pairwise(jumps)):
        brief = t[back] - t[out + 1] <= LONGEST_GLITCH * recording.t[-1]
        if out in jumps and brief and abs(steps[out] + steps[back]) < abs(steps[out]) / 3:
            recording.seen[rows[out + 1 : back + 1], k] = False
            jumps = [each for each in jumps if each not in (out, back)]
            place = recording.file.place(rows[out + 1])
            recording.notes.append(f"{place}: {name} jumps and returns; that was left out.")
    for jump in jumps:
        if jump in (0, len(steps) - 1) and abs(steps[jump]) > np.ptp(y) / 10:
            raise SimadaptError(
                f"{recording.file.place(rows[-1 if jump else 0])}: {name} is "
                f"{abs(steps[jump]):.3g} from its neighbour, so the motion cannot start or end "
                "there: delete the row"
            )
    for jump in sorted(jumps, key=lambda each: -abs(steps[each]))[:2]:
        recording.notes.append(
            f"{recording.file.place(rows[jump + 1])}: {name} jumps by {steps[jump]:.3g} at "
            f"{t[jump + 1]:.4g} s. The fit smooths over the jump."
        )


def _interpolate(
    recording: Recording, plain: list[int], orientations: list[OrientationColumns]
) -> None:
    """Fill in the samples that were not seen, and note the long stretches without any."""
    t, y, seen = recording.t, recording.y, recording.seen
    for k in (k for k in plain if not seen[:, k].all()):
        y[:, k] = np.interp(t, t[seen[:, k]], y[seen[:, k], k])
    for columns in orientations:
        whole = seen[:, columns.indices].all(1)
        times, rows = np.unique(t[whole], return_index=True)
        if not whole.all() and len(times) > 1:
            known = y[whole][rows]
            path = Slerp(times, columns.read(known))(t.clip(times[0], times[-1]))
            y[:, columns.indices] = columns.write(path, known[0, columns.indices])
    gaps = {
        (rows[gap], rows[gap + 1])
        for rows in map(np.flatnonzero, seen.T)
        for gap in find_gaps(t[rows])
    }
    for before, after in sorted(gaps)[:5]:
        recording.notes.append(
            f"{recording.file.place(after)}: a gap of {t[after] - t[before]:.3g} s after "
            f"{t[before]:.4g} s has no sample. The fit bridges it."
        )
