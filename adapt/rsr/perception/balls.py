"""The paper's simplification of an object to a ball, from the contour of its pixels."""

from copy import replace

import cv2
import numpy as np

from adapt.rsr.scene import Ball

_FEWEST_PIXELS = 4
_MOST_PARTS = 4
_CELLS_A_RADIUS = 10
_TOP_VOTES = 2.5
"""Against one for the plane, which is seen on the near side alone and so pushes the disc away."""
_REACH = np.arange(-2 * _CELLS_A_RADIUS, 2 * _CELLS_A_RADIUS + 1) / _CELLS_A_RADIUS
_DISC = 1 / (1 + np.exp((np.hypot(_REACH, _REACH[:, None]) - 1) / 0.08))  # soft, for the noise


def find_balls(points: np.ndarray, region: np.ndarray, flat_m: float, name: str = "") -> list[Ball]:
    """A ball for each of the few largest connected parts of `region`, largest first.

    Its centre and radius are those of the convex outline seen from above. The mean of the points
    would lean towards the camera, which sees only the near side.

    Args:
        points: (H, W, 3) in the robot's frame, NaN where there is no depth.
        region: (H, W) bool, the object's pixels.
        flat_m: an object taller than this has its lowest quarter left out, because the plane
            behind it shows through the edge of its mask.
    """
    balls = (ball_of(points.reshape(-1, 3)[part], flat_m, name) for part in largest_parts(region))
    return [ball for ball in balls if ball]


def largest_parts(region: np.ndarray) -> list[np.ndarray]:
    """The flat pixel indices of the few largest connected parts of a region, largest first."""
    x, y, width, height = cv2.boundingRect(region.view(np.uint8))
    if not width:
        return []
    window = np.ascontiguousarray(region[y : y + height, x : x + width])
    _, labels = cv2.connectedComponents(window.view(np.uint8))
    pixels, labels = np.flatnonzero(region), labels[window]
    largest = 1 + np.argsort(-np.bincount(labels)[1:], kind="stable")[:_MOST_PARTS]
    return [pixels[labels == label] for label in largest]


def choose_agent(seen: list[Ball], like: Ball | None, near: np.ndarray | None) -> Ball | None:
    """The one `near` where it is expected; else the most `like` it in size; else the first."""

    def doubt(ball: Ball) -> float:
        if near is not None:
            return float(np.linalg.norm(ball.center_m[:2] - near[:2]))
        return (
            abs(ball.radius_m - like.radius_m) + abs(ball.height_m - like.height_m) if like else 0
        )

    # A speck beside the agent is no rival to it.
    rivals = [ball for ball in seen if ball.radius_m > seen[0].radius_m / 3]
    return min(rivals, key=doubt, default=None)


def place_agent(
    ball: Ball, points: np.ndarray, region: np.ndarray, flat_m: float, radius_m: float = 0
) -> Ball:
    """Correct the agent's outline: a base's by `centre_base`, and a gripper's to its lower end.

    Args:
        ball: what `find_balls` gave for the same `points`, `region` and `flat_m`.
        radius_m: the agent's radius, or 0 if that is not known.
    """
    if ball.height_m <= flat_m:
        return ball
    return lower_end(ball, points, region, radius_m) or centre_base(
        ball, radius_m or np.inf, points, region
    )


def lower_end(
    ball: Ball, points: np.ndarray, region: np.ndarray, radius_m: float = 0
) -> Ball | None:
    """The ball at the bottom of an object that hangs in the air; None for one on the plane."""
    own = points.reshape(-1, 3)[np.flatnonzero(region)]
    own = own[np.linalg.norm(own[:, :2] - ball.center_m[:2], axis=-1) < 2 * ball.radius_m, 2]
    if not len(own) or (lowest_m := np.percentile(own, 5)) < 3 * max(ball.radius_m, radius_m):
        return None
    return replace(ball, center_m=np.append(ball.center_m[:2], lowest_m + ball.radius_m))


