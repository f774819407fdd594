"""What an experiment leaves behind: tables, figures, policies and a report."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from adapt.experiments import plots
from adapt.experiments.comparison import error_table, finding, single_trials, terms_of
from adapt.experiments.evaluation import Evaluation
from adapt.experiments.runs import Runs
from adapt.learning.boxes import Box
from adapt.report import Section, write_report
from adapt.storage import write_csv


def write_tables(results: Runs, out: Path) -> None:
    """`curves.csv` and `landings.csv`. Their columns are the same for every skill.

    Where a world scatters, they are of the aim, and columns that begin with `single_` follow.
    """
    scored = [
        ([name, run.seed, trials], evaluation)
        for name, runs in results.items()
        for run in runs
        for trials, evaluation in run.curve.items()
    ]
    prefixes = ["", "single_"] if single_trials(results) else [""]

    def kinds(aim: Evaluation) -> list[Evaluation]:
        """In a world that does not scatter, a single trial is the aim."""
        return [aim, aim.singles or aim][: len(prefixes)]

    keys, figures = ["method", "seed", "throws"], ("mean_error_m", "max_error_m", "misses")
    rows = (
        [*key, *(figure for each in kinds(aim) for figure in (*each.summary, each.misses))]
        for key, aim in scored
    )
    write_csv(out / "curves.csv", [*keys, *(p + name for p in prefixes for name in figures)], rows)
    rows = (
        [*key, *points]
        for key, aim in scored
        for points in np.hstack([aim.goals, *(each.outcomes for each in kinds(aim))]).tolist()
    )
    axes, points = (
        Box.around(scored[0][1].goals).axes,
        ["target", *(f"{p}landing" for p in prefixes)],
    )
    write_csv(
        out / "landings.csv", [*keys, *(f"{p}_{axis}" for p in points for axis in axes)], rows
    )


def draw_figures(results: Runs, out: Path, plot_latents: plots.Plot) -> list[Section]:
    """The paper's figures and the skill's `plot_latents`, as files and as sections of a report."""
    terms = terms_of(results)
    figures = [
        ("contours", plots.plot_contours, "Where the error is",
         f"Before, after nine {terms.trial}s and at the end, averaged over seeds, on one colour "
         f"scale. A red cross marks a {terms.goal} that any seed missed; it gets the top colour."),
        ("convergence", plots.plot_convergence, f"Error against {terms.trial}s",
         plots.CURVES_KEY),
        ("bars", plots.plot_bars, "Before and after", ""),
        ("latents", plot_latents, "What adaptation changed",
         f"A policy maps the {terms.goal}s to a patch of a surface. Adaptation moves that patch."),
    ]  # fmt: skip
    for name, plot, _, _ in figures:
        plot(results, out / f"{name}.png")
    return [Section(title, text, images=[out / f"{name}.png"]) for name, _, title, text in figures]


def write_policies(
    results: Runs, out: Path, beside: Callable[[Path], object] = lambda folder: None
) -> None:
    """`policies/METHOD` is the first seed's. `beside` may add files to each policy's folder."""
    for name, runs in results.items():
        for run in runs:
            folder = out / "policies" / name / ("" if run is runs[0] else f"seed_{run.seed}")
            run.policy.save(folder)
            beside(folder)


def write_summary(
    results: Runs, out: Path, title: str, plot_latents: plots.Plot, config_text: str
) -> None:
    """The tables, the figures, and `report.html` with the `title`."""
    write_tables(results, out)
    runs, terms = next(iter(results.values())), terms_of(results)
    goals = runs[0].curve[0].goals
    text = (
        f"On {len(goals)} {terms.goal}s ({Box.around(goals)}), averaged over {len(runs)} seed(s). "
        "A miss has no distance, and is counted beside the errors. The last column counts the "
        f"misses among the {terms.trial}s that a method spent."
    )
    sections = [Section("Errors", text, error_table(results))]
    sections += [*draw_figures(results, out, plot_latents), Section("Config", code=config_text)]
    write_report(out / "report.html", title, finding(results), sections)
