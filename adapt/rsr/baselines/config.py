"""The compared methods, and the settings that they share. Importing this loads no torch."""

from dataclasses import dataclass, field, fields

from adapt.errors import SimadaptError, check_choice, check_range
from adapt.rsr.config import RunConfig
from adapt.rsr.learning.training import PpoConfig
from adapt.rsr.simulation import SimulationConfig


@dataclass(frozen=True)
class Recipe:
    """All that sets one image method apart from the others.

    Attributes:
        look: of the world that it is trained in: `plain`, `textured`, `synthetic` or `real`.
        sense: what it sees there: `rgb`, `depth` or `synthetic`.
        after: the method whose network it starts from.
    """

    look: str
    sense: str
    after: str | None = None


RECIPES = {
    "transfer_rgb": Recipe("plain", "rgb"),
    "transfer_depth": Recipe("plain", "depth"),
    "randomization": Recipe("textured", "rgb"),
    "adaptation": Recipe("real", "rgb", after="transfer_rgb"),
    "rsr_cnn": Recipe("synthetic", "synthetic"),
}
METHODS = (*RECIPES, "rsr")
SHARES = (0.005, 0.03, 0.2, 1.0)
"""How far through its training a network is kept and scored."""

_MOST_IMAGE_BYTES = 3e9


@dataclass
class LearnerConfig:
    """How each of the five image methods is trained.

    Attributes:
        kind: `imitation` of a planner by the soft-argmax network, or `ppo` on the paper's.
        resolution: the pixels along each side of an image.
        frames: how many it is shown.
        updates, batch_size, learning_rate: of imitation. PPO's are under `ppo`.
    """

    kind: str = "imitation"
    resolution: int = 96
    frames: int = 10_000
    updates: int = 4000
    batch_size: int = 32
    learning_rate: float = 5e-3
    accelerator: str = "cpu"

    def __post_init__(self) -> None:
        check_choice("learner.kind", self.kind, ("imitation", "ppo"))
        check_choice("learner.accelerator", self.accelerator, ("cpu", "cuda", "auto"))
        check_range("learner.resolution", self.resolution, 32, 512)
        kept = _MOST_IMAGE_BYTES // (3 * self.resolution**2) if self.kind == "imitation" else 1e10
        check_range("learner.frames, at this resolution,", self.frames, 1, kept)
        check_range("learner.updates", self.updates, 8)
        check_range("learner.batch_size", self.batch_size, 2, 4096)
        check_range("learner.learning_rate", self.learning_rate, 1e-8, 1)


@dataclass
class CompareConfig(RunConfig):
    """What `simadapt rsr compare` does. The settings of `rsr run` are those of the method `rsr`.

    Attributes:
        seeds: how many, counting up from `seed`.
        curve_episodes: how many episodes give each early point of the learning curves.
    """

    methods: list[str] = field(default_factory=lambda: list(METHODS))
    seeds: int = 3
    curve_episodes: int = 20
    learner: LearnerConfig = field(default_factory=LearnerConfig)

    def __post_init__(self) -> None:
        check_range("seeds", self.seeds, 1, 1000)
        check_range("curve_episodes", self.curve_episodes, 1, 100_000)
        for method in self.methods:
            check_choice("methods", method, METHODS)
        if not self.methods or len(set(self.methods)) < len(self.methods):
            raise SimadaptError(f"methods must hold one or more, and none twice: {self.methods}")
        if self.scene or self.segmenter or self.policy:
            raise SimadaptError(
                "a comparison trains all it needs: drop scene=, segmenter=, policy="
            )
        for seed in (self.seed, self.seed + self.seeds - 1):
            self.rsr(seed)

    def rsr(self, seed: int) -> RunConfig:
        """The product's own run. It keeps its defaults where the others take the paper's PPO."""
        values = {f.name: getattr(self, f.name) for f in fields(RunConfig)}
        values.update(seed=seed, methods=["rsr"])
        if self.learner.kind == "ppo":
            values.update(simulation=SimulationConfig(), ppo=PpoConfig())
        return RunConfig(**values)
