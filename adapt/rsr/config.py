"""Settings of a whole Real-Sim-Real run. Importing this loads neither torch nor MuJoCo."""

from copy import replace
from dataclasses import dataclass, field

from adapt.errors import SimadaptError, check_choice, check_range
from adapt.rsr.controller import ControlConfig
from adapt.rsr.learning.training import PpoConfig
from adapt.rsr.robots.arm import ArmConfig
from adapt.rsr.segmenters import SegmenterConfig
from adapt.rsr.simulation import SimulationConfig
from adapt.rsr.task import Navigation, Task
from adapt.rsr.worlds.config import WorldConfig
from adapt.rsr.worlds.troubles import expand

METHODS = ("rsr", "planner", "straight")


@dataclass
class RunConfig:
    """What `simadapt rsr run` does.

    Attributes:
        episodes: how many unseen episodes each of `methods` is scored on.
        scene: a folder from `rsr scene` to train for, in place of the test world's scene.
        policy: a folder from an earlier run, to score in the test world in place of training one.
        segmenter: a folder from `rsr segmenter`, in place of training one with the settings `fcn`.
    """

    task: Task = field(default_factory=Navigation)
    seed: int = 0
    episodes: int = 200
    methods: list[str] = field(default_factory=lambda: list(METHODS))
    scene: str | None = None
    policy: str | None = None
    segmenter: str | None = None
    fcn: SegmenterConfig = field(default_factory=lambda: SegmenterConfig(width=240, crop_px=64))
    simulation: SimulationConfig = field(default_factory=SimulationConfig)
    ppo: PpoConfig = field(default_factory=PpoConfig)
    control: ControlConfig = field(default_factory=ControlConfig)
    world: WorldConfig = field(default_factory=WorldConfig)

    def __post_init__(self) -> None:
        check_range("seed", self.seed, 0, 2**32 - 1)
        check_range("episodes", self.episodes, 1, 100_000)
        if self.world.arm == ArmConfig():
            arm = replace(self.control.arm, speed_limit_rad_s=self.world.arm.speed_limit_rad_s)
            self.world = replace(self.world, arm=arm)
        expand(self.world.troubles, self.task.robot)
        if self.world.wheel_slip and self.task.robot != "base":
            raise SimadaptError("world.wheel_slip is for a base, and this task has an arm")
        if self.scene and self.policy:
            raise SimadaptError("give scene= to train a policy or policy= to score one, not both")
        if self.scene and self.world.troubles:
            raise SimadaptError("world.troubles are the test world's, which scene= does not use")
        for method in self.methods:
            check_choice("methods", method, METHODS)
        if "rsr" not in self.methods or len(set(self.methods)) < len(self.methods):
            raise SimadaptError(f"methods must hold rsr, and none twice, not {self.methods}")
