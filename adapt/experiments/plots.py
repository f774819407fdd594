"""The paper's figures. Errors span four decades here, so every scale is logarithmic and shared."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from adapt.experiments.comparison import (
    cell,
    errors_at,
    half_width,
    millimetres,
    misses_at,
    terms_of,
)
from adapt.experiments.runs import Run, Runs
from adapt.learning.boxes import Box
from adapt.learning.codecs import principal_components
from adapt.methods.rwpl import FIRST_TRIALS

_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555", "#882255")
_LEVELS_MM = np.outer(10.0 ** np.arange(-2, 5), [1, 2, 5]).ravel()
DPI = 110
CURVES_KEY = (
    "Lines are means over seeds. Bands are their 95% intervals, cut off at the best seed. A red "
    "cross marks misses."
)

Plot = Callable[[Runs, Path], None]


def _stages(runs: list[Run]) -> list[int | None]:
    """Before, after the first nine trials, and at the end."""
    return [0, FIRST_TRIALS if FIRST_TRIALS in runs[0].curve else None, runs[0].trials]


def _levels(errors_mm: np.ndarray) -> np.ndarray:
    errors_mm = np.nan_to_num(errors_mm, nan=np.nanmedian([*errors_mm.ravel(), 1.0]))
    low = np.searchsorted(_LEVELS_MM, max(np.quantile(errors_mm, 0.02), 0.05), "right") - 1
    return _LEVELS_MM[low : max(np.searchsorted(_LEVELS_MM, errors_mm.max()), low + 3) + 1]


def draw_errors(
    axes: Axes, points: np.ndarray, errors_mm: np.ndarray, levels: np.ndarray, goal: str
) -> None:
    """Contours over two axes of `points` (N, G), averaged over any others; for one axis, a curve.

    Of three axes, the first and the last are shown. `goal` is the word for a point.
    """
    names, count = Box.around(points).axes, points.shape[1]
    free = [
        axis
        for axis in ((0, 2, 1) if count == 3 else range(count))
        if np.ptp(points[:, axis]) > 1e-9
    ][:2] or [0]
    shown, group = np.unique(points[:, free].round(9), axis=0, return_inverse=True)
    values = np.bincount(group, errors_mm) / np.bincount(group)
    missed = np.isnan(values)
    values = np.nan_to_num(values, nan=levels[-1]).clip(levels[0] * 1.001, levels[-1] * 0.999)
    axes.set_xlabel(f"{goal} {names[free[0]]}, m")
    if len(free) == 1:
        axes.semilogy(shown[:, 0], np.where(missed, np.nan, values), ".-")
        axes.set(ylabel="error, mm", ylim=(levels[0], levels[-1]))
        shown = np.column_stack([shown, values])
    else:
        x, z = (np.unique(column) for column in shown.T)
        norm = BoundaryNorm(levels, 256)
        if len(x) * len(z) == len(values):
            axes.contourf(x, z, values.reshape(len(x), -1).T, levels, norm=norm, cmap="viridis")
        else:
            axes.tricontourf(shown[:, 0], shown[:, 1], values, levels, norm=norm, cmap="viridis")
        axes.set_ylabel(f"{goal} {names[free[1]]}, m")
    if missed.any():
        axes.plot(*shown[missed].T, "x", color="red", clip_on=False)


def colour_bar(figure: Figure, levels: np.ndarray, label: str) -> None:
    """The key to the contours of `draw_errors`, if any were drawn."""
    if any(axes.collections for axes in figure.axes):
        scale = ScalarMappable(BoundaryNorm(levels, 256), "viridis")
        figure.colorbar(scale, ax=figure.axes, label=label, ticks=levels, format="%g", aspect=30)


def plot_contours(results: Runs, path: Path) -> None:
    """Figures 4 to 6 for each method, averaged over seeds. A red cross is a miss."""
    terms = terms_of(results)
    panels = {
        (row, column): (
            name,
            runs,
            trials,
            1000 * np.mean([run.curve[trials].errors for run in runs], 0),
        )
        for row, (name, runs) in enumerate(results.items())
        for column, trials in enumerate(_stages(runs))
        if trials is not None
    }
    levels = _levels(np.concatenate([panel[3] for panel in panels.values()]))
    figure = Figure((11, 0.3 + 2.5 * len(results)), layout="constrained")
    grid = figure.subplots(len(results), 3, squeeze=False)
    for place, axes in np.ndenumerate(grid):
        axes.set_visible(place in panels)
    for place, (name, runs, trials, errors) in panels.items():
        axes = grid[place]
        draw_errors(axes, runs[0].curve[0].goals, errors, levels, terms.goal)
        title = f"{name}, {trials} {terms.trial}s: {cell(runs, trials)} mm"
        axes.set_title(title, fontsize=10, parse_math=False)
    colour_bar(figure, levels, f"{terms.outcome} error, mm (titles: mean / max)")
    figure.savefig(path, dpi=DPI)


def _draw_curves(axes: Axes, results: Runs, column: int, names: list[str]) -> None:
    """The mean (`column` 0) or the largest (1) error. A method's place in `names` is its colour."""
    for name, runs in results.items():
        trials, colour = np.array(list(runs[0].curve)), _COLOURS[names.index(name) % len(_COLOURS)]
        errors = 1000 * np.stack([errors_at(runs, n)[:, column] for n in trials], 1)
        mean, half = errors.mean(0), half_width(errors)
        axes.plot(trials, mean, ".-", color=colour, label=name)
        # With few seeds the interval can reach below zero, which this axis does not have.
        low = np.maximum(mean - half, errors.min(0))
        axes.fill_between(trials, low, mean + half, color=colour, alpha=0.15, lw=0)
        missed = np.array([misses_at(runs, n) > 0 for n in trials])
        axes.plot(trials[missed], mean[missed], "x", color="red")
    # Most is learned in the first few trials, and the paper's methods take hundreds.
    most = max(runs[0].trials for runs in results.values())
    axes.set_xscale("symlog", linthresh=4, linscale=0.3)
    ticks = (0, min(most, 4), 8, 16, 25, 50, 100, 200, 500, 1000, 2000)
    axes.set_xticks([count for count in ticks if count <= most])
    axes.set_xticks([], minor=True)
    axes.set(xlim=(-0.3, 1.1 * max(most, 1)), yscale="log")
    axes.set_xlabel(f"{terms_of(results).trial}s in the target domain")
    axes.set_ylabel(f"{('mean', 'max')[column]} error, mm")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)


