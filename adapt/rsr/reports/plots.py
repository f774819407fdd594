"""Learning curves, and an animation of what the pipeline sees."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from adapt.rsr import painting
from adapt.rsr.controller import Decision
from adapt.rsr.perception import Roles
from adapt.rsr.robots import Reading
from adapt.rsr.simulation.synthetic import synthetic_picture

_PANEL_PX = 240


def plot_learning(path: Path, curve: np.ndarray) -> None:
    """`curve` has the columns of `training.CURVE_COLUMNS`."""
    steps, returns, success, blocked = curve.T
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot(steps / 1e6, 100 * success, label="all episodes")
    left.plot(steps / 1e6, 100 * blocked, label="straight line blocked")
    left.set(ylabel="success while exploring, %", ylim=(0, 101))
    left.legend(loc="lower right", frameon=False)
    right.plot(steps / 1e6, returns)
    right.set(ylabel="mean return")
    for axes in (left, right):
        axes.set(xlabel="simulation steps, millions")
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=110)


def panels(
    reading: Reading, decision: Decision, classes: Sequence[str], roles: Roles, caption: str
) -> np.ndarray:
    """The camera's image, its mask and the synthetic image, side by side and equally turned."""
    size = (round(_PANEL_PX * decision.mask.shape[1] / decision.mask.shape[0]), _PANEL_PX)
    synthetic: np.ndarray = np.zeros((_PANEL_PX, _PANEL_PX, 3), np.uint8)
    if situation := decision.situation:
        picture = np.rot90(
            synthetic_picture(situation, 2 * _PANEL_PX), 2 - situation.space.task.dims
        )
        shape = (round(_PANEL_PX * picture.shape[1] / picture.shape[0]), _PANEL_PX)
        synthetic = cv2.resize(picture, shape, interpolation=cv2.INTER_AREA)
    images = {
        f"camera: {caption}": cv2.resize(reading.frame.rgb, size, interpolation=cv2.INTER_LINEAR),
        "mask": cv2.resize(
            roles.colours(classes)[decision.mask], size, interpolation=cv2.INTER_NEAREST
        ),
        "synthetic image": synthetic,
    }
    return painting.side_by_side(
        [painting.captioned(image, [(title, painting.WHITE)]) for title, image in images.items()]
    )


def storyboard(
    steps: Sequence[tuple[Reading, Decision]], classes: Sequence[str], roles: Roles, caption: str
) -> np.ndarray:
    """The `panels` of an episode's first step, of one two thirds through, and of its last."""
    shown = sorted({0, 2 * len(steps) // 3, len(steps) - 1})
    rows = [panels(*steps[n], classes, roles, f"{caption} step {n}".strip()) for n in shown]
    width = max(row.shape[1] for row in rows)
    return np.vstack([np.pad(row, ((0, 0), (0, width - row.shape[1]), (0, 0))) for row in rows])


def save_animation(path: Path, images: Sequence[np.ndarray], period_s: float) -> None:
    """An animated WebP in real time, which rests on its last image."""
    first, *rest = (Image.fromarray(image).resize(images[-1].shape[1::-1]) for image in images)
    durations = [round(1000 * period_s)] * len(rest) + [1000]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, quality=70)
