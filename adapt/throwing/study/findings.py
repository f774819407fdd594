"""The study's tables and figures, and what they say about each claim of the paper."""

from collections import Counter
from pathlib import Path

from adapt.experiments import plots
from adapt.experiments.comparison import cell, error_table, paired_difference
from adapt.experiments.outputs import draw_figures
from adapt.experiments.runs import Run, Runs
from adapt.methods.catalogue import METHODS
from adapt.methods.rwpl import FIRST_TRIALS
from adapt.report import Section
from adapt.throwing.reports.results import plot_latents
from adapt.throwing.study.variants import CHOSEN_COUNTS, WORLD_ENDINGS

_HEADER = "mean / max error, mm"


def study_sections(results: Runs, out: Path) -> list[Section]:
    def some(*names: str) -> Runs:
        return {name: results[name] for name in names}

    def figure(plot: plots.Plot, name: str, shown: Runs) -> list[Path]:
        plot(shown, out / f"{name}.png")
        return [out / f"{name}.png"]

    codecs = some("rwpl", "rwpl_codec_pca", "rwpl_codec_none")
    counts = some("rwpl_no_rl", *(f"rwpl_{n}_chosen" for n in CHOSEN_COUNTS), "rwpl")
    chain = some("rwpl_hard", "rwpl_chain", "gauss_newton_hard", "gauss_newton_chain")
    worlds = {
        f"Every method: {world}": some(*(m + end for m in METHODS))
        for world, end in WORLD_ENDINGS.items()
    }
    worlds["Every method: dynamic"] |= some("rwpl_12_targets")
    worlds["Masses, frictions, bandwidths and drags drawn at random"] = some(
        "residual_random", "gauss_newton_random"
    )
    return [
        Section(
            "Table I",
            "The paper prints a mean above the maximum in its last column.",
            _table_one(results),
        ),
        Section(
            "The claims, paired by seed",
            "A negative difference in mean error favours the first. Noisy is dynamic with 5 mm of "
            "measuring noise. rwpl_no_rl keeps RWPL's settings; retrain was tuned by itself.",
            _claims(results),
        ),
        *draw_figures(some("rwpl", "rwpl_12_targets", "lazy", "gauss_newton"), out, plot_latents),
        *(Section(title, table=error_table(shown)) for title, shown in worlds.items()),
        Section(
            "Error against throws in hard",
            images=figure(plots.plot_convergence, "hard", worlds["Every method: hard"]),
        ),
        Section(
            "With and without the autoencoder",
            "Figure 8. The codec none maps a target straight onto the 67 DMP values.",
            error_table(codecs, (0, 9)),
            figure(plots.plot_contours, "codecs", codecs),
        ),
        Section("Which parameters RWPL chose", table=_chosen(results["rwpl"])),
        Section(
            "How many it chose",
            "rwpl chooses 15 of each kind. 150 is all 141 weights and 26 biases.",
            error_table(counts, (25,)),
        ),
        Section(
            "Kinematic, then dynamic, then hard",
            "A chain starts from the same method's finished policy for dynamic. Only its throws "
            "in hard are counted.",
            error_table(chain),
            figure(plots.plot_convergence, "chain", chain),
        ),
    ]


def _table_one(results: Runs) -> list[list[str]]:
    latent, direct = results["rwpl"], results["rwpl_codec_none"]
    return [
        [_HEADER, "AE, kinematic", "AE, 9 throws", "AE with RL", "DMP, kinematic", "DMP, 9 throws"],
        ["the paper", "72 / 148", "25 / 82", "15 / 41", "1293 / 1903", "918 / 453"],
        [
            "here",
            cell(latent, 0),
            cell(latent, FIRST_TRIALS),
            cell(latent),
            cell(direct, 0),
            cell(direct, FIRST_TRIALS),
        ],
    ]


def _claims(results: Runs) -> list[list[str]]:
    pairs: list[tuple[str, str, int | None]] = [
        (first + end, second + end, None)
        for first, second in (
            ("rwpl", "rwpl_no_rl"),
            ("rwpl", "retrain"),
            ("rwpl", "lazy"),
            ("rwpl", "lazy_replay"),
            ("gauss_newton", "residual"),
        )
        for end in WORLD_ENDINGS.values()
    ]
    pairs += [("rwpl", f"rwpl_codec_{codec}", None) for codec in ("none", "pca")]
    early = min(FIRST_TRIALS, results["rwpl"][0].trials)
    pairs += [(f"{method}_chain", f"{method}_hard", early) for method in ("rwpl", "gauss_newton")]
    table = [["first against second", "throws each", "difference", "verdict"]]
    for first, second, throws in pairs:
        gap = paired_difference(results[first], results[second], throws)
        table.append(
            [f"{first} against {second}", str(gap.trials), str(gap), gap.verdict(first, second)]
        )
    return table


def _chosen(runs: list[Run]) -> list[list[str]]:
    mapper = runs[0].policy.mapper
    times = Counter(int(index) for run in runs for index in run.chosen)
    counts = mapper.with_parameters(
        mapper.parameters * 0 + [times[i] for i in range(len(mapper.parameters))]
    )
    table = [["layer of DNN2", "weights chosen, mean", "of", "biases chosen, mean", "of"]]
    for layer in counts.layers:
        weights, biases = layer[:-1] / len(runs), layer[-1] / len(runs)
        name = "{} to {}".format(*weights.shape)
        table.append(
            [
                name,
                f"{weights.sum():.1f}",
                str(weights.size),
                f"{biases.sum():.1f}",
                str(biases.size),
            ]
        )
    return table
