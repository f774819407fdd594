"""Write a comparison's folder: the scores, the curves, what each method sees, and the report."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from adapt.report import Section, write_report
from adapt.rsr.baselines.comparison import WORLDS, Comparison
from adapt.rsr.baselines.config import METHODS, RECIPES, SHARES, CompareConfig
from adapt.rsr.baselines.training import training_world
from adapt.rsr.evaluation.scores import success_rate, write_episodes, write_scores
from adapt.rsr.reports.findings import finding, main_table, rankings
from adapt.storage import write_csv

_TITLES = {"training": "In its training world", "real": "In the test world"}
_SCORES = (
    "Success in per cent, over {seeds} x {episodes} episodes, with 95% Wilson intervals. The paper "
    "used physical robots; the test world is a second, richer simulation. All methods but rsr "
    "share the network, the learner ({learner}), {frames:,} frames of {size} x {size} pixels and "
    "the episodes. For adaptation, 'training world' is the fine-tuned network back in the "
    "look-alike, and its labels are {labels}. Those of rsr and rsr_cnn are masks."
)
_LABELS = {"imitation": "true positions and a planner's moves", "ppo": "rewards"}
_RANKINGS = (
    "Both methods play the same episodes, and p is McNemar's exact test, with no correction for "
    "the number of tests. It speaks of these trained policies, and not of other seeds."
)


def write_outputs(comparison: Comparison, config: CompareConfig, out: Path) -> None:
    """Write the three tables, the two pictures and `report.html` to `out`."""
    scores, learner = comparison.scores, config.learner
    write_scores(out / "scores.csv", scores)
    write_episodes(out / "episodes.csv", scores)
    curves = [
        (s.method, s.seed, s.world, share, len(s.outcomes), success_rate(s.outcomes))
        for share, scored in comparison.curves.items()
        for s in scored
    ]
    header = ["method", "seed", "world", "share_of_training", "episodes", "success"]
    write_csv(out / "learning.csv", header, curves)
    _plot_curves(out / "learning.png", comparison, config)
    _plot_views(out / "views.png", config)
    explained = _SCORES.format(
        seeds=config.seeds,
        episodes=config.episodes,
        learner=learner.kind,
        frames=learner.frames,
        size=learner.resolution,
        labels=_LABELS[learner.kind],
    )
    early = (
        f"The mean and the range over seeds. Early points have {config.curve_episodes} episodes."
    )
    sections = [
        Section("Scores", explained, main_table(scores, config)),
        Section("The paper's rankings", _RANKINGS, rankings(scores, config)),
        Section("Learning", early, images=[out / "learning.png"]),
        Section("What the networks see", images=[out / "views.png"]),
    ]
    title = f"Real-Sim-Real against its baselines: {config.task.name}"
    write_report(out / "report.html", title, finding(scores, config), sections)


def _plot_curves(path: Path, comparison: Comparison, config: CompareConfig) -> None:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    for axes, world in zip(figure.subplots(1, 2, sharey=True), WORLDS, strict=True):
        for method in config.methods:
            points = {
                100 * share: rates
                for share, scores in comparison.curves.items()
                if (rates := [100 * success_rate(s.outcomes) for s in scores
                              if (s.method, s.world) == (method, world)])
            }  # fmt: skip
            colour, style = f"C{METHODS.index(method)}", "o-"
            if method not in RECIPES:  # it has no early points, and is drawn as a level
                points, style = {100 * SHARES[0]: points[100]} | points, "--"
            x, y = list(points), np.array(list(points.values()))
            axes.plot(x, y.mean(1), style, color=colour, label=method, markersize=4)
            axes.fill_between(x, y.min(1), y.max(1), color=colour, alpha=0.15, linewidth=0)
        axes.set(title=_TITLES[world], xlabel="training done, %", xscale="log", ylim=(-2, 102))
        axes.set_xticks(ticks := [100 * share for share in SHARES], [f"{t:g}" for t in ticks])
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("success, %")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


def _plot_views(path: Path, config: CompareConfig) -> None:
    views = {
        "look-alike": ("plain", "rgb"),
        "randomised": ("textured", "rgb"),
        "test world": ("real", "rgb"),
        "look-alike, depth": ("plain", "depth"),
        "test world, depth": ("real", "depth"),
        "synthetic": ("synthetic", "synthetic"),
    }
    figure = Figure(figsize=(11, 2.6), layout="constrained")
    for axes, (title, (look, sense)) in zip(figure.subplots(1, 6), views.items(), strict=True):
        place = training_world(config, config.seed, look)
        episode = place.world.episode(0)
        frame = place.frame(episode, episode.start, np.random.default_rng(0))
        image = place.canvas.image(sense, frame, episode.calibration)
        axes.imshow(image, extent=tuple(place.canvas.bounds.T.flat))
        axes.set(title=title, xticks=[], yticks=[])
    figure.savefig(path, dpi=110)
