"""The paper's success rate (equation 12), overall and on blocked episodes."""

from collections.abc import Iterable, Sequence
from copy import replace
from dataclasses import dataclass, field, fields
from pathlib import Path

import numpy as np
from scipy.stats import binomtest, sem

from adapt.rsr.worlds.troubles import TROUBLES
from adapt.storage import write_csv

PAPER = {
    "transfer_rgb": {"manipulation": 24, "navigation": 15},
    "transfer_depth": {"manipulation": 42, "navigation": 32},
    "adaptation": {"manipulation": 53, "navigation": 43},
    "randomization": {"manipulation": 67, "navigation": 61},
    "rsr_cnn": {"manipulation": 93, "navigation": 83},
}
"""The paper's Table 2, in per cent, from worst to best. `rsr_cnn` is its own method."""

_COLUMNS = "method,seed,world,episodes,success,blocked_episodes,blocked_success,collisions"
_COLUMNS += ",false_arrivals,sudden_contacts"


@dataclass(frozen=True)
class Outcome:
    """How one episode ended.

    Attributes:
        collided: whether it touched something that had been there long enough to stop for.
        error_m: the true distance from the agent to the goal, once at rest.
        guided: whether a planner gave the policy waypoints.
        failure: why it failed; empty if it succeeded.
        troubles: those of the episode, joined by `+`.
        arrived: whether it said that it had arrived, and had.
        false_arrival: whether it said so, and was not within the tolerance of the target.
        sudden_contact: whether it touched something that appeared too late to stop for.
        path_m, clearance_m: how far the agent went, and the least gap that it left to anything.
        picture: of a failure, as a JPEG in base 64; or empty.
    """

    episode: int
    blocked: bool
    collided: bool
    error_m: float
    steps: int
    guided: bool = False
    failure: str = ""
    troubles: str = ""
    arrived: bool = False
    false_arrival: bool = False
    sudden_contact: bool = False
    path_m: float | None = None
    clearance_m: float | None = None
    picture: str = field(default="", repr=False)


@dataclass(frozen=True)
class Score:
    """One method's episodes in one world, `training` or `real`."""

    method: str
    seed: int
    world: str
    outcomes: Sequence[Outcome]

    @property
    def blocked(self) -> list[Outcome]:
        """The episodes whose straight line is blocked."""
        return [outcome for outcome in self.outcomes if outcome.blocked]

    @property
    def collisions(self) -> int:
        """The number of episodes with a contact that there was time to avoid."""
        return sum(outcome.collided for outcome in self.outcomes)

    @property
    def false_arrivals(self) -> int:
        """The number of episodes in which the robot wrongly said that it had arrived."""
        return sum(outcome.false_arrival for outcome in self.outcomes)

    @property
    def sudden_contacts(self) -> int:
        """The number of episodes with a contact that came too soon to avoid."""
        return sum(outcome.sudden_contact for outcome in self.outcomes)

    def by_trouble(self) -> dict[str, Score]:
        """The score under each trouble that occurred. An episode with two counts under both."""
        groups = {
            name: [o for o in self.outcomes if name in (o.troubles or "none").split("+")]
            for name in ("none", *TROUBLES)
        }
        return {name: replace(self, outcomes=group) for name, group in groups.items() if group}


def success_rate(outcomes: Sequence[Outcome]) -> float:
    """NaN if there are none."""
    return _successes(outcomes) / len(outcomes) if outcomes else float("nan")


def with_interval(outcomes: Sequence[Outcome]) -> str:
    """The success rate in per cent, with its 95% Wilson interval."""
    if not outcomes:
        return "-"
    low, high = binomtest(_successes(outcomes), len(outcomes)).proportion_ci(method="wilson")
    return f"{100 * success_rate(outcomes):.1f} ({100 * low:.1f}-{100 * high:.1f})"


def score_table(scores: Iterable[Score]) -> list[Sequence[object]]:
    """For people; the first row is the header."""
    header = ["method", "world", "episodes", "success, %", "blocked", "success, %", "collisions"]
    header += ["false arrivals"]
    rows = [
        [s.method, s.world, len(s.outcomes), with_interval(s.outcomes), len(s.blocked),
         with_interval(s.blocked), s.collisions, s.false_arrivals]
        for s in scores
    ]  # fmt: skip
    return [header, *rows]


def trouble_table(scores: Iterable[Score]) -> list[Sequence[object]]:
    """A row for each trouble of each score, under a header."""
    header = ["trouble", "method", "episodes", "success, %", "arrivals", "collisions"]
    header += ["sudden contacts", "false arrivals"]
    rows: list[Sequence[object]] = [
        [name, s.method, len(s.outcomes), with_interval(s.outcomes),
         sum(o.arrived for o in s.outcomes), s.collisions, s.sudden_contacts, s.false_arrivals]
        for score in scores
        for name, s in score.by_trouble().items()
    ]  # fmt: skip
    rows.sort(key=lambda row: ["none", *TROUBLES].index(str(row[0])))
    return [header, *rows]


def pilot_table(policy: Score, planner: Score, period_s: float) -> list[Sequence[object]]:
    """Mean time, path and clearance on the episodes in which both arrived; empty if under two.

    The difference is taken episode by episode, and comes with its 95% interval.
    """
    pairs = zip(policy.outcomes, planner.outcomes, strict=True)
    both = [pair for pair in pairs if pair[0].arrived and pair[1].arrived]
    if len(both) < 2:
        return []
    values = np.array([[(o.steps * period_s, o.path_m, o.clearance_m) for o in p] for p in both])
    values *= (1, 100, 100)
    gain = values[:, 0] - values[:, 1]
    differences = zip(gain.mean(axis=0), 1.96 * sem(gain), strict=True)
    return [
        [f"{len(both)} episodes", "time, s", "path, cm", "least clearance, cm"],
        [policy.method, *(f"{mean:.2f}" for mean in values[:, 0].mean(axis=0))],
        [planner.method, *(f"{mean:.2f}" for mean in values[:, 1].mean(axis=0))],
        ["difference", *(f"{mean:+.2f} +/- {half:.2f}" for mean, half in differences)],
    ]


def write_scores(path: Path, scores: Iterable[Score]) -> None:
    """Write `scores.csv`: a row for each score, with success as a share of 1."""
    rows = (
        (s.method, s.seed, s.world, len(s.outcomes), success_rate(s.outcomes), len(s.blocked),
         success_rate(s.blocked), s.collisions, s.false_arrivals, s.sudden_contacts)
        for s in scores
    )  # fmt: skip
    write_csv(path, _COLUMNS.split(","), rows)


def write_episodes(path: Path, scores: Iterable[Score]) -> None:
    """Write `episodes.csv`: a row for each outcome of each score."""
    names = [f.name for f in fields(Outcome) if f.repr]
    rows = (
        (s.method, s.seed, s.world, *(getattr(o, name) for name in names))
        for s in scores
        for o in s.outcomes
    )
    write_csv(path, ["method", "seed", "world", *names], rows)


def _successes(outcomes: Sequence[Outcome]) -> int:
    return sum(not outcome.failure for outcome in outcomes)
