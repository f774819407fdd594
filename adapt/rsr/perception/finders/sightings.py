"""One thing of the target's class as one frame shows it, and how two such things compare."""

import math
from copy import replace
from dataclasses import dataclass

import cv2
import numpy as np

from adapt.rsr.perception.balls import ball_of, largest_parts
from adapt.rsr.perception.view import View
from adapt.rsr.scene import Ball

NEARER = 0.03
"""A pixel shows something in front if its depth is less by this share."""
SAME_COLOUR = 45.0
"""The distance between two RGB values, of 0 to 255 each, that light and noise can account for."""
_RIM = np.ones((5, 5), np.uint8)


@dataclass(frozen=True, eq=False)
class Sighting:
    """One thing in one frame: its flat pixel indices, and their (N, 3) colours and (N,) depths.

    Attributes:
        rim: the pixels around it.
        beside_robot, beside_nearer: whether the robot, or anything nearer, may hide a part of it.
        contrast: how far its colours are from that of the rim.
    """

    ball: Ball
    pixels: np.ndarray
    rim: np.ndarray
    colours: np.ndarray
    depths: np.ndarray
    beside_robot: bool
    beside_nearer: bool
    contrast: float


@dataclass(frozen=True)
class Spotter:
    """Makes sightings of the class `name`.

    Args:
        like: the scene's target, if it is of that class.
        flat_m: as for `find_balls`.
    """

    name: str
    like: Ball | None
    flat_m: float

    def __call__(self, view: View, region: np.ndarray, own: np.ndarray) -> list[Sighting]:
        """The largest parts of the (H, W) `region` that are not the robot's `own`."""
        parts = (self._sighting(view, pixels, own) for pixels in largest_parts(region & ~own))
        return [sighting for sighting in parts if sighting]

    def _sighting(self, view: View, pixels: np.ndarray, own: np.ndarray) -> Sighting | None:
        depth, rgb = view.frame.depth, view.frame.rgb.reshape(-1, 3)
        if not (ball := ball_of(view.points.reshape(-1, 3)[pixels], self.flat_m, self.name)):
            return None
        pixels, ball = self._grown(view, pixels, ball, own)
        region = np.zeros(own.shape, np.uint8)
        region.put(pixels, 1)
        rim = np.flatnonzero(cv2.dilate(region, _RIM) > region)
        pixels = pixels[np.isfinite(depth.take(pixels))]
        colours, depths = rgb[pixels].astype(np.float32), depth.take(pixels)
        nearer = rim[depth.take(rim) < (1 - NEARER) * np.sort(depths)[len(depths) // 10]]
        if len(nearer) > 2:
            ball = self._completed(ball, view, nearer)
        contrast = float(np.median(np.linalg.norm(colours - np.median(rgb[rim], axis=0), axis=-1)))
        return Sighting(
            ball, pixels, rim, colours, depths, own.take(rim).any(), len(nearer) > 2, contrast
        )

    def _grown(
        self, view: View, pixels: np.ndarray, part: Ball, own: np.ndarray
    ) -> tuple[np.ndarray, Ball]:
        """A mask of only part of a flat target takes in the adjoining pixels of its colour."""
        like, rgb = self.like, view.frame.rgb
        if like is None or stands(like) or not 0.35 < part.radius_m / like.radius_m < 0.8:
            return pixels, part
        colour = np.median(rgb.reshape(-1, 3)[pixels], axis=0)
        alike = cv2.inRange(rgb, colour - SAME_COLOUR / 2, colour + SAME_COLOUR / 2)
        alike[own | (view.points[..., 2] > like.height_m + self.flat_m)] = 0
        alike.put(pixels, 255)
        _, parts = cv2.connectedComponents(alike)
        grown = np.flatnonzero(parts == parts.take(pixels[0]))
        whole = ball_of(view.points.reshape(-1, 3)[grown], self.flat_m, self.name)
        return (grown, whole) if whole and whole.radius_m < 1.15 * like.radius_m else (pixels, part)

    def _completed(self, part: Ball, view: View, hiding: np.ndarray) -> Ball:
        """A flat target that is smaller than the scene's goes on behind the pixels `hiding` it."""
        like = self.like
        if like is None or stands(like) or part.radius_m > 0.9 * like.radius_m:
            return part
        eye, rays = view.camera.position, view.camera.rays.reshape(-1, 3)[hiding]
        towards = (eye - rays * eye[2] / rays[:, 2:]).mean(axis=0)[:2] - part.center_m[:2]
        # The middle of half a disc is off by a little more than the radius that it lacks.
        shift = (like.radius_m - part.radius_m) * towards / (np.linalg.norm(towards) + 1e-9)
        return replace(part, center_m=part.center_m + np.append(shift, 0))


def changed(sighting: Sighting, earlier_rgb: np.ndarray) -> bool:
    """Whether its pixels showed something else in an earlier image."""
    before = earlier_rgb.reshape(-1, 3)[sighting.pixels]
    return bool(np.median(np.linalg.norm(sighting.colours - before, axis=-1)) > SAME_COLOUR / 2)


def shares_colour(part: Sighting, whole: Sighting) -> bool:
    """Whether most of the colours of one are found in the other, in whatever light."""
    ours, theirs = (s.colours[:: 1 + len(s.colours) // 40] + 20 for s in (part, whole))
    ours, theirs = (c / np.linalg.norm(c, axis=-1, keepdims=True) for c in (ours, theirs))
    return bool(np.median((ours @ theirs.T).max(axis=1)) > math.cos(math.radians(8)))


def are_twins(one: Sighting, other: Sighting) -> bool:
    """Whether nothing in their size or colour tells them apart."""
    return unlikeness(one.ball, other.ball) < 0.08 and shares_colour(one, other)


def unlikeness(ball: Ball, like: Ball) -> float:
    """How far apart their radii are, as the size of the ratio's logarithm."""
    return abs(math.log(ball.radius_m / like.radius_m))


def is_same(ball: Ball, known: Ball) -> bool:
    """Whether these are one thing, of which either may be only a part.

    Then the centre of one is within the other.
    """
    apart_m = np.linalg.norm(ball.center_m - known.center_m)
    return bool(apart_m < max(ball.radius_m, known.radius_m))


def stands(ball: Ball) -> bool:
    """Whether it stands up, as a toy does, and does not lie flat."""
    return ball.height_m > 0.75 * ball.radius_m
