"""A picture by which a person can judge a calibration."""

import cv2
import numpy as np

from adapt.rsr.calibration.result import Calibration
from adapt.rsr.painting import AGENT, OBSTACLE, TARGET, WHITE, captioned, label

_WIDTH = 960
_EXPECTED, _SEEN = (255, 200, 0), (0, 220, 255)


def draw_overlay(calibration: Calibration) -> np.ndarray:
    """The first frame, with a grid on the plane, the frame's axes, and the robot's points."""
    full = calibration.camera
    camera = full.resized(_WIDTH, round(full.height * _WIDTH / full.width))
    view = cv2.resize(calibration.frame.rgb, (camera.width, camera.height))

    def draw(points: np.ndarray, colour: tuple[int, int, int], radius: int) -> None:
        for pixel in camera.project(points)[camera.pixel_indices(points)[1]]:
            cv2.circle(view, np.round(pixel).astype(int), radius, colour, -1)

    spacing_m = 0.5 if camera.position[2] > 2 else 0.1
    middle = np.round(np.median(calibration.expected[:, :2], axis=0) / spacing_m)
    lines, along = np.meshgrid(np.arange(-12, 13), np.arange(-12, 12, 0.05))
    for x, y in (lines, along), (along, lines):
        on_plane = (np.column_stack([x.ravel(), y.ravel()]) + middle) * spacing_m
        draw(np.pad(on_plane, ((0, 0), (0, 1))), WHITE, 0)
    for axis, name, colour in zip(np.eye(3), "xyz", (AGENT, TARGET, OBSTACLE), strict=True):
        line = np.linspace(0, spacing_m, 100)[:, None] * axis
        draw(line, colour, 1)
        if camera.pixel_indices(line[-1])[1]:
            label(view, name, np.round(camera.project(line[-1])).astype(int).tolist())
    size = 1 if len(calibration.expected) > 500 else 3
    draw(calibration.expected, _EXPECTED, size)
    draw(calibration.seen, _SEEN, size - 1 or 1)
    legend = [("the robot by its own state", _EXPECTED), ("the robot as seen", _SEEN)]
    figures = f"residual {1000 * calibration.residual_m:.1f} mm; grid of {spacing_m:g} m"
    return captioned(view, [*legend, (figures, WHITE)])
