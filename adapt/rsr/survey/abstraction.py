"""The paper's simplification of a segmented frame: two balls, and the obstacles whole."""

from copy import replace

import cv2
import numpy as np

from adapt.rsr.camera import Camera
from adapt.rsr.perception.balls import find_ball
from adapt.rsr.scene import Ball, Scene
from adapt.rsr.survey.config import SurveyConfig
from adapt.rsr.survey.rasters import choose_grid, obstacle_heights, seen_bare, unseen_heights
from adapt.rsr.survey.semantics import of_classes

_BLIND = 0.025
"""The height that a camera's noise can hide, per metre of depth."""


def abstract_scene(
    depth: np.ndarray,
    camera: Camera,
    mask: np.ndarray,
    standing: np.ndarray,
    classes: tuple[str, ...],
    config: SurveyConfig,
) -> Scene:
    """The scene of a ``mask``. ``standing`` marks the pixels that rise from the plane z = 0.

    A cell is free only if the camera sees the support in it. So shadows, holes in the depth and
    the drop past a table's edge are all unseen.
    """
    points, roles = camera.back_project(depth), config.roles(classes)
    heights = points[..., 2]
    support = _broad(np.abs(heights) < _BLIND / 2 * depth)
    distance_m = float(np.median(depth[support]))
    blind_m = max(_BLIND * distance_m, config.min_height_m)
    agent, target = (
        _ball(points, of_classes(mask, classes, [name]), blind_m, name) if name else None
        for name in (roles.agent, roles.target)
    )
    balls = [ball for ball in (agent, target) if ball]

    marked = of_classes(mask, classes, roles.obstacles)
    # The rim of a label may lie on the plane behind; its inside counts even if it is flat.
    solid = marked & (standing | (cv2.erode(marked.view(np.uint8), np.ones((7, 7), np.uint8)) > 0))
    kept = solid & (heights > -blind_m) & (heights < config.max_height_m)
    obstacles = points[kept]
    obstacles[:, 2] = np.maximum(obstacles[:, 2], config.min_height_m)
    around_balls = (b.center_m + np.array([[-2], [2]]) * b.radius_m for b in balls)
    things, pixel_m = np.vstack([obstacles, *around_balls]), distance_m / camera.matrix[0, 0]
    grid = choose_grid(points[support][::4], things, pixel_m, (config.x, config.y), config.cell_m)

    bare = seen_bare(grid, camera, (np.abs(heights) < blind_m) & ~solid)
    tops = obstacle_heights(grid, obstacles, ~_smeared(heights, blind_m)[kept], bare, pixel_m)
    tallest_m = min(float(heights[standing].max(initial=10 * blind_m)), config.max_height_m)
    unseen = unseen_heights(grid, depth, camera, blind_m, tallest_m) * (~bare & (tops == 0))
    for ball in balls:  # each hides its own place, which is free all the same
        away_m = np.linalg.norm(grid.centers() - ball.center_m[:2], axis=-1)
        own = away_m < ball.radius_m + 3 * grid.cell_m
        beneath_m = ball.center_m[2] - 2 * ball.radius_m
        unseen[own] = np.minimum(unseen[own], beneath_m if beneath_m >= 2 * ball.radius_m else 0)
    return Scene(grid, tops, unseen, agent, target, classes)


def _ball(points: np.ndarray, region: np.ndarray, flat_m: float, name: str) -> Ball | None:
    """The ball of an object on the plane, or of the lower end of one in the air, like a gripper."""
    ball = find_ball(points, region, flat_m, name)
    if ball is None:
        return None
    lowest_m = float(np.nanpercentile(points[region, 2], 5))
    if lowest_m < 3 * ball.radius_m:
        return ball
    return replace(ball, center_m=np.append(ball.center_m[:2], lowest_m + ball.radius_m))


def _smeared(heights: np.ndarray, blind_m: float) -> np.ndarray:
    """Low pixels at a tall thing's edge: the plane behind it, which a sensor lifts a little."""
    size = 2 * max(1, heights.shape[1] // 128) + 1
    tallest = cv2.dilate(np.nan_to_num(heights), np.ones((size, size), np.uint8))
    return (heights < blind_m) & (tallest > 2 * blind_m)


def _broad(region: np.ndarray) -> np.ndarray:
    """Without the strips in which the plane cuts walls, unless little else is left."""
    size = max(1, region.shape[1] // 12)
    broad = region & (cv2.blur(region.astype(np.float32), (size, size)) > 0.5)
    return broad if 2 * np.count_nonzero(broad) > np.count_nonzero(region) else region
