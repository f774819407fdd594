"""How far the ball is, from the few pixels of each depth image that show it."""

import numpy as np

from adapt.cameras.camera import Camera
from adapt.cameras.depth import to_metres
from adapt.cameras.footage import DepthFootage
from adapt.throwing.measuring.arcs import Arc
from adapt.throwing.measuring.sightings import Pixels, Ranges

_INNER = 0.65  # of the ball's radius: a depth camera is not to be trusted at an edge
_DOUBT = 0.25  # of the distance, as the colour images alone give it


def ball_radius(arc: Arc) -> float:
    """In metres, from its size in the images and the distance of the flight."""
    seen = arc.seen
    assert isinstance(seen, Pixels)
    depths = seen.camera.depths(arc.fit.states(seen.times)[0])
    return float(np.median(seen.radii / seen.focal * depths))


def ranges_of(arc: Arc, depth: DepthFootage, radius_m: float | None = None) -> Ranges:
    """The distance of the ball's centre from the colour camera, in each depth image of `arc`.

    Without `radius_m`, the ball's radius follows from its size in the colour images.
    """
    seen = arc.seen
    assert isinstance(seen, Pixels)
    pose, camera = seen.camera.camera_to_robot, seen.camera
    source = depth.camera.placed(pose @ depth.camera.camera_to_robot)
    guessed = np.linalg.norm(arc.fit.states(seen.times)[0] - camera.position, axis=1)
    size, found = ball_radius(arc), []
    for time_s, image in depth.between(seen.times[0], seen.times[-1]):
        offset = arc.fit.states(np.array([time_s]))[0][0] - camera.position
        distance = np.linalg.norm(offset)
        ray, angle = offset / distance, size / distance
        points = _points_near(image, depth.scale, source, camera.position, offset, size)
        along = points @ ray
        aside = np.linalg.norm(points - along[:, None] * ray, axis=1)
        on_ball = (aside < _INNER * angle * along) & (np.abs(along / distance - 1) < _DOUBT)
        if on_ball.sum() < 3:
            continue
        along, aside = along[on_ball], aside[on_ball]
        nearest = np.quantile(along, 0.25)
        radius = radius_m or angle * nearest / (1 - angle)
        centres = along + np.sqrt((radius**2 - aside**2).clip(0))
        found.append((time_s, np.median(centres[along < nearest + radius + 0.02 * nearest])))
    times, values = np.reshape(found, (-1, 2)).T
    ranges = Ranges(times, values[:, None], camera)
    if len(ranges) < 3:
        return ranges
    # Where the sensor missed the ball, it saw what lies behind. The true ratios vary smoothly.
    ratios = values / np.interp(times, seen.times, guessed)
    slope, level = _median_line(times - times[0], ratios)
    off = np.abs(ratios - level - slope * (times - times[0]))
    return ranges[off < 6 * np.median(off) + 0.005]


def _points_near(
    image: np.ndarray,
    scale: float,
    source: Camera,
    eye: np.ndarray,
    offset: np.ndarray,
    size: float,
) -> np.ndarray:
    """(N, 3) from `eye`, the points that `source` measured about the ray to the ball."""
    ends = (
        eye + np.outer([1 - _DOUBT, 1 + _DOUBT], offset) - source.position
    ) @ source.camera_to_robot[:3, :3]
    pixels = source.pixels(ends[:, :2] / ends[:, 2:])
    reach = 1 + size * source.matrix[0, 0] / ends[0, 2]
    limits = [source.width, source.height]
    (left, top), (right, bottom) = np.clip(
        [pixels.min(0) - reach, pixels.max(0) + reach + 1], 0, limits
    ).astype(int)
    window = np.s_[top:bottom, left:right]
    points = source.rays[window] * to_metres(image[window], scale)[..., None]
    return points[np.isfinite(points[..., 0])] + source.position - eye


def _median_line(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The slope and the level of a line that outliers do not move."""
    half = len(x) // 2
    slope = np.median((y[-half:] - y[:half]) / (x[-half:] - x[:half]))
    return slope, np.median(y - slope * x)
