"""The paper's success rate (equation 12), overall and on blocked episodes."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from scipy.stats import binomtest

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


@dataclass(frozen=True)
class Outcome:
    """How one episode ended.

    Attributes:
        error_m: the true distance from the agent to the goal, once at rest.
        guided: whether a planner gave the policy waypoints.
        failure: why it failed; empty if it succeeded.
    """

    episode: int
    blocked: bool
    collided: bool
    error_m: float
    steps: int
    guided: bool = False
    failure: str = ""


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
        """The number of episodes with a contact."""
        return sum(outcome.collided for outcome in self.outcomes)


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
    rows = [
        [s.method, s.world, len(s.outcomes), with_interval(s.outcomes), len(s.blocked),
         with_interval(s.blocked), s.collisions]
        for s in scores
    ]  # fmt: skip
    return [header, *rows]


def write_scores(path: Path, scores: Iterable[Score]) -> None:
    """Write `scores.csv`: a row for each score, with success as a share of 1."""
    rows = (
        (s.method, s.seed, s.world, len(s.outcomes), success_rate(s.outcomes), len(s.blocked),
         success_rate(s.blocked), s.collisions)
        for s in scores
    )  # fmt: skip
    write_csv(path, _COLUMNS.split(","), rows)


def write_episodes(path: Path, scores: Iterable[Score]) -> None:
    """Write `episodes.csv`: a row for each outcome of each score."""
    rows = ((s.method, s.seed, s.world, *astuple(o)) for s in scores for o in s.outcomes)
    write_csv(path, ["method", "seed", "world", *(f.name for f in fields(Outcome))], rows)


def _successes(outcomes: Sequence[Outcome]) -> int:
    return sum(not outcome.failure for outcome in outcomes)
