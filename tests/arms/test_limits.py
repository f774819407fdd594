"""The check before every export, against closed forms."""

from copy import replace

import numpy as np
import pytest

from adapt.arms.limits import Limits, first_violation

T = np.linspace(0, 2, 2001)
# A minimum-jerk move of 1 in 2 s peaks at a speed of 15/16, an acceleration of 5/sqrt(12) and a
# jerk of 7.5.
MOVE = np.column_stack([np.zeros_like(T), np.polyval([6, -15, 10, 0, 0, 0], T / 2)])
PEAKS = {"high": 1.0, "speed": 15 / 16, "acceleration": 5 / 12**0.5, "jerk": 7.5}
FREE = Limits(["still", "moving"])


@pytest.mark.parametrize("kind", PEAKS)
def test_each_limit_is_kept_just_above_the_peak_and_broken_just_below(kind):
    assert first_violation(T, MOVE, replace(FREE, **{kind: 1.01 * PEAKS[kind]})) is None
    found = first_violation(T, MOVE, replace(FREE, **{kind: [1.0, 0.99 * PEAKS[kind]]}))
    assert found.startswith("moving needs")
    assert f"its {kind.replace('high', 'position')} limit" in found


@pytest.mark.parametrize(("rows", "when"), [(slice(1000, None), 1.0), (slice(1001), 1.0)])
def test_a_motion_that_is_cut_while_moving_must_start_or_stop_at_once(rows, when):
    found = first_violation(T[rows], MOVE[rows], replace(FREE, acceleration=100))
    assert f"937.5 rad/s^2 at {when:.3f} s" in found


def test_rounding_counts():
    limits = replace(FREE, jerk=100)
    assert first_violation(T, MOVE.round(12), limits) is None
    assert "jerk" in first_violation(T, MOVE.round(6), limits)


def test_rows_that_are_no_motion_are_named():
    assert "moving has a position" in first_violation([0, 1], [[0, 0], [0, np.nan]], FREE)
    assert "times" in first_violation([0, 0], [[0, 0], [0, 1]], FREE)
