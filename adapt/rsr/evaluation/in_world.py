"""Score methods on the test world's unseen episodes, on every core, resuming where stopped."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from copy import replace
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from joblib import Parallel, delayed

from adapt.cores import available_cores
from adapt.progress import progress
from adapt.rsr.cache import cached_stage
from adapt.rsr.controller import ControlConfig
from adapt.rsr.evaluation.episode import make_controller, play
from adapt.rsr.evaluation.pictures import Storyboard
from adapt.rsr.evaluation.scores import Outcome, Score
from adapt.rsr.learning.policy import Policy
from adapt.rsr.worlds.world import World
from adapt.storage import load_stored, save_stored

_EPISODES_A_JOB = 10


@dataclass(frozen=True)
class EpisodeBatch:
    """The first `episodes` that `play` gives by their index, which depend on `settings` alone."""

    settings: list
    play: Callable[[int], Outcome]
    episodes: int


def evaluate(
    policy: Policy, world: World, methods: Sequence[str], episodes: int, control: ControlConfig
) -> list[Score]:
    """Every method plays the same episodes. The scores do not depend on the number of cores.

    Args:
        methods: from `rsr`, `planner` and `straight`. Each gets one `Score`, in this order.
        episodes: how many, from the first of the evaluation split.
    """
    settings = [policy.digest(), world.settings, control]
    batches = [
        EpisodeBatch([*settings, method], partial(_play, policy, world, control, method), episodes)
        for method in methods
    ]
    played = zip(methods, play_all(batches), strict=True)
    return [Score(method, world.seed, "real", outcomes) for method, outcomes in played]


def play_all(batches: Sequence[EpisodeBatch]) -> list[list[Outcome]]:
    """The outcomes of each batch."""
    jobs = [
        (number, range(batch.episodes)[first : first + _EPISODES_A_JOB])
        for number, batch in enumerate(batches)
        for first in range(0, batch.episodes, _EPISODES_A_JOB)
    ]
    longest = max((batch.episodes for batch in batches), default=0)
    pool = Parallel(min(available_cores(), 1 + longest // _EPISODES_A_JOB), return_as="generator")
    results = pool(delayed(_job)(batches[number], indices) for number, indices in jobs)
    outcomes: list[list[Outcome]] = [[] for _ in batches]
    with progress(None, "Playing episodes", sum(batch.episodes for batch in batches)) as bar:
        for (number, _), result in zip(jobs, results, strict=True):
            outcomes[number] += result
            bar.update(len(result))
    return outcomes


def _play(policy: Policy, world: World, control: ControlConfig, method: str, index: int) -> Outcome:
    episode = world.episode(index)
    classes = policy.segmenter.classes if policy.segmenter else world.classes
    story = Storyboard(classes, episode.roles, f"{method}, episode {index}")
    outcome = play(episode, make_controller(method, policy, episode, control), story)
    if not outcome.failure or method == "straight":  # which is meant to fail
        return outcome
    return replace(outcome, picture=b64encode(story.jpeg()).decode())


def _job(batch: EpisodeBatch, indices: range) -> list[Outcome]:
    def build(folder: Path) -> None:
        played = [asdict(batch.play(index)) for index in indices]
        save_stored(folder, "outcomes", 1, {"outcomes": played})

    def load(folder: Path) -> list[Outcome]:
        return load_stored(folder, "outcomes", 1)[0].read("outcomes", list[Outcome])

    return cached_stage("episodes", [*batch.settings, list(indices)], build, load)