def plot_convergence(results: Runs, path: Path) -> None:
    """Figure 3. See `CURVES_KEY`."""
    figure = Figure((11, 4.2), layout="constrained")
    for column, axes in enumerate(figure.subplots(1, 2, sharey=True)):
        _draw_curves(axes, results, column, list(results))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    figure.savefig(path, dpi=DPI)


def plot_domains(by_domain: Mapping[str, Runs], path: Path) -> None:
    """Every method's mean error against trials, with a panel for each domain. See `CURVES_KEY`."""
    names = list(dict.fromkeys(name for results in by_domain.values() for name in results))
    rows = -(-len(by_domain) // 2)
    lines: dict[str, Artist] = {}
    figure = Figure((11, 0.5 + 3.4 * rows), layout="constrained")
    for place, (domain, results) in enumerate(by_domain.items(), 1):
        axes = figure.add_subplot(rows, 2, place, title=domain)
        _draw_curves(axes, results, 0, names)
        handles, labels = axes.get_legend_handles_labels()
        lines.update(zip(labels, handles, strict=True))
    figure.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=4)
    figure.savefig(path, dpi=DPI)


def plot_bars(results: Runs, path: Path) -> None:
    """Figure 7, for each method."""
    figure = Figure((11, 3.8), layout="constrained")
    width, word = 0.8 / len(results), terms_of(results).trial
    for column, (axes, label) in enumerate(
        zip(figure.subplots(1, 2, sharey=True), ("mean", "max"), strict=True)
    ):
        for index, (name, runs) in enumerate(results.items()):
            errors = [
                np.nan if n is None else errors_at(runs, n)[:, column].mean() for n in _stages(runs)
            ]
            places = np.arange(3) + (index + 0.5) * width - 0.4
            colour, legend = _COLOURS[index % len(_COLOURS)], f"{name} ({runs[0].trials} {word}s)"
            bars = axes.bar(places, 1000 * np.array(errors), width, color=colour, label=legend)
            labels, upright = (
                [millimetres(error) if error >= 0 else "" for error in errors],
                len(results) > 4,
            )
            axes.bar_label(bars, labels, fontsize=8, rotation=90 * upright, padding=2 * upright)
        axes.margins(y=0.12)
        axes.set_xticks(range(3), ["unadapted", f"after {FIRST_TRIALS} {word}s", "at the end"])
        axes.set(ylabel=f"{label} error, mm", yscale="log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(LogFormatter())
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(path, dpi=DPI)


def plot_latents(
    results: Runs,
    start: Any,
    database: np.ndarray,
    coordinates: Callable[[Any, np.ndarray], np.ndarray],
    word: str,
    path: Path,
) -> None:
    """How adaptation moved the first seed's policies, in their latent space or their parameters.

    Args:
        results: The runs.
        start: The policy before any trial.
        database: (N, G) goals that cover all that the start policy knows.
        coordinates: From a policy and goals, the points (N, L) to draw.
        word: What one of the L numbers is called.
        path: The picture's file.
    """
    surface, box = coordinates(start, database), start.goals
    wide = surface.shape[1] > 3
    project = principal_components(surface, 3)[0] if wide else np.asarray
    word = "principal component" if wide else word
    # The rim of the first two axes, through the middle of any others.
    rim = np.tile(box.centre, (77, 1))
    square = Box(np.resize(box.low, 2), np.resize(box.high, 2)).rim(20, 20)
    rim[:, :2] = square[:, : len(box.low)]

    def drawn(policy: Any, goals: np.ndarray) -> np.ndarray:
        """A single coordinate is drawn against the goal."""
        points = project(coordinates(policy, goals))
        return points if points.shape[1] > 1 else np.column_stack([goals[:, 0], points])

    size, goal = drawn(start, rim).shape[1], terms_of(results).goal
    labels = [f"{word} {n + 1}" for n in range(size)] if surface.shape[1] > 1 else [goal, word]
    figure = Figure((11, 4), layout="constrained")
    for other, axes in enumerate(figure.subplots(1, size - 1, squeeze=False)[0], 1):
        shown = [0, other]
        axes.plot(*drawn(start, database)[:, shown].T, ".", color="0.75", label="the database")
        axes.plot(*drawn(start, rim)[:, shown].T, "k--", label=f"{goal}s' rim, unadapted")
        for index, (name, runs) in enumerate(results.items()):
            points = drawn(runs[0].policy, rim)[:, shown]
            axes.plot(*points.T, color=_COLOURS[index % len(_COLOURS)], label=name)
        axes.set(xlabel=labels[0], ylabel=labels[other])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    figure.savefig(path, dpi=DPI)
