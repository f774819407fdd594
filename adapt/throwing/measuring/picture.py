"""A picture of a fit, from which one can tell whether the right thing was followed."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from adapt.throwing.measuring.arcs import Arc
from adapt.throwing.measuring.landing import Landing
from adapt.throwing.measuring.sightings import Pixels, Ranges

_BALL, _FLIGHT, _LANDING, _OTHER = "#E69F00", "#0072B2", "#D7191C", "0.7"
_MOST_OTHERS = 5000


def draw_fit(landing: Landing, path: Path) -> None:
    """What each sensor saw with the flight over it, the landing's error, and the residuals."""
    first = min(landing.time_s, *(seen.times[0] for seen in landing.seen))
    flown = landing.fit.states(np.linspace(first, landing.time_s, 100))[0]
    views = [f"view {n}" for n in range(len(landing.arcs))]
    figure = Figure((12, 3 + 3.5 * len(views)), layout="constrained")
    mosaic: Any = [[view, view, "above"] for view in views] + [["errors", "errors", "close"]]
    panels = figure.subplot_mosaic(mosaic, height_ratios=[1.7] * len(views) + [1])
    for view, arc in zip(views, landing.arcs, strict=True):
        _draw_view(panels[view], arc, flown, landing.point)
    figure.legend(
        *panels[views[0]].get_legend_handles_labels(), loc="outside lower center", ncols=4
    )
    _draw_errors(panels["errors"], landing)
    above, close = panels["above"], panels["close"]
    above.plot(*flown[:, :2].T, color=_FLIGHT)
    above.plot(*landing.point[:2], "x", color=_LANDING)
    above.set(title="From above", xlabel="x, m", ylabel="y, m")
    above.set_aspect("equal", "datalim")
    variances, axes = np.linalg.eigh(1e6 * landing.covariance)
    angle, (width, height) = np.degrees(np.arctan2(*axes[::-1, 0])), 4 * np.sqrt(variances)
    close.add_patch(Ellipse((0, 0), width, height, angle=angle, color=_LANDING, alpha=0.25))
    close.plot(0, 0, "x", color=_LANDING)
    close.set(title="The landing, to two standard deviations", xlabel="x, mm", ylabel="y, mm")
    close.set_aspect("equal", "datalim")
    figure.suptitle(str(landing))
    figure.savefig(path, dpi=100, pil_kwargs={"compress_level": 1})


def _draw_view(axes: Axes, arc: Arc, flown: np.ndarray, point: np.ndarray) -> None:
    """The camera's image, or for a tracker the flight from its side."""
    everything = arc.everything
    if isinstance(everything, Pixels):
        camera = everything.camera
        axes.imshow(everything.scene, interpolation="none")
        axes.autoscale(False)
        axes.set(xlabel="u, pixels", ylabel="v, pixels")
        seen, path = everything.pixels, camera.project(np.vstack([flown, point]))
    else:
        angle = np.arctan2(*(flown[-1] - flown[0])[1::-1])
        side = np.array([[np.cos(angle), 0], [np.sin(angle), 0], [0, 1]])
        axes.axhline(point[2], color="0.4", lw=0.5)
        axes.set(xlabel="along the flight, m", ylabel="z, m")
        seen, path = everything.values @ side, np.vstack([flown, point]) @ side
    others = np.delete(seen, arc.rows, axis=0)[:: 1 + len(seen) // _MOST_OTHERS]
    axes.plot(*others.T, ".", ms=3, color=_OTHER, label="left out")
    axes.plot(*seen[arc.rows].T, "o", ms=5, mfc="none", color=_BALL, label="the ball")
    axes.plot(*path[:-1].T, color=_FLIGHT, lw=1, label="the fitted flight")
    axes.plot(*path[-1], "x", ms=9, color=_LANDING, label="the landing")


def _draw_errors(axes: Axes, landing: Landing) -> None:
    for index, seen in enumerate(landing.seen):
        times = seen.times + landing.fit.shift_s(index)
        positions = landing.fit.states(times)[0]
        errors = np.linalg.norm(seen.values - seen.predict(positions), axis=1)
        label = "depth" if isinstance(seen, Ranges) else "tracker"
        if isinstance(seen, Pixels):
            errors, label = (
                errors * seen.camera.depths(positions) / seen.focal,
                f"camera {index + 1}",
            )
        axes.plot(times - landing.time_s, 1000 * errors, ".", label=label)
    axes.axvline(0, color=_LANDING, lw=0.8)
    axes.set(xlabel="seconds from the landing", ylabel="off the flight, mm", ylim=(0, None))
    axes.legend()
