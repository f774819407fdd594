"""The error that a tuning folder's policy is expected to have, over its targets."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from adapt.experiments.comparison import millimetres
from adapt.experiments.plots import DPI, colour_bar, draw_errors
from adapt.learning.boxes import Field


def plot_expected_error(expected: Field, landings: np.ndarray, path: Path | BinaryIO) -> None:
    """Draw `expected`, in metres over (x, z), with the `landings` (N, 2) that it rests on."""
    figure = Figure((7, 4), layout="constrained")
    axes, millimetres_off = figure.subplots(), 1000 * expected.values
    levels = np.asarray(MaxNLocator(8).tick_values(millimetres_off.min(), millimetres_off.max()))
    levels = levels.clip(levels[1] / 100)  # a flat box is drawn on a logarithmic axis
    points = np.insert(expected.box.grid(*expected.values.shape).reshape(-1, 2), 1, 0, axis=1)
    draw_errors(axes, points, millimetres_off.ravel(), levels, "target")
    if axes.collections and len(landings):
        axes.plot(*landings.T, "o", color="white", mec="black", clip_on=False, label="landings")
        figure.legend(loc="outside lower right")
    axes.set_title(f"Expected error: mean {millimetres(expected.values.mean())} mm")
    colour_bar(figure, levels, "expected error, mm")
    figure.savefig(path, dpi=DPI)
