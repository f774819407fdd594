"""The paper's figures. Errors span four decades here, so every scale is logarithmic and shared."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from adapt.throwing.codecs import principal_components
from adapt.throwing.comparison import Runs, cell, errors_at, millimetres, misses_at
from adapt.throwing.methods.rwpl import FIRST_THROWS
from adapt.throwing.runs import Run
from adapt.throwing.targets import Field

_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")
_LEVELS_MM = np.outer(10.0 ** np.arange(-2, 5), [1, 2, 5]).ravel()
_DPI = 110

Plot = Callable[[Runs, Path], None]


def _stages(runs: list[Run]) -> list[int | None]:
    """Before, after the first nine throws, and at the end."""
    return [0, FIRST_THROWS if FIRST_THROWS in runs[0].curve else None, runs[0].throws]


def _levels(errors_mm: np.ndarray) -> np.ndarray:
    errors_mm = np.nan_to_num(errors_mm, nan=np.nanmedian([*errors_mm.ravel(), 1.0]))
    low = np.searchsorted(_LEVELS_MM, max(np.quantile(errors_mm, 0.02), 0.05), "right") - 1
    return _LEVELS_MM[low : max(np.searchsorted(_LEVELS_MM, errors_mm.max()), low + 3) + 1]


def _draw_errors(axes: Axes, points: np.ndarray, errors_mm: np.ndarray, levels: np.ndarray) -> None:
    """`points` is a grid of (x, y, z). A flat one gets a curve; a solid one is averaged over y."""
    free = [axis for axis in (0, 2, 1) if np.ptp(points[:, axis]) > 1e-9][:2] or [0]
    shown, group = np.unique(points[:, free].round(9), axis=0, return_inverse=True)
    values = np.bincount(group, errors_mm) / np.bincount(group)
    missed = np.isnan(values)
    values = np.nan_to_num(values, nan=levels[-1]).clip(levels[0] * 1.001, levels[-1] * 0.999)
    axes.set_xlabel(f"target {'xyz'[free[0]]}, m")
    if len(free) == 1:
        axes.semilogy(shown[:, 0], np.where(missed, np.nan, values), ".-")
        axes.set(ylabel="error, mm", ylim=(levels[0], levels[-1]))
        shown = np.column_stack([shown, values])
    else:
        x, z = (np.unique(column) for column in shown.T)
        norm = BoundaryNorm(levels, 256)
        axes.contourf(x, z, values.reshape(len(x), -1).T, levels, norm=norm, cmap="viridis")
        axes.set_ylabel(f"target {'xyz'[free[1]]}, m")
    if missed.any():
        axes.plot(*shown[missed].T, "x", color="red", clip_on=False)


def _colour_bar(figure: Figure, levels: np.ndarray, label: str) -> None:
    if any(axes.collections for axes in figure.axes):
        scale = ScalarMappable(BoundaryNorm(levels, 256), "viridis")
        figure.colorbar(scale, ax=figure.axes, label=label, ticks=levels, format="%g", aspect=30)


def plot_contours(results: Runs, path: Path) -> None:
    """Figures 4 to 6 for each method, averaged over seeds. A red cross is a miss."""
    panels = {
        (row, column): (
            name,
            runs,
            throws,
            1000 * np.mean([run.curve[throws].errors for run in runs], 0),
        )
        for row, (name, runs) in enumerate(results.items())
        for column, throws in enumerate(_stages(runs))
        if throws is not None
    }
    levels = _levels(np.concatenate([panel[3] for panel in panels.values()]))
    figure = Figure((11, 0.3 + 2.5 * len(results)), layout="constrained")
    grid = figure.subplots(len(results), 3, squeeze=False)
    for place, axes in np.ndenumerate(grid):
        axes.set_visible(place in panels)
    for place, (name, runs, throws, errors) in panels.items():
        axes = grid[place]
        _draw_errors(axes, runs[0].curve[0].targets, errors, levels)
        title = f"{name}, {throws} throws: {cell(runs, throws)} mm"
        axes.set_title(title, fontsize=10, parse_math=False)
    _colour_bar(figure, levels, "landing error, mm (titles: mean / max)")
    figure.savefig(path, dpi=_DPI)


def plot_expected_error(expected: Field, landings: np.ndarray, path: Path | BinaryIO) -> None:
    figure = Figure((7, 4), layout="constrained")
    axes, millimetres_off = figure.subplots(), 1000 * expected.values
    levels = np.asarray(MaxNLocator(8).tick_values(millimetres_off.min(), millimetres_off.max()))
    levels = levels.clip(levels[1] / 100)  # a flat box is drawn on a logarithmic axis
    points = np.insert(expected.box.grid(*expected.values.shape).reshape(-1, 2), 1, 0, axis=1)
    _draw_errors(axes, points, millimetres_off.ravel(), levels)
    if axes.collections and len(landings):
        axes.plot(*landings.T, "o", color="white", mec="black", clip_on=False, label="landings")
        figure.legend(loc="outside lower right")
    axes.set_title(f"Expected error: mean {millimetres(expected.values.mean())} mm")
    _colour_bar(figure, levels, "expected error, mm")
    figure.savefig(path, dpi=_DPI)


def plot_convergence(results: Runs, path: Path) -> None:
    """Figure 3: lines are means over seeds, and bands their range."""
    figure = Figure((11, 4.2), layout="constrained")
    for column, (axes, label) in enumerate(
        zip(figure.subplots(1, 2, sharey=True), ("mean", "max"), strict=True)
    ):
        for index, (name, runs) in enumerate(results.items()):
            throws, colour = np.array(list(runs[0].curve)), _COLOURS[index % len(_COLOURS)]
            errors = 1000 * np.array([errors_at(runs, n)[:, column] for n in throws])
            axes.plot(throws, errors.mean(1), ".-", color=colour, label=name)
            axes.fill_between(throws, errors.min(1), errors.max(1), color=colour, alpha=0.18, lw=0)
            missed = np.array([misses_at(runs, n) > 0 for n in throws])
            axes.plot(throws[missed], errors.mean(1)[missed], "x", color="red")
        axes.set(xlabel="throws in the target domain", ylabel=f"{label} error, mm", yscale="log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=_DPI)


def plot_bars(results: Runs, path: Path) -> None:
    """Figure 7, for each method."""
    figure = Figure((11, 3.8), layout="constrained")
    width = 0.8 / len(results)
    for column, (axes, label) in enumerate(
        zip(figure.subplots(1, 2, sharey=True), ("mean", "max"), strict=True)
    ):
        for index, (name, runs) in enumerate(results.items()):
            errors = [
                np.nan if n is None else errors_at(runs, n)[:, column].mean() for n in _stages(runs)
            ]
            places = np.arange(3) + (index + 0.5) * width - 0.4
            colour, legend = _COLOURS[index % len(_COLOURS)], f"{name} ({runs[0].throws} throws)"
            bars = axes.bar(places, 1000 * np.array(errors), width, color=colour, label=legend)
            axes.bar_label(bars, [millimetres(error) for error in errors], fontsize=8)
        axes.set_xticks(range(3), ["unadapted", f"after {FIRST_THROWS} throws", "at the end"])
        axes.set(ylabel=f"{label} error, mm", yscale="log")
        axes.yaxis.set_major_formatter("{x:g}")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(path, dpi=_DPI)


def plot_latents(results: Runs, path: Path) -> None:
    """The surface of throws in the first seed's latent space, and each policy's part of it."""
    start = next(iter(results.values()))[0].policy.unadapted()
    surface = start.latents(start.workspace.region.grid(25, 7).reshape(-1, 2))
    wide = surface.shape[1] > 3
    project = principal_components(surface, 3)[0] if wide else np.asarray
    rim = start.workspace.planar_targets.rim(20, 20)
    figure = Figure((11, 4), layout="constrained")
    word = "principal component" if wide else "latent value"
    for axes, shown in zip(figure.subplots(1, 2), ([0, 1], [0, 2]), strict=True):
        axes.plot(*project(surface)[:, shown].T, ".", color="0.75", label="the database")
        axes.plot(*project(start.latents(rim))[:, shown].T, "k--", label="targets' rim, unadapted")
        for index, (name, runs) in enumerate(results.items()):
            latents = project(runs[0].policy.latents(rim))
            axes.plot(*latents[:, shown].T, color=_COLOURS[index % len(_COLOURS)], label=name)
        axes.set(xlabel=f"{word} 1", ylabel=f"{word} {shown[1] + 1}")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    figure.savefig(path, dpi=_DPI)
