"""Learning curves, and an animation of what the pipeline sees."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image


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


def save_animation(path: Path, images: Sequence[np.ndarray], period_s: float) -> None:
    """An animated WebP in real time, which rests on its last image."""
    first, *rest = (Image.fromarray(image).resize(images[-1].shape[1::-1]) for image in images)
    durations = [round(1000 * period_s)] * len(rest) + [1000]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, quality=70)
