"""The settings that an experiment and a tuning folder have in common."""

from dataclasses import dataclass, field

from adapt.errors import SimadaptError, check_range
from adapt.throwing.methods.catalogue import MAX_BUDGET, MethodSettings
from adapt.throwing.pretraining import SkillConfig


@dataclass
class AdaptationConfig(MethodSettings, SkillConfig):
    methods: list[str] = field(default_factory=lambda: ["rwpl", "lazy", "gauss_newton"])
    budget: int | None = None
    """The throws that each method gets, the first nine included. None leaves each its own."""
    start: str | None = None
    """A saved policy to go on from. It brings its own robot, tool, targets and codec."""
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.methods or len(set(self.methods)) < len(self.methods):
            raise SimadaptError(f"methods must name one or more, each once, not {self.methods}")
        if self.budget is not None:
            check_range("budget", self.budget, 0, MAX_BUDGET)
        check_range("seed", self.seed, 0, 2**31)
        default = SkillConfig()
        for key in ("robot", "tool", "targets", "size", "codec"):
            if self.start is not None and getattr(self, key) != getattr(default, key):
                raise SimadaptError(f"{key} cannot be set beside start=, which brings its own")

    def budget_of(self, method: str) -> int:
        budget: int = getattr(self, method).budget if self.budget is None else self.budget
        check_range(f"the budget of {method}", budget, 0, MAX_BUDGET)
        return budget