def centre_base(ball: Ball, most_m: float, points: np.ndarray, region: np.ndarray) -> Ball:
    """Move a round base's ball to the disc that holds most of its points, and least of the plane.

    Its outline alone is off centre by more than the safety margin where the mask spills onto a
    wall or an obstacle, or misses the base's far side. `most_m` bounds the disc's radius.
    """
    # An outline falls a little short of the rim, and too large a disc would slide into the shadow.
    radius_m = min(1.1 * ball.radius_m, most_m)
    reach = np.array([1.99 * radius_m, 1.99 * radius_m, 1e3])
    around = cv2.inRange(points, ball.center_m - reach, ball.center_m + reach)
    x, y, width, height = cv2.boundingRect(around)
    window = np.s_[y : y + height, x : x + width]
    points, near = points[window], around[window] > 0
    own = near & region[window] & _on_body(points[..., 2], ball.height_m)
    plane = near & (points[..., 2] < ball.height_m / 6)
    weights = _TOP_VOTES * own * _facing_up(points, own, plane)
    offsets = (points[near, :2] - ball.center_m[:2]) / radius_m
    votes = np.zeros(_DISC.shape)
    cells = np.rint((offsets + 2) * _CELLS_A_RADIUS).astype(int)
    np.add.at(votes, tuple(cells.T), (weights - plane)[near])
    scores = cv2.filter2D(votes, -1, _DISC, borderType=cv2.BORDER_CONSTANT)
    scores[_DISC < 0.5] = -np.inf  # the outline's centre is on the base, however poor it is
    shift = _REACH[np.argwhere(scores >= scores.max() - 0.01 * weights.sum())].mean(axis=0)
    return replace(ball, center_m=ball.center_m + np.append(radius_m * shift, 0))


def _facing_up(points: np.ndarray, own: np.ndarray, plane: np.ndarray) -> np.ndarray:
    """How much of the plane each `own` pixel stands over, from 1 on a top to 0.1 on a side.

    A low camera sees more of a base's side than of its top. All those points lie on the near rim,
    with noise, and would pull the disc towards the camera by a third of its radius.
    """

    def areas(region: np.ndarray) -> np.ndarray:
        xy = np.pad(
            np.where(region[..., None], points[..., :2], np.nan),
            [(1, 1), (1, 1), (0, 0)],
            constant_values=np.nan,
        )
        down, across = xy[2:, 1:-1] - xy[:-2, 1:-1], xy[1:-1, 2:] - xy[1:-1, :-2]
        return down[..., 0] * across[..., 1] - down[..., 1] * across[..., 0]

    level, measured = areas(plane), areas(own)
    if not len(level := level[np.isfinite(level)]) or not level.mean():
        return np.ones(own.shape)
    known = np.isfinite(measured)
    total, count = (
        cv2.blur(image.astype(np.float32), (5, 5))
        for image in (np.where(known, measured, 0), known)
    )
    return np.clip((total / level.mean() + 0.005) / (count + 0.01), 0.1, 1)


def _on_body(heights: np.ndarray, top_m: float) -> np.ndarray:
    """Which heights may be an object's own: neither the plane behind it, nor something over it."""
    return (heights > top_m / 4) & (heights < top_m * 1.5)


def ball_of(own: np.ndarray, flat_m: float, name: str) -> Ball | None:
    """The ball of one object's (N, 3) points, as in `find_balls`; None if they are too few."""
    own = own[np.isfinite(own[:, 2])]
    if len(own) < _FEWEST_PIXELS:
        return None
    # Where a mask spills over an edge, its pixels lie far in front of the object or behind it.
    apart = np.linalg.norm(own - np.median(own, axis=0), axis=-1)
    own = own[apart <= 2.5 * np.median(apart)]
    top = max(0.0, float(np.sort(own[:, 2])[len(own) * 9 // 10]))
    if top > flat_m:
        own = own[_on_body(own[:, 2], top)]
    moments = cv2.moments(cv2.convexHull(np.ascontiguousarray(own[:, :2], np.float32)))
    if (area := moments["m00"]) <= 0:
        return None
    center = np.array([moments["m10"] / area, moments["m01"] / area, top / 2])
    return Ball(center, float(np.sqrt(area / np.pi)), top, name)
