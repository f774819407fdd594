"""The settings that an experiment and a tuning folder have in common."""

from dataclasses import dataclass

from adapt.errors import SimadaptError
from adapt.experiments.settings import MethodsConfig
from adapt.throwing.policy.pretraining import SkillConfig


@dataclass
class AdaptationConfig(MethodsConfig, SkillConfig):
    start: str | None = None
    """A saved policy to go on from. It brings its own robot, tool, targets and codec."""

    def __post_init__(self) -> None:
        SkillConfig.__post_init__(self)
        MethodsConfig.__post_init__(self)
        default = SkillConfig()
        for key in ("robot", "tool", "targets", "size", "codec", "own_codec"):
            if self.start is not None and getattr(self, key) != getattr(default, key):
                raise SimadaptError(f"{key} cannot be set beside start=, which brings its own")
