import numpy as np
import pytest

from adapt.rsr.perception.finders import Sight
from adapt.rsr.perception.finders.tracking import TargetTracker
from adapt.rsr.scene import Ball

GREEN, PALE = (20, 220, 40), (170, 230, 170)


def marker(x, y=0, radius_m=0.14, colour=GREEN):
    return x, y, radius_m, 0.005, colour


@pytest.fixture
def tracker():
    return TargetTracker(Ball(np.array([9, 9, 0]), 0.13, 0.01, "target"), "target", 0.1, 0.025)


@pytest.fixture
def show(overhead, tracker):
    """Shows the tracker some frames, in which all that is green has the target's class."""

    def show(*things, robot=(9, 9), labelled=True):
        for _ in range(4):
            frame = overhead.frame(*things, (*robot, 0.18, 0.4, (0, 0, 0)), noise_m=0.005)
            view = overhead.view(frame, robot)
            region = (frame.rgb[..., 1] > 200) & labelled
            tracker.update(view, region, overhead.perception.backdrop.own)
        return tracker.sight, tracker.ball and round(float(tracker.ball.center_m[0]), 1)

    return show


@pytest.mark.parametrize("to", [0.1, 0.2, 1.0])
def test_a_target_that_is_moved_is_followed_and_not_its_twin(show, to):
    show(marker(0))
    assert show(marker(0), marker(-1)) == (Sight.SEEN, 0)
    assert show(marker(to), marker(-1)) == (Sight.SEEN, to)


def test_one_that_is_taken_away_is_missing_whatever_else_is_there(show):
    show(marker(0))
    show(marker(0), marker(-1))
    newcomers = marker(1, radius_m=0.22), marker(1, 1, colour=PALE)
    assert show(marker(-1), *newcomers) == (Sight.MISSING, 0)
    assert show(marker(0), marker(-1)) == (Sight.SEEN, 0)


def test_one_that_is_covered_or_hidden_stays_and_is_doubted_if_a_twin_appears(show, tracker):
    show(marker(0))
    assert show(marker(0), robot=(0.2, 0)) == (Sight.SEEN, 0)
    assert show(marker(0), (0, 0, 0.3, 1.5, (90, 0, 0))) == (Sight.HIDDEN, 0)
    assert (*show(marker(0), robot=(0, 0)), tracker.doubtful) == (Sight.COVERED, 0, False)
    assert (*show(marker(1), robot=(0, 0)), tracker.doubtful) == (Sight.COVERED, 0, True)
    assert show(marker(1), robot=(-0.6, 0)) == (Sight.SEEN, 1)


def test_its_pixels_vouch_for_it_when_the_segmenter_misses_it(show):
    show(marker(0))
    assert show(marker(0), labelled=False)[0] is Sight.SEEN
    assert show(labelled=False)[0] is Sight.MISSING


def test_the_scene_tells_it_from_a_larger_thing_and_twins_are_not_guessed_at(show, tracker):
    assert (*show(marker(0), marker(1)), tracker.rivalled) == (Sight.UNKNOWN, None, True)
    assert show(marker(0, radius_m=0.2), marker(1)) == (Sight.SEEN, 1)


def test_one_that_is_half_hidden_is_placed_where_the_whole_would_be(show, tracker):
    box = (0.87, 0, 0.95, 0.3, (90, 0, 0))
    show(marker(-0.07), box)
    assert tracker.ball.radius_m < 0.105
    assert tracker.ball.center_m[:2] == pytest.approx([-0.07, 0], abs=0.035)
    assert show(marker(-1), box) == (Sight.SEEN, -1)
