"""Recordings drawn against their reproduction."""

import math
import textwrap
import warnings
from pathlib import Path

from adapt.recordings.playing import Trajectory


def plot_reproduction(recorded: list[Trajectory], played: Trajectory, path: Path) -> None:
    """One panel for each column."""
    from matplotlib.figure import Figure  # slow to import, and playing draws nothing

    count = len(played.names)
    across = min(count, max(3, math.ceil(math.sqrt(count))))
    down = math.ceil(count / across)
    figure = Figure(figsize=(max(5, 3.6 * across), 2.3 * down + 0.7), layout="constrained")
    for k, name in enumerate(played.names):
        axes = figure.add_subplot(down, across, k + 1)
        for each in recorded:
            sparse = "o" if len(each.t) < 30 else ""
            width = 2.5 if len(recorded) == 1 else 1
            (demo,) = axes.plot(each.t, each.y[:, k], color="0.68", linewidth=width, marker=sparse)
        (line,) = axes.plot(played.t, played.y[:, k], color="#0b5cad", linewidth=1.2)
        title = textwrap.fill(name, 36, max_lines=2)
        axes.set_title(title, fontsize=10, parse_math=False)
        axes.ticklabel_format(axis="y", useOffset=False)
        if k >= count - across:
            axes.set_xlabel("time (s)")
    label = "recording" if len(recorded) == 1 else "recordings, stretched to their mean duration"
    figure.legend([demo, line], [label, "reproduction"], loc="outside upper center", ncols=2)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # A name in a script that the font lacks.
        figure.savefig(path, dpi=110)
