"""The paper's simplification of a segmented frame: two balls, and the obstacles whole."""

import cv2
import numpy as np

from adapt.rsr.camera import Camera
from adapt.rsr.perception import of_classes
from adapt.rsr.perception.balls import find_balls, lower_end, place_agent
from adapt.rsr.perception.denoising import smooth
from adapt.rsr.scene import Scene
from adapt.rsr.segmenters.geometric import without_support
from adapt.rsr.survey.config import SurveyConfig
from adapt.rsr.survey.rasters import choose_grid, obstacle_heights, seen_bare, unseen_heights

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

    A cell is free only if the camera sees the support in it. So shadows, holes in the depth, depth
    below the plane and the drop past a table's edge are all unseen.

    Args:
        depth: (H, W) in metres, despeckled.
        camera: placed over the plane.
        mask, standing: (H, W), of ids of ``classes`` and of bool.
    """
    doubtful, depth = without_support(depth, camera), smooth(depth)
    points, roles = camera.back_project(depth), config.roles(classes)
    heights = points[..., 2]
    support = _broad(np.abs(heights) < _BLIND / 2 * depth)
    distance_m = float(np.median(depth[support]))
    blind_m = max(_BLIND * distance_m, config.min_height_m)
    agent = target = None
    region = of_classes(mask, classes, [roles.agent])
    for ball in find_balls(points, region, blind_m, roles.agent or "")[:1]:
        agent = place_agent(ball, points, region, blind_m)
    region = of_classes(mask, classes, [roles.target])
    for ball in find_balls(points, region, blind_m, roles.target or "")[:1]:
        target = lower_end(ball, points, region) or ball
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

    bare = seen_bare(grid, camera, (np.abs(heights) < blind_m) & ~solid, doubtful)
    tops = obstacle_heights(grid, obstacles, ~_smeared(heights, blind_m)[kept], bare, pixel_m)
    tallest_m = min(float(heights[standing].max(initial=10 * blind_m)), config.max_height_m)
    # Glass bends a ray to just below the plane. One that goes on much further passes an edge.
    depth = np.where((heights < -blind_m) & (heights > -10 * blind_m), np.float32(0), depth)
    unseen = unseen_heights(grid, depth, camera, blind_m, tallest_m) * (~bare & (tops == 0))
    for ball in balls:  # each hides its own place, which is free all the same
        away_m = np.linalg.norm(grid.centers() - ball.center_m[:2], axis=-1)
        own = away_m < ball.radius_m + 3 * grid.cell_m
        beneath_m = ball.center_m[2] - 2 * ball.radius_m
        unseen[own] = np.minimum(unseen[own], beneath_m if beneath_m >= 2 * ball.radius_m else 0)
    return Scene(grid, tops, unseen, agent, target, classes)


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
