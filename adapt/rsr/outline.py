"""The paper's simplification of an object to a ball, from the contour of its pixels."""

import cv2
import numpy as np

from adapt.rsr.scene import Ball

_FEWEST_PIXELS = 4
_VIEWS_KEPT = 15


def find_ball(points: np.ndarray, region: np.ndarray, flat_m: float, name: str = "") -> Ball | None:
    """The ball of the largest connected part of `region`, or None if too little is seen.

    Its centre and radius are those of the convex outline seen from above. The mean of the points
    would lean towards the camera, which sees only the near side.

    Args:
        points: (H, W, 3) in the robot's frame, NaN where there is no depth.
        region: (H, W) bool, the object's pixels.
        flat_m: an object taller than this has its lowest quarter left out, because the plane
            behind it shows through the edge of its mask.
    """
    x, y, width, height = cv2.boundingRect(region.view(np.uint8))
    if not width:
        return None
    window = np.s_[y : y + height, x : x + width]
    _, labels = cv2.connectedComponents(region[window].astype(np.uint8))
    own = points[window][labels == 1 + np.bincount(labels.ravel())[1:].argmax()]
    own = own[np.isfinite(own[:, 2])]
    if len(own) < _FEWEST_PIXELS:
        return None
    # Where a mask spills over an edge, its pixels lie far in front of the object or behind it.
    apart = np.linalg.norm(own - np.median(own, axis=0), axis=-1)
    own = own[apart <= 2.5 * np.median(apart)]
    top = max(0.0, float(np.sort(own[:, 2])[len(own) * 9 // 10]))
    if top > flat_m:
        own = own[(own[:, 2] > top / 4) & (own[:, 2] < top * 1.5)]
    moments = cv2.moments(cv2.convexHull(np.ascontiguousarray(own[:, :2], np.float32)))
    if (area := moments["m00"]) <= 0:
        return None
    center = np.array([moments["m10"] / area, moments["m01"] / area, top / 2])
    return Ball(center, float(np.sqrt(area / np.pi)), top, name)


class Sightings:
    """One object, as the median of the fullest views of it. Partial views are off centre."""

    def __init__(self) -> None:
        self.ball: Ball | None = None
        self._views = np.empty((0, 5))

    def add(self, seen: Ball | None) -> None:
        if seen is None:
            return
        views = np.vstack([self._views, [*seen.center_m, seen.radius_m, seen.height_m]])
        # The third largest sets the standard, so that one bad mask cannot.
        standard_m = np.sort(views[:, 3])[-min(3, (len(views) + 1) // 2)]
        self._views = views[views[:, 3] >= 0.9 * standard_m][-_VIEWS_KEPT:]
        *center, radius_m, height_m = np.median(self._views, axis=0)
        self.ball = Ball(np.array(center), radius_m, height_m, seen.name)
