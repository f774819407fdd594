"""The map, and the paths driven on it."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.transforms import Affine2D

from adapt.rsr.evaluation.course import Course
from adapt.rsr.evaluation.ideal_robots import Run
from adapt.rsr.evaluation.scores import Score, write_scores
from adapt.storage import write_csv

_FREE_UNKNOWN_OCCUPIED = ListedColormap(["white", "0.82", "0.2"])
_COLOURS = ("tab:blue", "tab:orange")


def write_outputs(course: Course, runs: Mapping[str, Run], out: Path) -> None:
    """Write ``path.csv``, ``path_alone.csv``, ``scores.csv`` and ``path.png``."""
    header = ["t", *"xyz"[: course.task.dims]]
    for name, run in zip(("path.csv", "path_alone.csv"), runs.values(), strict=True):
        times = np.arange(len(run.path)) * course.task.period_s
        write_csv(out / name, header, np.column_stack([times, run.path]).round(6).tolist())
    write_scores(
        out / "scores.csv", [Score(n, 0, "real", [run.outcome]) for n, run in runs.items()]
    )
    _plot(out / "path.png", course, runs)


def _plot(path: Path, course: Course, runs: Mapping[str, Run]) -> None:
    """Draw in the user's frame, with the robot to scale at the start."""
    site, scene = course.site, course.site.scene
    (x0, y0), (x1, y1) = scene.grid.bounds
    corners = site.from_scene(np.array([[x0, y0], [x0, y1], [x1, y0], [x1, y1]]))
    width, height = 8 * np.ptp(corners, axis=0) / np.ptp(corners, axis=0).max()
    figure = Figure((max(width, 4) + 0.8, max(height, 2) + 1.8), 120, layout="constrained")
    axes = figure.subplots()
    axes.imshow(
        (scene.blocked > 0).astype(np.uint8) + (scene.heights > 0),
        _FREE_UNKNOWN_OCCUPIED,
        vmin=0,
        vmax=2,
        origin="lower",
        extent=(x0, x1, y0, y1),
        transform=Affine2D().rotate(site.yaw).translate(*site.origin) + axes.transData,
    )
    route = site.from_scene(course.route)[:, :2]
    axes.plot(*route.T, ":", color="0.45", label="the planner's route")
    for order, ((name, run), colour) in enumerate(zip(runs.items(), _COLOURS, strict=False)):
        outcome = run.outcome
        ending = "contact" if outcome.collided else "out of time" if outcome.failure else "arrived"
        axes.plot(*run.path.T[:2], color=colour, lw=3 - 1.7 * order, label=f"{name}: {ending}")
        if outcome.failure:
            axes.plot(*run.path[-1, :2], "X", color=colour, ms=9)
    axes.add_patch(Circle(tuple(route[0]), course.task.agent_radius_m, color="tab:red"))
    axes.plot(*route[0], "o", color="tab:red", label="start")
    axes.plot(*route[-1], "*", color="tab:green", ms=13, label="goal")
    (left, bottom), (right, top) = corners.min(axis=0), corners.max(axis=0)
    axes.set(xlim=(left, right), ylim=(bottom, top), xlabel="x (m)", ylabel="y (m)")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(path)
