"""Which of the things that a segmenter gave the target's class is the target, and where it is."""

import enum

import numpy as np

from adapt.rsr.perception.finders.sightings import (
    NEARER,
    SAME_COLOUR,
    Sighting,
    Spotter,
    are_twins,
    changed,
    is_same,
    shares_colour,
    stands,
    unlikeness,
)
from adapt.rsr.perception.view import View
from adapt.rsr.scene import Ball

_VIEWS_KEPT = 15
_FRAMES_TO_BELIEVE = 2


class Sight(enum.Enum):
    """What the last frame showed where the target was last seen."""

    UNKNOWN = "it has never been seen"
    SEEN = "the target, or a part of it"
    COVERED = "the robot, in front of it"
    HIDDEN = "something else in front of it"
    MISSING = "the place, without the target"


class TargetTracker:
    """Keeps to the one thing that was the target at the start.

    Its place is the median of the fullest views of it, since partial views are off centre. It is
    taken to have moved only when its place is seen to be empty, and something of its size and
    colour has appeared that was not there while the target still was.

    Args:
        like: the target of the policy's scene, which says which thing to start with.
        flat_m: as for `find_balls`.
        precision_m: a smaller shift is taken for noise.

    Attributes:
        ball: the target as remembered, or None if it has never been seen.
        doubtful: something suggests a move, which the robot is in the way of confirming.
        rivalled: two things are equally like the target, and none has been chosen.
        pixels: the flat indices of the pixels that it had in its fullest view, and around them.
    """

    def __init__(self, like: Ball | None, name: str, flat_m: float, precision_m: float) -> None:
        self._like, self._name, self._flat_m, self._precision_m = like, name, flat_m, precision_m
        self._own_kind = like if like and like.name == name else None
        self._spot = Spotter(name, self._own_kind, flat_m)
        self.ball: Ball | None = None
        self.sight, self.doubtful, self.rivalled = Sight.UNKNOWN, False, False
        self.pixels = np.empty(0, np.intp)
        self._known: Sighting
        self._views = np.empty((0, 5))
        self._look_alikes: list[Ball] = []
        self._first_rgb = self._last_rgb = np.empty(0)
        self._moves = 0
        self._displaced = False

    def update(self, view: View, region: np.ndarray, own: np.ndarray) -> None:
        """Take in a frame, with the (H, W) pixels of the target's class and those of the robot."""
        if like := self.ball or self._own_kind:  # a mask may spill onto a taller thing
            region = region & ~(view.points[..., 2] > 1.6 * like.height_m + self._flat_m)
        found = self._spot(view, region, own)
        if self.ball is None:
            self._first_rgb = view.frame.rgb.copy()
            self._choose(found, view)
            return
        here = next((s for s in found if is_same(s.ball, self.ball)), None)
        self.sight = self._look(view, here, own)
        others = [s for s in found if s is not here]
        moved = self._better(others, view)
        if self.sight is Sight.SEEN:
            moved = moved or self._refine(here)
            self._last_rgb = view.frame.rgb.copy()
            self._look_alikes += [s.ball for s in others if self._is_new(s)]
            self.doubtful = self._displaced
        elif new := [s for s in found if self._is_new(s) and changed(s, self._last_rgb)]:
            self.doubtful = True
            if self.sight is Sight.MISSING:
                moved = min(new, key=lambda s: unlikeness(s.ball, self._known.ball))
        self._moves = (self._moves + 1) * bool(moved)
        if moved and self._moves >= _FRAMES_TO_BELIEVE:
            self._adopt(moved, view)
        elif moved and moved is here:
            self.doubtful = True

    def is_undisturbed(self, view: View) -> bool:
        """Whether the target's place is well known, and nearly all its pixels are as they were."""
        if self.sight is not Sight.SEEN or self.doubtful or self._moves or len(self._views) < 3:
            return False
        known = self._known
        level = np.abs(1 - view.frame.depth.take(known.pixels) / known.depths) < NEARER / 3
        return bool((level & self._same_colour(view)).mean() > 0.85)

    def _same_colour(self, view: View) -> np.ndarray:
        known = self._known
        change = np.linalg.norm(
            view.frame.rgb.reshape(-1, 3)[known.pixels] - known.colours, axis=-1
        )
        return change < min(SAME_COLOUR, known.contrast / 2)

    def _choose(self, found: list[Sighting], view: View) -> None:
        """The thing most like the scene's target. Of twins, only one in its place will do."""
        like, best = self._like, max((self._likeness(s.ball) for s in found), default=0)
        found = [s for s in found if self._likeness(s.ball) == best]
        if self._own_kind and not best:
            return
        if like is not None and not stands(like):
            found.sort(key=lambda s: unlikeness(s.ball, like))
        in_place = [s for s in found if like is not None and is_same(s.ball, like)]
        twins = [s for s in found if are_twins(s, found[0])]
        self.rivalled = not in_place and len(twins) > 1
        if found and not self.rivalled:
            self._adopt((in_place or found)[0], view)
            self._look_alikes = [s.ball for s in found if s is not self._known]

    def _adopt(self, sighting: Sighting, view: View) -> None:
        self._views, self._last_rgb = self._views[:0], view.frame.rgb.copy()
        self.sight, self.doubtful, self._displaced, self._moves = Sight.SEEN, False, False, 0
        self._add(sighting)

    def _add(self, sighting: Sighting) -> None:
        ball = sighting.ball
        views = np.vstack([self._views, [*ball.center_m, ball.radius_m, ball.height_m]])
        # The third largest sets the standard, so that one bad mask cannot.
        standard_m = np.sort(views[:, 3])[-min(3, (len(views) + 1) // 2)]
        self._views = views[views[:, 3] >= 0.9 * standard_m][-_VIEWS_KEPT:]
        *center, radius_m, height_m = np.median(self._views, axis=0)
        self.ball = Ball(np.array(center), radius_m, height_m, self._name)
        if len(views) == 1 or 0.95 < ball.radius_m / radius_m < 1.1:
            self._known, self.pixels = sighting, np.append(sighting.pixels, sighting.rim)

    def _look(self, view: View, here: Sighting | None, own: np.ndarray) -> Sight:
        """The segmenter's word, or failing that whether the pixels are as they were."""
        known = self._known
        nearer = 1 - view.frame.depth.take(known.pixels) / known.depths
        covered = own.take(known.pixels)
        clear = ~covered & (nearer < NEARER)
        if here and len(here.pixels) >= 0.35 * clear.sum() and shares_colour(here, known):
            return Sight.SEEN
        same = self._same_colour(view)[clear]
        enough = same.sum() >= max(4, 0.1 * len(clear), 0.6 * len(same))
        if enough and abs(nearer[clear][same].mean()) < NEARER / 3:
            return Sight.SEEN
        if clear.mean() >= 0.5:
            return Sight.MISSING
        return Sight.COVERED if covered.sum() >= (~clear & ~covered).sum() else Sight.HIDDEN

    def _refine(self, here: Sighting | None) -> Sighting | None:
        """Add a view of the target in its place. Gives it back if it is not quite in its place."""
        if here is None or (ball := self.ball) is None:
            return None
        size = here.ball.radius_m / ball.radius_m
        outside = np.count_nonzero(~np.isin(here.pixels, self.pixels, kind="table"))
        astray = outside > max(5, 0.15 * len(here.pixels))
        if here.beside_robot:
            self._displaced |= astray and outside > 0.3 * len(here.pixels)
            return None
        self._displaced = False
        was_cut = self._known.beside_nearer or self._known.beside_robot
        if size > (3 if was_cut else 1.6) or (
            size > 1 and self._likeness(here.ball) < self._likeness(ball)
        ):
            return None  # the mask has spilled onto something else
        shift_m = np.linalg.norm(here.ball.center_m - ball.center_m)
        if shift_m > self._precision_m and (astray or size > 0.93):
            return here
        self._add(here)
        return None

    def _better(self, others: list[Sighting], view: View) -> Sighting | None:
        """Something more like the scene's target, which was there from the start and missed."""
        best = self._likeness(self.ball) if self.ball else 0
        missed = (s for s in others if not changed(s, self._first_rgb))
        early = len(self._views) < 5 and not self._look_alikes
        return next((s for s in missed if early and self._likeness(s.ball) > best), None)

    def _is_new(self, sighting: Sighting) -> bool:
        """Whether it could be the target, and is not known to be something else."""
        ball, known = sighting.ball, self._known
        cut = sighting.beside_nearer or sighting.beside_robot
        was_cut = known.beside_nearer or known.beside_robot
        slack = 1.4 if stands(self._own_kind or known.ball) else 1.2
        size = ball.radius_m / known.ball.radius_m
        whole = max(1, (self._own_kind or known.ball).radius_m / known.ball.radius_m)
        return (
            (0.5 if cut else 1 / slack) < size < max(2 if was_cut else 1, slack * whole)
            and abs(ball.height_m - known.ball.height_m) < (self._flat_m + known.ball.height_m) / 2
            and shares_colour(sighting, known)
            and not any(is_same(ball, other) for other in self._look_alikes)
        )

    def _likeness(self, ball: Ball) -> int:
        if (like := self._like) is None:
            return 0
        width = ball.radius_m / like.radius_m
        if stands(like):  # such things vary in width, and are often half hidden
            return int(width > 0.4 and like.height_m / 3 < ball.height_m < 3 * like.height_m)
        return int(0.4 < width < 1.7) + int(0.8 < width < 1.15)
