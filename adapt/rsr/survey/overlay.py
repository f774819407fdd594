"""One picture from which to judge a calibration and the scene that came of it."""

import cv2
import numpy as np

from adapt.rsr import painting
from adapt.rsr.camera import Camera, fill_small_holes, resize_nearest
from adapt.rsr.painting import AGENT, GREY, OBSTACLE, TARGET, WHITE, captioned, side_by_side
from adapt.rsr.scene import Scene
from adapt.rsr.survey.survey import Survey

_WIDTH = 640
_SPACINGS_M = np.array([0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5])
_YELLOW, _CYAN, _UNSEEN = (255, 225, 0), (0, 255, 255), (95, 95, 95)
_AXES = ((255, 60, 60), (60, 220, 60), (90, 140, 255))
_MOST_LABELS = 8
_UPWARDS = ("+x", "+y", "-x", "-y")


def draw_overlay(survey: Survey) -> np.ndarray:
    """The image with classes and a metric grid, the plane's flatness, and the scene from above."""
    rows, columns = survey.mask.shape
    scale = _WIDTH / max(rows, columns)
    size = max(1, round(columns * scale)), max(1, round(rows * scale))
    frame, camera = survey.frame.resized(*size), survey.support.camera.resized(*size)
    scene, mask = survey.scene, resize_nearest(survey.mask, *size)
    heights = camera.heights(frame.depth)
    distance_m = float(np.nanmedian(survey.frame.depth))
    spacing_m = float(_SPACINGS_M[np.abs(np.log(_SPACINGS_M * 8 / distance_m)).argmin()])
    colours = survey.roles.colours(scene.classes)
    view = painting.tint(frame.rgb, mask, colours)
    bare = (mask == 0) & (np.abs(heights) < 0.02 * distance_m)
    view[_grid_lines(camera, spacing_m) & bare] = _YELLOW
    _number_grid(view, camera, scene, spacing_m, bare)
    _annotate(view, camera, scene, spacing_m)
    legend = [
        (name, tuple(colours[i])) for i, name in enumerate(scene.classes) if (mask == i).any() and i
    ]
    span_m, support = 0.02 * distance_m, survey.support
    if support.pose is not None:  # so that its errors show; a raised table is none of them
        heights = camera.placed(support.pose).heights(frame.depth)
        heights -= support.offset_m * (abs(support.offset_m) > 2 * span_m)
    ahead = camera.camera_to_robot[:2, 2] - camera.camera_to_robot[:2, 1]
    turns = round(np.arctan2(ahead[1], ahead[0]) / (np.pi / 2)) % 4
    panels = [
        captioned(view, [(f"squares of {spacing_m:g} m, with x,y", _YELLOW), *legend]),
        captioned(
            _flatness(frame.rgb, frame.depth, heights / span_m),
            [
                ("on the plane", WHITE),
                (f"{1000 * span_m:.0f} mm above", AGENT),
                ("below", OBSTACLE),
            ],
            [("jumps in depth, which should follow the outlines", _CYAN)],
        ),
        captioned(
            _from_above(scene, size[1], spacing_m, turns),
            [
                (f"from above, with {_UPWARDS[turns]} up", WHITE),
                ("obstacle", OBSTACLE),
                ("unseen", GREY),
            ],
        ),
    ]
    notes = [[(sentence, _YELLOW)] for text in survey.warnings for sentence in text.split(". ")]
    return captioned(side_by_side(panels), [(survey.placement, WHITE)], *notes)


def _grid_lines(camera: Camera, spacing_m: float) -> np.ndarray:
    descent = np.where(camera.rays[..., 2] < -1e-3, -camera.rays[..., 2], np.nan)
    on_plane = camera.back_project(camera.position[2] / descent)
    squares = np.nan_to_num(np.floor(on_plane[..., :2] / spacing_m))
    return (cv2.morphologyEx(squares, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) == 1).any(-1)


