"""Find a base that has no label: it is the thing that moves as it is told to."""

import cv2
import numpy as np

from adapt.rsr.perception import Perception
from adapt.rsr.perception.balls import ball_of
from adapt.rsr.perception.finders import shape_near
from adapt.rsr.perception.view import View
from adapt.rsr.robots.drive import Halt
from adapt.rsr.scene import Ball, Grid

_SIZES = (0.5, 1.7)
"""The radii that the base may seem to have, over the radius that the task states."""
_CELLS_A_RADIUS = 7
_FARTHEST_RADII = 0.3
_FEWEST_FRAMES, _SURE_SIGMAS = 6, 5.0


class Search:
    """Watches each free-standing thing of the base's size while the base creeps to and fro.

    The place of each is regressed on the distance that odometry counts. The base's has a slope of
    about one metre a metre, and the others' have none.

    Args:
        radius_m: the base's, as the task states it.
        start: (2,) roughly where the base stands, if the user says.

    Attributes:
        room_m: a distance that is free all round every one of those things.
        found: the base where it was last seen, once it is known.
    """

    def __init__(self, radius_m: float, start: np.ndarray | None = None) -> None:
        self._radius_m, self._start = radius_m, start
        self._things: list[Ball] = []
        self._tracks: list[list[list[float]]] = []
        self.room_m = 0.0
        self.found: Ball | None = None

    def observe(self, view: View, perception: Perception, travelled_m: float) -> None:
        """Take in a view that `perception` has mapped, and odometry's distance at its stamp."""
        if not self._things:
            self._begin(perception)
        raised, movers = perception.backdrop.raised(view.frame.depth), []
        for thing, track in zip(self._things, self._tracks, strict=True):
            last = np.array(track[-1][1:3]) if track else thing.center_m[:2]
            radius_m = 1.1 * thing.radius_m
            if seen := shape_near(view, raised, last, radius_m, thing.height_m):
                track.append([travelled_m, *seen.center_m[:2], seen.radius_m])
                if _follows(np.array(track)):
                    size_m = float(np.median(np.array(track)[:, 3]))
                    movers.append(Ball(seen.center_m, size_m, thing.height_m))
        self.found = movers[0] if len(movers) == 1 else None

    def _begin(self, perception: Perception) -> None:
        things = self._free_standing(perception)
        if (start := self._start) is not None:
            away_m = [np.linalg.norm(thing.center_m[:2] - start) for thing in things]
            self._things = [
                t for t, m in zip(things, away_m, strict=True) if m < 2 * self._radius_m
            ]
        else:
            self._things = things
        if not self._things:
            where = "in the workspace" if start is None else f"near start={start.tolist()}"
            raise Halt(
                f"nothing of the base's size stands free {where}: move it clear of other things, "
                f"and check task.agent_radius_m, which is {self._radius_m:g}"
            )
        self._tracks = [[] for _ in self._things]
        taken = perception.grid.centers()[perception.memory.occupied]
        self.room_m = 2 * _FARTHEST_RADII * self._radius_m
        for thing in things:
            away_m = np.linalg.norm(taken - thing.center_m[:2], axis=-1) - thing.radius_m
            others = away_m[away_m > 0.4 * thing.radius_m]  # a square's corners are its own
            self.room_m = min(self.room_m, others.min(initial=np.inf) - 0.1 * thing.radius_m)

    def _free_standing(self, perception: Perception) -> list[Ball]:
        points = perception.backdrop.points(perception.backdrop.standing)
        x, y = perception.grid.bounds.T
        grid = Grid.covering(x, y, self._radius_m / _CELLS_A_RADIUS)
        rows, columns, inside = grid.cells(points)
        taken = cv2.dilate((grid.height_map(points) > 0).view(np.uint8), np.ones((3, 3), np.uint8))
        count, parts, boxes, _ = cv2.connectedComponentsWithStats(taken)
        part_of, things = parts[rows, columns] * inside, []
        for part in range(1, count):
            if boxes[part, 2:4].max() > 2.6 * _SIZES[1] * _CELLS_A_RADIUS:
                continue
            ball = ball_of(points[part_of == part], 0, "")
            if ball and _SIZES[0] < ball.radius_m / self._radius_m < _SIZES[1]:
                things.append(ball)
        return things


def _follows(track: np.ndarray) -> bool:
    """Whether the (x, y) of rows of (distance, x, y, radius) go along with their distance."""
    distance, places = (part - part.mean(axis=0) for part in (track[:, 0], track[:, 1:3]))
    if len(track) < _FEWEST_FRAMES or (spread := distance @ distance) < 1e-4:
        return False
    slope = distance @ places / spread
    variance = ((places - np.outer(distance, slope)) ** 2).sum() / (2 * len(track) - 4)
    return bool(max(0.35, _SURE_SIGMAS * np.sqrt(variance / spread)) < np.linalg.norm(slope) < 1.5)
