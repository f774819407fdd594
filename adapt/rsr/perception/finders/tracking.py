"""Which of the things that a segmenter gave the target's class is the target, and where it is."""

import enum
import math
from copy import replace
from dataclasses import dataclass

import cv2
import numpy as np

from adapt.rsr.perception.balls import ball_of, largest_parts
from adapt.rsr.perception.view import View
from adapt.rsr.scene import Ball

_VIEWS_KEPT = 15
_NEARER = 0.03
"""A pixel shows something in front if its depth is less by this share."""
_SAME_COLOUR = 45.0
_FRAMES_TO_BELIEVE = 2
_RIM = np.ones((5, 5), np.uint8)


class Sight(enum.Enum):
    """What the last frame showed where the target was last seen."""

    UNKNOWN = "it has never been seen"
    SEEN = "the target, or a part of it"
    COVERED = "the robot, in front of it"
    HIDDEN = "something else in front of it"
    MISSING = "the place, without the target"


@dataclass(frozen=True, eq=False)
class _Sighting:
    """One thing in one frame: its flat pixel indices, and their (N, 3) colours and (N,) depths."""

    ball: Ball
    pixels: np.ndarray
    rim: np.ndarray
    colours: np.ndarray
    depths: np.ndarray
    beside_robot: bool
    beside_nearer: bool
    contrast: float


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
        self.ball: Ball | None = None
        self.sight, self.doubtful, self.rivalled = Sight.UNKNOWN, False, False
        self.pixels = np.empty(0, np.intp)
        self._known: _Sighting
        self._views = np.empty((0, 5))
        self._look_alikes: list[Ball] = []
        self._first_rgb = self._last_rgb = np.empty(0)
        self._moves = 0
        self._displaced = False

    def update(self, view: View, region: np.ndarray, own: np.ndarray) -> None:
        """Take in a frame, with the (H, W) pixels of the target's class and those of the robot."""
        if like := self.ball or self._own_kind:  # a mask may spill onto a taller thing
            region = region & ~(view.points[..., 2] > 1.6 * like.height_m + self._flat_m)
        parts = (self._sighting(view, pixels, own) for pixels in largest_parts(region & ~own))
        found = [sighting for sighting in parts if sighting]
        if self.ball is None:
            self._first_rgb = view.frame.rgb.copy()
            self._choose(found, view)
            return
        here = next((s for s in found if _is_same(s.ball, self.ball)), None)
        self.sight = self._look(view, here, own)
        others = [s for s in found if s is not here]
        moved = self._better(others, view)
        if self.sight is Sight.SEEN:
            moved = moved or self._refine(here)
            self._last_rgb = view.frame.rgb.copy()
            self._look_alikes += [s.ball for s in others if self._is_new(s)]
            self.doubtful = self._displaced
        elif new := [s for s in found if self._is_new(s) and _changed(s, self._last_rgb)]:
            self.doubtful = True
            if self.sight is Sight.MISSING:
                moved = min(new, key=lambda s: _unlikeness(s.ball, self._known.ball))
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
        level = np.abs(1 - view.frame.depth.take(known.pixels) / known.depths) < _NEARER / 3
        return bool((level & self._same_colour(view)).mean() > 0.85)

    def _same_colour(self, view: View) -> np.ndarray:
        known = self._known
        change = np.linalg.norm(
            view.frame.rgb.reshape(-1, 3)[known.pixels] - known.colours, axis=-1
        )
        return change < min(_SAME_COLOUR, known.contrast / 2)

    def _choose(self, found: list[_Sighting], view: View) -> None:
        """The thing most like the scene's target. Of twins, only one in its place will do."""
        like, best = self._like, max((self._likeness(s.ball) for s in found), default=0)
        found = [s for s in found if self._likeness(s.ball) == best]
        if self._own_kind and not best:
            return
        if like is not None and not _stands(like):
            found.sort(key=lambda s: _unlikeness(s.ball, like))
        in_place = [s for s in found if like is not None and _is_same(s.ball, like)]
        twins = [s for s in found if _are_twins(s, found[0])]
        self.rivalled = not in_place and len(twins) > 1
        if found and not self.rivalled:
            self._adopt((in_place or found)[0], view)
            self._look_alikes = [s.ball for s in found if s is not self._known]

    def _adopt(self, sighting: _Sighting, view: View) -> None:
        self._views, self._last_rgb = self._views[:0], view.frame.rgb.copy()
        self.sight, self.doubtful, self._displaced, self._moves = Sight.SEEN, False, False, 0
        self._add(sighting)

    def _add(self, sighting: _Sighting) -> None:
        ball = sighting.ball
        views = np.vstack([self._views, [*ball.center_m, ball.radius_m, ball.height_m]])
        # The third largest sets the standard, so that one bad mask cannot.
        standard_m = np.sort(views[:, 3])[-min(3, (len(views) + 1) // 2)]
        self._views = views[views[:, 3] >= 0.9 * standard_m][-_VIEWS_KEPT:]
        *center, radius_m, height_m = np.median(self._views, axis=0)
        self.ball = Ball(np.array(center), radius_m, height_m, self._name)
        if len(views) == 1 or 0.95 < ball.radius_m / radius_m < 1.1:
            self._known, self.pixels = sighting, np.append(sighting.pixels, sighting.rim)

    def _look(self, view: View, here: _Sighting | None, own: np.ndarray) -> Sight:
        """The segmenter's word, or failing that whether the pixels are as they were."""
        known = self._known
        nearer = 1 - view.frame.depth.take(known.pixels) / known.depths
        covered = own.take(known.pixels)
        clear = ~covered & (nearer < _NEARER)
        if here and len(here.pixels) >= 0.35 * clear.sum() and _shares_colour(here, known):
            return Sight.SEEN
        same = self._same_colour(view)[clear]
        enough = same.sum() >= max(4, 0.1 * len(clear), 0.6 * len(same))
        if enough and abs(nearer[clear][same].mean()) < _NEARER / 3:
            return Sight.SEEN
        if clear.mean() >= 0.5:
            return Sight.MISSING
        return Sight.COVERED if covered.sum() >= (~clear & ~covered).sum() else Sight.HIDDEN

    def _refine(self, here: _Sighting | None) -> _Sighting | None:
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

    def _better(self, others: list[_Sighting], view: View) -> _Sighting | None:
        """Something more like the scene's target, which was there from the start and missed."""
        best = self._likeness(self.ball) if self.ball else 0
        missed = (s for s in others if not _changed(s, self._first_rgb))
        early = len(self._views) < 5 and not self._look_alikes
        return next((s for s in missed if early and self._likeness(s.ball) > best), None)

    def _is_new(self, sighting: _Sighting) -> bool:
        """Whether it could be the target, and is not known to be something else."""
        ball, known = sighting.ball, self._known
        cut = sighting.beside_nearer or sighting.beside_robot
        was_cut = known.beside_nearer or known.beside_robot
        slack = 1.4 if _stands(self._own_kind or known.ball) else 1.2
        size = ball.radius_m / known.ball.radius_m
        whole = max(1, (self._own_kind or known.ball).radius_m / known.ball.radius_m)
        return (
            (0.5 if cut else 1 / slack) < size < max(2 if was_cut else 1, slack * whole)
            and abs(ball.height_m - known.ball.height_m) < (self._flat_m + known.ball.height_m) / 2
            and _shares_colour(sighting, known)
            and not any(_is_same(ball, other) for other in self._look_alikes)
        )

    def _likeness(self, ball: Ball) -> int:
        if (like := self._like) is None:
            return 0
        width = ball.radius_m / like.radius_m
        if _stands(like):  # such things vary in width, and are often half hidden
            return int(width > 0.4 and like.height_m / 3 < ball.height_m < 3 * like.height_m)
        return int(0.4 < width < 1.7) + int(0.8 < width < 1.15)

    def _grown(
        self, view: View, pixels: np.ndarray, part: Ball, own: np.ndarray
    ) -> tuple[np.ndarray, Ball]:
        """A mask of only part of a flat target takes in the adjoining pixels of its colour."""
        like, rgb = self._own_kind, view.frame.rgb
        if like is None or _stands(like) or not 0.35 < part.radius_m / like.radius_m < 0.8:
            return pixels, part
        colour = np.median(rgb.reshape(-1, 3)[pixels], axis=0)
        alike = cv2.inRange(rgb, colour - _SAME_COLOUR / 2, colour + _SAME_COLOUR / 2)
        alike[own | (view.points[..., 2] > like.height_m + self._flat_m)] = 0
        alike.put(pixels, 255)
        _, parts = cv2.connectedComponents(alike)
        grown = np.flatnonzero(parts == parts.take(pixels[0]))
        whole = ball_of(view.points.reshape(-1, 3)[grown], self._flat_m, self._name)
        return (grown, whole) if whole and whole.radius_m < 1.15 * like.radius_m else (pixels, part)

    def _completed(self, part: Ball, view: View, hiding: np.ndarray) -> Ball:
        """A flat target that is smaller than the scene's goes on behind the pixels `hiding` it."""
        like = self._own_kind
        if like is None or _stands(like) or part.radius_m > 0.9 * like.radius_m:
            return part
        eye, rays = view.camera.position, view.camera.rays.reshape(-1, 3)[hiding]
        towards = (eye - rays * eye[2] / rays[:, 2:]).mean(axis=0)[:2] - part.center_m[:2]
        # The middle of half a disc is off by a little more than the radius that it lacks.
        shift = (like.radius_m - part.radius_m) * towards / (np.linalg.norm(towards) + 1e-9)
        return replace(part, center_m=part.center_m + np.append(shift, 0))

    def _sighting(self, view: View, pixels: np.ndarray, own: np.ndarray) -> _Sighting | None:
        depth, rgb = view.frame.depth, view.frame.rgb.reshape(-1, 3)
        if not (ball := ball_of(view.points.reshape(-1, 3)[pixels], self._flat_m, self._name)):
            return None
        pixels, ball = self._grown(view, pixels, ball, own)
        region = np.zeros(own.shape, np.uint8)
        region.put(pixels, 1)
        rim = np.flatnonzero(cv2.dilate(region, _RIM) > region)
        pixels = pixels[np.isfinite(depth.take(pixels))]
        colours, depths = rgb[pixels].astype(np.float32), depth.take(pixels)
        nearer = rim[depth.take(rim) < (1 - _NEARER) * np.sort(depths)[len(depths) // 10]]
        if len(nearer) > 2:
            ball = self._completed(ball, view, nearer)
        contrast = float(np.median(np.linalg.norm(colours - np.median(rgb[rim], axis=0), axis=-1)))
        return _Sighting(
            ball, pixels, rim, colours, depths, own.take(rim).any(), len(nearer) > 2, contrast
        )


def _changed(sighting: _Sighting, earlier_rgb: np.ndarray) -> bool:
    """Whether its pixels showed something else in an earlier image."""
    before = earlier_rgb.reshape(-1, 3)[sighting.pixels]
    return bool(np.median(np.linalg.norm(sighting.colours - before, axis=-1)) > _SAME_COLOUR / 2)


def _shares_colour(part: _Sighting, whole: _Sighting) -> bool:
    """Whether most of the colours of one are found in the other, in whatever light."""
    ours, theirs = (s.colours[:: 1 + len(s.colours) // 40] + 20 for s in (part, whole))
    ours, theirs = (c / np.linalg.norm(c, axis=-1, keepdims=True) for c in (ours, theirs))
    return bool(np.median((ours @ theirs.T).max(axis=1)) > math.cos(math.radians(8)))


def _are_twins(one: _Sighting, other: _Sighting) -> bool:
    return _unlikeness(one.ball, other.ball) < 0.08 and _shares_colour(one, other)


def _unlikeness(ball: Ball, like: Ball) -> float:
    return abs(math.log(ball.radius_m / like.radius_m))


def _is_same(ball: Ball, known: Ball) -> bool:
    """Whether these are one thing, of which either may be only a part.

    Then the centre of one is within the other.
    """
    apart_m = np.linalg.norm(ball.center_m - known.center_m)
    return bool(apart_m < max(ball.radius_m, known.radius_m))


def _stands(ball: Ball) -> bool:
    return ball.height_m > 0.75 * ball.radius_m