def _number_grid(
    view: np.ndarray, camera: Camera, scene: Scene, spacing_m: float, bare: np.ndarray
) -> None:
    """Write x,y at the grid's `bare` crossings, as many as fit, so that a goal can be read off."""
    low, high = np.ceil(scene.grid.bounds / spacing_m)
    steps = np.mgrid[low[0] : high[0], low[1] : high[1]].reshape(2, -1).T
    steps = steps[np.argsort((steps % 2).sum(axis=1), kind="stable")]  # round numbers first
    points = np.column_stack([steps * spacing_m + 0.0, np.zeros(len(steps))])
    pixels, visible = camera.pixel_indices(points)
    shown, room = visible & bare.take(pixels), np.ones(bare.shape, bool)
    for (x, y, _), pixel in zip(points[shown], pixels[shown], strict=True):
        v, u = divmod(int(pixel), camera.width)
        if room[v, u] and u < camera.width - 70:
            room[max(v - 26, 0) : v + 26, max(u - 85, 0) : u + 85] = False
            cv2.circle(view, (u, v), 3, _YELLOW, -1)
            painting.label(view, f"{x:g},{y:g}", (u + 5, v - 5))


def _annotate(view: np.ndarray, camera: Camera, scene: Scene, spacing_m: float) -> None:
    """The scene's axes, where its origin is in view, and the height of the tallest obstacles."""

    def pixel(point: np.ndarray) -> tuple[int, int] | None:
        u, v = camera.project(point)
        return (round(u), round(v)) if abs(u) + abs(v) < 1e4 else None

    for axis, colour in zip(np.eye(3), _AXES, strict=True):
        if (origin := pixel(np.zeros(3))) and (tip := pixel(axis * spacing_m)):
            cv2.arrowedLine(view, origin, tip, colour, 3, cv2.LINE_AA)
    marks, centers = [], scene.grid.centers()
    for obstacle in scene.obstacles[:_MOST_LABELS]:
        summit = centers[obstacle.cells][scene.heights[obstacle.cells].argmax()]
        marks.append((np.append(summit, obstacle.height_m), f"{obstacle.height_m:.3f} m"))
    marks += [
        (b.center_m, key) for key, b in (("agent", scene.agent), ("target", scene.target)) if b
    ]
    for point, text in marks:
        if at := pixel(point):
            cv2.drawMarker(view, at, WHITE, cv2.MARKER_CROSS, 9, 2)
            painting.label(view, text, (at[0] + 7, at[1] - 7))


def _flatness(rgb: np.ndarray, depth: np.ndarray, level: np.ndarray) -> np.ndarray:
    """White on the plane, red above and blue below; the image itself where it is further off."""
    near = np.clip(np.nan_to_num(level), -1, 1)[..., None]
    shades = 255 - np.abs(near) * (255 - np.where(near > 0, AGENT, OBSTACLE))
    image = np.where((np.abs(level) < 1)[..., None], shades, 0.7 * rgb).astype(np.uint8)
    filled = fill_small_holes(fill_small_holes(depth))
    far = np.where(filled > 0, filled, np.float32(1e6))
    behind = cv2.dilate(far, np.ones((3, 3), np.uint8))
    image[(behind > 1.04 * far) & (far < 1e6) & (level > 1)] = _CYAN
    return image


def _from_above(scene: Scene, rows: int, spacing_m: float, turns: int) -> np.ndarray:
    """Drawn with +x up, then given the quarter ``turns`` that make it face as the camera does."""
    low, high = scene.grid.bounds
    pixel_m = max((high - low) / np.roll((rows, _WIDTH), turns))
    x, y = (
        np.arange(top - pixel_m / 2, bottom, -pixel_m)
        for bottom, top in zip(low, high, strict=True)
    )
    row, column, _ = scene.grid.cells(np.dstack(np.meshgrid(x, y, indexing="ij")))
    heights = scene.heights[row, column]
    image = np.full((*heights.shape, 3), 235, np.uint8)
    image[np.diff(x // spacing_m, prepend=0) != 0] = (215, 200, 110)
    image[:, np.diff(y // spacing_m, prepend=0) != 0] = (215, 200, 110)
    image[scene.blocked[row, column] > 0] = _UNSEEN
    tall = heights[heights > 0, None] / max(heights.max(), 1e-6)
    image[heights > 0] = tall * OBSTACLE + (1 - tall) * (160, 190, 255)
    for ball, colour in ((scene.agent, AGENT), (scene.target, TARGET)):
        if ball:
            v, u = np.round((high - ball.center_m[:2]) / pixel_m).astype(int).tolist()
            cv2.circle(
                image, (u, v), max(3, round(ball.radius_m / pixel_m)), colour, -1, cv2.LINE_AA
            )
    return np.rot90(image, -turns)
