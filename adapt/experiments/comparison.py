"""Figures over seeds, and paired differences between methods."""

from copy import replace
from dataclasses import dataclass

import numpy as np

from adapt.experiments.evaluation import Terms
from adapt.experiments.runs import Run, Runs


def terms_of(results: Runs) -> Terms:
    """The words of the skill that was run."""
    return next(iter(results.values()))[0].terms


def single_trials(results: Runs) -> Runs:
    """`results` scored by single trials and not by the aim; empty if the world does not scatter."""

    def singly(run: Run) -> Run:
        return replace(run, curve={n: e.singles for n, e in run.curve.items() if e.singles})

    singles = {name: [singly(run) for run in runs] for name, runs in results.items()}
    return {name: runs for name, runs in singles.items() if runs[0].curve}


def half_width(values: np.ndarray) -> np.ndarray:
    """Of Student's 95% interval for the mean of `values` (seeds, ...); NaN with one seed."""
    from scipy.special import stdtrit

    if (count := len(values)) < 2:
        return np.full(values.shape[1:], np.nan)
    return stdtrit(count - 1, 0.975) * values.std(0, ddof=1) / np.sqrt(count)


def errors_at(runs: list[Run], trials: int | None = None) -> np.ndarray:
    """(seeds, 2) the mean and the largest error after `trials`, by default the last."""
    return np.array([run.curve[run.trials if trials is None else trials].summary for run in runs])


def misses_at(runs: list[Run], trials: int | None = None) -> int:
    return sum(run.curve[run.trials if trials is None else trials].misses for run in runs)


def millimetres(metres: float) -> str:
    value = 1000 * metres
    return (
        "none"
        if np.isnan(value)
        else f"{value:.{0 if abs(value) >= 100 else 1 if abs(value) >= 1 else 2}f}"
    )


def cell(runs: list[Run], trials: int | None = None) -> str:
    """`mean / max` in millimetres, each averaged over seeds, with any misses beside them."""
    if trials is not None and any(trials not in run.curve for run in runs):
        return ""
    mean, largest = map(millimetres, errors_at(runs, trials).mean(0))
    misses = misses_at(runs, trials)
    return f"{mean} / {largest}" + (f" ({misses} missed)" if misses else "")


def error_table(results: Runs, columns: tuple[int, ...] = (0, 4, 9, 16, 25)) -> list[list[str]]:
    """A row for each method's aim and, in a world that scatters, one for its single trials."""
    singles = single_trials(results)
    results = results | {
        f"{name}, single {terms_of(results).trial}s": runs for name, runs in singles.items()
    }
    word = f"{terms_of(results).trial}s"
    shown = [n for n in columns if any(n in runs[0].curve for runs in results.values())]
    header = [
        "mean / max error, mm",
        *(f"{n} {word}" for n in shown),
        "at the end",
        word,
        "missed",
    ]
    return [header] + [
        [
            name,
            *(cell(runs, n) for n in shown),
            cell(runs),
            str(runs[0].trials),
            str(sum(run.missed for run in runs)),
        ]
        for name, runs in results.items()
    ]


@dataclass(frozen=True)
class Difference:
    """The first method's mean error minus the second's, with its 95% interval over seeds."""

    trials: int
    mean: float
    half_width: float
    """NaN with one seed."""
    misses: tuple[int, int]

    def __str__(self) -> str:
        if np.isnan(self.half_width):
            return f"{millimetres(self.mean)} mm"
        low, high = (
            millimetres(self.mean - self.half_width),
            millimetres(self.mean + self.half_width),
        )
        return f"{millimetres(self.mean)} mm, 95% interval {low} to {high}"

    def verdict(self, first: str, second: str) -> str:
        if self.misses[0] != self.misses[1]:
            return f"{first if self.misses[0] < self.misses[1] else second} misses less often"
        if not abs(self.mean) > self.half_width:
            return "these seeds cannot tell them apart"
        return f"{first if self.mean < 0 else second} is better"


def paired_difference(first: list[Run], second: list[Run], trials: int | None = None) -> Difference:
    """Student's interval, at `trials` or else at the most trials where both were scored."""
    trials = max(first[0].curve.keys() & second[0].curve.keys()) if trials is None else trials
    gaps = errors_at(first, trials)[:, 0] - errors_at(second, trials)[:, 0]
    half = float(half_width(gaps))
    return Difference(
        trials, gaps.mean(), half, (misses_at(first, trials), misses_at(second, trials))
    )


def ranked(results: Runs, trials: int | None = None) -> list[str]:
    """The best method first, by misses and then by mean error: at the end of each, or among those
    that were scored after `trials`."""
    return sorted(
        (name for name, runs in results.items() if trials is None or trials in runs[0].curve),
        key=lambda name: (
            misses_at(results[name], trials),
            errors_at(results[name], trials)[:, 0].mean(),
        ),
    )


def score(results: Runs) -> float:
    """For sweepers: the best method's final mean error in metres, where a miss counts as one."""
    errors = [run.curve[run.trials].errors for run in results[ranked(results)[0]]]
    return float(np.nan_to_num(errors, nan=1.0).mean())


def finding(results: Runs) -> str:
    best = ranked(results)[0]
    runs, word = results[best], f"{terms_of(results).trial}s"
    text = (
        f"Mean / max error goes from {cell(runs, 0)} mm to {cell(runs)} mm in {runs[0].trials} "
        f"{word} with {best}{', the best of these methods' if len(results) > 1 else ''}."
    )
    if singles := single_trials(results).get(best):
        text += f" That is the aim: single {word} scatter about it, and are {cell(singles)} mm off."
    if "rwpl" in results and "lazy" in results:
        gap = paired_difference(results["rwpl"], results["lazy"])
        text += (
            f" RWPL against lazy learning at {gap.trials} {word} each: "
            f"{gap.verdict('RWPL', 'lazy learning')} (the difference is {gap})."
        )
    return text
