"""Pictures of a motion: each column against time, and the path in space."""

import math
import re
import textwrap
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from adapt.recordings.orientation import axis_groups
from adapt.recordings.playing import Trajectory

_GREY, _BLUE = "0.68", "#0b5cad"


def plot_motion(
    path: Path,
    played: Trajectory,
    behind: list[Trajectory],
    labels: tuple[str, str],
    plain: list[int],
) -> None:
    """Save a picture of `played` in front of other trajectories.

    Args:
        path: The image to write.
        played: Drawn in blue.
        behind: Drawn in grey, with the same columns.
        labels: What the legend calls the grey lines, and the blue one.
        plain: The columns outside orientations. Up to three of them make the path in space.
    """
    from matplotlib.figure import Figure  # Slow to import.

    count, space = len(played.names), _spatial_columns(played.names, plain)
    across = min(count, max(3, math.ceil(math.sqrt(count))))
    down = math.ceil(count / across)
    widths = [max(5, 3.2 * across)] + [5.0] * bool(space)
    height = max(2.1 * down + 0.7, 4.4 * bool(space))
    figure = Figure(figsize=(sum(widths), height), layout="constrained")
    halves = figure.add_gridspec(1, len(widths), width_ratios=widths)
    panels = halves[0].subgridspec(down, across)
    titles = [textwrap.fill(name, 30, max_lines=2) for name in played.names]

    def draw(axes: Any, columns: list[int]) -> list[Any]:
        """Draw columns of t and y, where column 0 is time."""
        for each in behind:
            style = {"lw": 2.5 if len(behind) == 1 else 1, "marker": "o" * (len(each.t) < 30)}
            grey = axes.plot(*_thinned(each)[columns], color=_GREY, **style)
        axes.ticklabel_format(useOffset=False)
        return grey + axes.plot(*_thinned(played)[columns], color=_BLUE, lw=1.2)

    for k, title in enumerate(titles):
        axes: Any = figure.add_subplot(panels[k])
        lines = draw(axes, [0, k + 1])
        axes.set_title(title, fontsize=10, parse_math=False)
        if k >= count - across:
            axes.set_xlabel("time (s)")
    names = list(labels)
    if space:
        axes = figure.add_subplot(halves[1], projection="3d" if len(space) == 3 else None)
        draw(axes, [k + 1 for k in space])
        for row, marker in ((0, "o"), (-1, "*")):
            lines += axes.plot(*played.y[[row]][:, space].T, marker, color=_BLUE, ms=8)
        names += ["start", "goal"]
        for axis, k in zip("xyz", space, strict=False):
            getattr(axes, f"set_{axis}label")(titles[k], parse_math=False, labelpad=8)
        axes.locator_params(nbins=4)
        axes.set_aspect("equal", adjustable="datalim")
        if len(space) == 3:
            axes.set_box_aspect(None, zoom=0.82)  # Leaves room for the labels.
    figure.legend(lines, names, loc="outside upper center", ncols=4)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # A name in a script that the font lacks.
        figure.savefig(path, dpi=110)


def _thinned(trajectory: Trajectory) -> np.ndarray:
    """Time and the columns, (1 + D, T), with no more samples than a picture can show."""
    rows = np.linspace(0, len(trajectory.t) - 1, min(len(trajectory.t), 5000)).astype(int)
    return np.vstack([trajectory.t[rows], trajectory.y[rows].T])


def _spatial_columns(names: list[str], plain: list[int]) -> list[int]:
    """The columns named x, y and z, or else the first two or three."""
    named = axis_groups([re.sub(r"^y\d+$", "", names[k]) for k in plain], "xyz")
    chosen = [plain[k] for k in named[0]] if named else plain[:3]
    return chosen if len(chosen) > 1 else []
