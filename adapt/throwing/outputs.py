"""What an experiment leaves behind: tables, figures, policies and a report."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from adapt.report import Section, write_report
from adapt.storage import save_stored, write_csv
from adapt.throwing import plots
from adapt.throwing.comparison import Runs, error_table, finding
from adapt.throwing.domains.config import DomainConfig
from adapt.throwing.evaluation import Evaluation


def write_tables(results: Runs, out: Path) -> None:
    def scored() -> Iterator[tuple[list[object], Evaluation]]:
        for name, runs in results.items():
            for run in runs:
                for throws, evaluation in run.curve.items():
                    yield [name, run.seed, throws], evaluation

    keys = ["method", "seed", "throws"]
    rows = ([*key, *evaluation.summary, evaluation.misses] for key, evaluation in scored())
    write_csv(out / "curves.csv", [*keys, "mean_error_m", "max_error_m", "misses"], rows)
    rows = (
        [*key, *target, *landing]
        for key, evaluation in scored()
        for target, landing in zip(
            evaluation.targets.tolist(), evaluation.landings.tolist(), strict=True
        )
    )
    points = [f"{point}_{axis}" for point in ("target", "landing") for axis in "xyz"]
    write_csv(out / "landings.csv", [*keys, *points], rows)


def draw_figures(results: Runs, out: Path) -> list[Section]:
    """The paper's figures and the latent space, as files and as sections of a report."""
    figures = [
        ("contours", plots.plot_contours, "Where the error is",
         "Before, after nine throws and at the end, averaged over seeds, on one colour scale. "
         "A red cross marks a target that any seed missed; it gets the top colour."),
        ("convergence", plots.plot_convergence, "Error against throws",
         "Lines are means over seeds, and bands their range. A red cross marks misses."),
        ("bars", plots.plot_bars, "Before and after", ""),
        ("latents", plots.plot_latents, "The latent space",
         "Throws form a surface. Adaptation moves the part of it that the targets map to."),
    ]  # fmt: skip
    for name, plot, _, _ in figures:
        plot(results, out / f"{name}.png")
    return [Section(title, text, images=[out / f"{name}.png"]) for name, _, title, text in figures]


def write_policies(results: Runs, out: Path, domain: DomainConfig | None) -> None:
    """`policies/METHOD` is the first seed's. `domain` goes beside each, for `replay`."""
    for name, runs in results.items():
        for run in runs:
            folder = out / "policies" / name / ("" if run is runs[0] else f"seed_{run.seed}")
            run.policy.save(folder)
            if domain is not None:
                save_stored(folder, "domain", 1, {"config": asdict(domain)})


def write_experiment(
    results: Runs, out: Path, domain: DomainConfig | None = None, config_text: str = ""
) -> None:
    write_tables(results, out)
    write_policies(results, out, domain)
    runs = next(iter(results.values()))
    text = (
        f"On 64 targets ({runs[0].policy.workspace.targets}), averaged over {len(runs)} seed(s). A "
        "miss has no distance, and is counted beside the errors. The last column counts the misses "
        "among the throws that a method spent."
    )
    sections = [Section("Errors", text, error_table(results)), *draw_figures(results, out)]
    sections.append(Section("Config", code=config_text))
    write_report(out / "report.html", "Throwing", finding(results), sections)
