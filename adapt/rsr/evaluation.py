"""Score methods on the stand-in world's unseen episodes, on every core, resuming where stopped."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from joblib import Parallel, delayed

from adapt.cores import available_cores
from adapt.progress import progress
from adapt.rsr.controller import ControlConfig
from adapt.rsr.policy import Policy
from adapt.rsr.scores import Outcome, Score
from adapt.rsr.stages import stage
from adapt.rsr.trial import make_controller, play
from adapt.rsr.worlds.world import World
from adapt.storage import load_stored, save_stored

_EPISODES_A_JOB = 10


def evaluate(
    policy: Policy, world: World, methods: Sequence[str], episodes: int, control: ControlConfig
) -> list[Score]:
    """Every method plays the same episodes. The scores do not depend on the number of cores."""
    indices = range(episodes)
    jobs = [
        (method, indices[first : first + _EPISODES_A_JOB])
        for method in methods
        for first in indices[::_EPISODES_A_JOB]
    ]
    pool = Parallel(min(available_cores(), 1 + episodes // _EPISODES_A_JOB), return_as="generator")
    results = pool(delayed(_job)(policy, world, control, *job) for job in jobs)
    outcomes: dict[str, list[Outcome]] = {method: [] for method in methods}
    with progress(None, "Driving the stand-in robot", episodes * len(methods)) as bar:
        for (method, _), result in zip(jobs, results, strict=True):
            outcomes[method] += result
            bar.update(len(result))
    return [Score(method, world.seed, "real", outcomes[method]) for method in methods]


def _job(
    policy: Policy, world: World, control: ControlConfig, method: str, indices: range
) -> list[Outcome]:
    def build(folder: Path) -> None:
        played = [
            asdict(play(episode, make_controller(method, policy, episode, control)))
            for episode in map(world.episode, indices)
        ]
        save_stored(folder, "outcomes", 1, {"outcomes": played})

    def load(folder: Path) -> list[Outcome]:
        return [Outcome(**outcome) for outcome in load_stored(folder, "outcomes", 1)[0]["outcomes"]]

    settings = [policy.digest(), world.settings, control, method, list(indices)]
    return stage("episodes", settings, build, load)
