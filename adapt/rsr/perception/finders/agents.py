"""Find a round base in a view."""

import cv2
import numpy as np

from adapt.rsr.perception.backdrop import Backdrop
from adapt.rsr.perception.balls import ball_of, centre_base, choose_agent, find_balls, place_agent
from adapt.rsr.perception.view import View
from adapt.rsr.scene import Ball

_REACH = 1.4
"""A base is sought within this many of its radii of where it should be."""
_CIRCLE = np.exp(2j * np.pi * np.arange(12) / 12)[:, None].view(float)


class BaseFinder:
    """Goes by the pixels that a segmenter gives the base, and failing those by its shape.

    Args:
        like: the base as it was seen before. With no labels, it must still be there.
        radius_m: its radius.
        flat_m: as for `find_balls`.
    """

    def __init__(self, like: Ball | None, radius_m: float, flat_m: float) -> None:
        self._like, self._radius_m, self._flat_m = like, radius_m, flat_m
        self._top_m = like.height_m if like else 0.0

    def find(
        self,
        view: View,
        backdrop: Backdrop,
        labelled: np.ndarray | None,
        expected: np.ndarray | None,
    ) -> Ball | None:
        """The base, if the view shows it.

        Args:
            labelled: (H, W), the pixels of its class; None if there are no labels.
            expected: (2,) where it should be, if that is known.
        """
        seen = None
        if labelled is not None:
            balls = find_balls(view.points, labelled, self._flat_m)
            seen = choose_agent(balls, self._like, expected)
            seen = seen and place_agent(seen, view.points, labelled, self._flat_m, self._radius_m)
            if expected is None:
                self._top_m = seen.height_m if seen else self._top_m
                return seen
            whole = seen and seen.radius_m > 0.75 * (self._like or seen).radius_m
            if seen and whole and np.linalg.norm(seen.center_m[:2] - expected) < self._radius_m:
                return seen
        elif expected is None and self._like:
            expected = self._like.center_m[:2]
        if expected is None:
            return None
        depth, size = view.frame.depth, (self._radius_m, self._top_m)
        return (
            shape_near(view, backdrop.raised(depth), expected, *size, backdrop.shows_same(depth))
            or seen
        )

    def silhouette(self, view: View, center: np.ndarray) -> np.ndarray:
        """The (H, W) pixels that the base can cover when it stands at (x, y)."""
        rim = center + self._radius_m * _CIRCLE
        corners = np.vstack(
            [np.column_stack([rim, np.full(len(rim), z)]) for z in (0, self._top_m)]
        )
        pixels, region = view.camera.project(corners), np.zeros(view.frame.depth.shape, np.uint8)
        if len(pixels := pixels[np.isfinite(pixels[:, 0])]):
            cv2.fillConvexPoly(region, cv2.convexHull(pixels.round().astype(np.int32)), 1)
        return region.view(bool)


def shape_near(
    view: View,
    raised: np.ndarray,
    center: np.ndarray,
    radius_m: float,
    top_m: float,
    unchanged: np.ndarray | None = None,
) -> Ball | None:
    """The round thing of this size that stands at about (x, y), from depth alone.

    Args:
        raised: (H, W), the pixels that are above the plane.
        unchanged: those that show what they did before the thing came. They are its neighbours.
    """
    pixels = np.flatnonzero(raised & (view.points[..., 2] < 1.25 * top_m + radius_m / 4))
    points = view.points.reshape(-1, 3).take(pixels, axis=0)
    away_m = np.hypot(points[:, 0] - float(center[0]), points[:, 1] - float(center[1]))
    near = away_m < _REACH * radius_m
    if unchanged is not None:
        near &= (away_m < 0.9 * radius_m) | ~unchanged.take(pixels)
    if not (ball := ball_of(points[near], 0, "")):
        return None
    region = np.zeros(raised.shape, bool)
    region.put(pixels[near], True)
    return centre_base(ball, radius_m, view.points, region)
