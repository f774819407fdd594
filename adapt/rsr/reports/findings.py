"""Our table beside the paper's, and which of its rankings hold here."""

import itertools
from collections.abc import Sequence

from scipy.stats import binomtest

from adapt.rsr.baselines.comparison import real_data
from adapt.rsr.baselines.config import CompareConfig
from adapt.rsr.evaluation.scores import PAPER, Outcome, Score, success_rate, with_interval

LEARNED = 0.8
"""Under this success in its training world, a method's transfer says little."""

Table = list[Sequence[object]]


def pooled(scores: Sequence[Score], method: str, world: str) -> list[Outcome]:
    """The episodes of all seeds."""
    return [o for s in scores if (s.method, s.world) == (method, world) for o in s.outcomes]


def main_table(scores: Sequence[Score], config: CompareConfig) -> Table:
    """Success in per cent; the first row is the header."""
    table: Table = [
        ["method", "paper", "test world", "blocked", "range of seeds", "training world", "blocked",
         "test frames", "labelled"]
    ]  # fmt: skip
    for method in config.methods:
        real, own = (pooled(scores, method, world) for world in ("real", "training"))
        rates = [
            success_rate(s.outcomes) for s in scores if (s.method, s.world) == (method, "real")
        ]
        table.append(
            [
                method,
                PAPER.get(method, {}).get(config.task.name, "-"),
                with_interval(real),
                _per_cent([o for o in real if o.blocked]),
                f"{100 * min(rates):.1f}-{100 * max(rates):.1f}",
                _per_cent(own),
                _per_cent([o for o in own if o.blocked]),
                *real_data(config, method),
            ]
        )
    return table


def rankings(scores: Sequence[Score], config: CompareConfig) -> Table:
    """Each order of two methods in the paper, by an exact test on episodes that one alone won."""
    table: Table = [["the paper", "difference here, points", "p", "verdict"]]
    for worse, better in itertools.combinations((m for m in PAPER if m in config.methods), 2):
        pairs = list(zip(*(pooled(scores, m, "real") for m in (better, worse)), strict=True))
        wins = sum(not a.failure and bool(b.failure) for a, b in pairs)
        losses = sum(bool(a.failure) and not b.failure for a, b in pairs)
        p = binomtest(wins, wins + losses).pvalue if wins + losses else 1.0
        verdict = "undecided" if p >= 0.05 else "holds" if wins > losses else "reversed"
        lead = f"{100 * (wins - losses) / len(pairs):+.1f}"
        table.append([f"{better} over {worse}", lead, f"{p:.2g}", verdict])
    return table


def finding(scores: Sequence[Score], config: CompareConfig) -> str:
    """In a few sentences."""
    rates = {method: success_rate(pooled(scores, method, "real")) for method in config.methods}
    order = sorted(rates, key=lambda method: -rates[method])
    listed = ", ".join(f"{method} {rates[method]:.1%}" for method in order)
    text = f"Success at {config.task.name} in the test world: {listed}."
    if verdicts := [row[-1] for row in rankings(scores, config)[1:]]:
        text += (
            f" Of the paper's orders of two methods, {verdicts.count('holds')} hold, "
            f"{verdicts.count('reversed')} reverse and {verdicts.count('undecided')} are undecided."
        )
    if weak := [m for m in order if success_rate(pooled(scores, m, "training")) < LEARNED]:
        text += f" Under {LEARNED:.0%} even in the training world: {', '.join(weak)}."
    return text


def _per_cent(outcomes: Sequence[Outcome]) -> str:
    return f"{100 * success_rate(outcomes):.1f}" if outcomes else "-"
