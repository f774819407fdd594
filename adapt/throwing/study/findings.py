"""The study's tables and figures, and what they say about each claim of the paper."""

from collections import Counter
from pathlib import Path

from adapt.experiments import plots
from adapt.experiments.comparison import cell, error_table, paired_difference, ranked, single_trials
from adapt.experiments.outputs import draw_figures
from adapt.experiments.runs import Run, Runs
from adapt.methods.catalogue import METHODS
from adapt.methods.rwpl import FIRST_TRIALS
from adapt.report import Section
from adapt.throwing.reports.results import plot_latents
from adapt.throwing.study.variants import CHOSEN_COUNTS, MODEL_METHODS, WORLDS, name_in

_HEADER = "mean / max error, mm"
_FEW_THROWS = (4, 8, 16, 25)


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
        world: {m: results[name_in(world, m)] for m in METHODS if name_in(world, m) in results}
        for world in (*WORLDS, "drake", "random")
        if name_in(world, MODEL_METHODS[0]) in results
    }
    panels = worlds | {
        f"{world}, single throws": singles
        for world, shown in worlds.items()
        if (singles := single_trials(shown))
    }
    plots.plot_domains(panels, out / "domains.png")
    worlds_tables = worlds | {"dynamic": worlds["dynamic"] | some("rwpl_12_targets")}
    return [
        Section(
            "Who wins where",
            "The two best aims after equal numbers of throws, paired by seed. Noisy is dynamic "
            "with 5 mm of measuring noise. Random draws the servos, the ball and the drag for each "
            "seed.",
            _winners(worlds),
        ),
        Section("Error against throws", plots.CURVES_KEY, images=[out / "domains.png"]),
        Section(
            "Table I",
            "The paper prints a mean above the maximum in its last column.",
            _table_one(results),
        ),
        Section(
            "The claims, paired by seed",
            "A negative difference in mean error favours the first. rwpl_no_rl keeps RWPL's "
            "settings; retrain was tuned by itself.",
            _claims(results),
        ),
        *draw_figures(some("rwpl", "rwpl_12_targets", "lazy", "gauss_newton"), out, plot_latents),
        *(
            Section(f"Every method: {world}", table=error_table(shown, (0, 4, 8, 9, 16, 25)))
            for world, shown in worlds_tables.items()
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


def _winners(worlds: dict[str, Runs]) -> list[list[str]]:
    table = [["domain", "throws", "best", _HEADER, "second", _HEADER, "verdict"]]
    for world, results in worlds.items():
        most = results[MODEL_METHODS[0]][0].trials
        for throws in sorted({min(count, most) for count in _FEW_THROWS}):
            first, second, *_ = ranked(results, throws)
            gap = paired_difference(results[first], results[second], throws)
            cells = [
                part for name in (first, second) for part in (name, cell(results[name], throws))
            ]
            table.append([world, str(throws), *cells, gap.verdict(first, second)])
    return table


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
        (name_in(world, first), name_in(world, second), None)
        for first, second in (
            ("rwpl", "rwpl_no_rl"),
            ("rwpl", "retrain"),
            ("rwpl", "lazy"),
            ("rwpl", "lazy_replay"),
            *(("gauss_newton", rival) for rival in MODEL_METHODS if rival != "gauss_newton"),
        )
        for world in WORLDS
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
