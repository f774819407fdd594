"""Which of the things that a segmenter gave the target's class is the target, and where it is."""

import numpy as np

from adapt.rsr.scene import Ball

_VIEWS_KEPT = 15


class TargetTracker:
    """One target, as the median of the fullest views of it. Partial views are off centre.

    Args:
        like: a target as it was seen before. Something of another size, such as a mat of the same
            colour, counts only for as long as nothing more like it has been seen.
    """

    def __init__(self, like: Ball | None = None) -> None:
        self.ball: Ball | None = None
        self._like, self._views, self._best = like, np.empty((0, 5)), 0

    def add(self, candidates: list[Ball], covered: bool = False) -> None:
        """Take in what one frame shows, largest first.

        Args:
            covered: the agent is in front of the target. It has then not moved to wherever a
                look-alike is seen, though that is all that shows.
        """
        if covered:
            candidates = [
                b for b in candidates if self._likeness(b) > self._best or self._is_same(b)
            ]
        seen = max(candidates, key=lambda b: (self._likeness(b), self._is_same(b)), default=None)
        if seen is None or (likeness := self._likeness(seen)) < self._best:
            return
        if likeness > self._best and not self._is_same(seen):
            self._views = self._views[:0]
        self._best = likeness
        views = np.vstack([self._views, [*seen.center_m, seen.radius_m, seen.height_m]])
        # The third largest sets the standard, so that one bad mask cannot.
        standard_m = np.sort(views[:, 3])[-min(3, (len(views) + 1) // 2)]
        self._views = views[views[:, 3] >= 0.9 * standard_m][-_VIEWS_KEPT:]
        *center, radius_m, height_m = np.median(self._views, axis=0)
        self.ball = Ball(np.array(center), radius_m, height_m, seen.name)

    def _likeness(self, ball: Ball) -> int:
        if (like := self._like) is None:
            return 0
        width = ball.radius_m / like.radius_m
        if _stands(like):  # such things vary in width, and are often half hidden
            return int(width > 0.4 and like.height_m / 3 < ball.height_m < 3 * like.height_m)
        return int(0.4 < width < 1.7) + int(0.8 < width < 1.15)

    def _is_same(self, ball: Ball) -> bool:
        """Whether this is the thing already known, of which either view may show only a part.

        Then both stand or both lie flat, and the centre of one is within the other.
        """
        if (known := self.ball) is None or _stands(ball) != _stands(known):
            return False
        apart_m = np.linalg.norm(ball.center_m - known.center_m)
        return bool(apart_m < max(ball.radius_m, known.radius_m))


def _stands(ball: Ball) -> bool:
    return ball.height_m > 0.75 * ball.radius_m
