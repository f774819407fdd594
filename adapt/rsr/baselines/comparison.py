"""Train and score every method of the paper's Table 2, and the product's own."""

from copy import replace
from dataclasses import dataclass

from adapt.rsr.baselines.config import RECIPES, SHARES, CompareConfig
from adapt.rsr.baselines.evaluation import Player
from adapt.rsr.baselines.training import train_all, training_settings, training_world
from adapt.rsr.evaluation.in_world import EpisodeBatch, play_all
from adapt.rsr.evaluation.scores import Score
from adapt.rsr.pipeline import real_sim_real

WORLDS = ("training", "real")


@dataclass(frozen=True)
class Comparison:
    """For each of `SHARES` of the training, the scores that far; `rsr` has the last alone."""

    curves: dict[float, list[Score]]

    @property
    def scores(self) -> list[Score]:
        """Of the final policies: one for each method, seed and world."""
        return self.curves[1.0]


def compare(config: CompareConfig) -> Comparison:
    """Every method plays the same episodes. The scores do not depend on the number of cores."""
    seeds = range(config.seed, config.seed + config.seeds)
    methods = [method for method in config.methods if method in RECIPES]
    curves: dict[float, list[Score]] = {share: [] for share in SHARES}
    policies = {}
    for seed in seeds:
        if "rsr" in config.methods:
            run = real_sim_real(config.rsr(seed))
            policies[seed], curves[1.0] = run.policy, curves[1.0] + run.scores
        elif "rsr_cnn" in config.methods:
            policies[seed] = real_sim_real(replace(config.rsr(seed), episodes=1)).policy

    networks, batches = train_all(config, methods, seeds), {}
    for method, seed, world in ((m, s, w) for m in methods for s in seeds for w in WORLDS):
        recipe = RECIPES[method]
        # What is fine-tuned has two training worlds, and the second is the real one.
        look = "real" if world == "real" else RECIPES[recipe.after or method].look
        perception = policies[seed] if (recipe.sense, look) == ("synthetic", "real") else None
        settings = [*training_settings(config, seed, method), look, config.control]
        settings.append(perception and perception.digest())
        for share, network in zip(SHARES, networks[method, seed], strict=True):
            player = Player(
                network,
                recipe.sense,
                training_world(config, seed, look),
                config.control,
                perception,
            )
            episodes = config.episodes if share == 1 else config.curve_episodes
            batches[share, method, seed, world] = EpisodeBatch([*settings, share], player, episodes)

    played = play_all(list(batches.values()))
    for (share, method, seed, world), outcomes in zip(batches, played, strict=True):
        curves[share].append(Score(method, seed, world, outcomes))
    curves[1.0].sort(key=lambda s: (config.methods.index(s.method), s.seed, WORLDS.index(s.world)))
    return Comparison(curves)


def real_data(config: CompareConfig, method: str) -> tuple[int, int]:
    """How many frames of the test world a method was trained on, and how many had labels."""
    if method == "adaptation":
        return config.learner.frames, config.learner.frames
    labelled = config.world.training_images * method.startswith("rsr")
    return labelled + method.startswith("rsr"), labelled  # one more frame gives the scene
