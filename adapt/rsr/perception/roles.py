"""What each class of a mask means to the task."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from adapt.errors import SimadaptError, check_choice

_USUAL_AGENTS = ("agent", "robot", "gripper")
_USUAL_TARGETS = ("target", "goal")
_USUAL_IGNORED = ("ignore", "ignored", "clutter")


@dataclass
class Roles:
    """Which of the segmenter's classes matter. The others are ignored."""

    agent: str = "robot"
    target: str = "target"
    obstacles: list[str] = field(default_factory=lambda: ["obstacle"])


@dataclass(frozen=True)
class ClassRoles:
    """Class names. The background is in none of them."""

    agent: str | None
    target: str | None
    ignored: tuple[str, ...]
    obstacles: tuple[str, ...]


@dataclass
class RoleConfig:
    """The classes that are no obstacles; every other one is.

    Attributes:
        agent: by default the class named agent, robot or gripper, if there is one.
        target: by default the class named target or goal.
        ignore: by default those named ignore, ignored or clutter.
    """

    agent: str | None = None
    target: str | None = None
    ignore: list[str] | None = None

    def roles(self, classes: Sequence[str]) -> ClassRoles:
        """Apply these choices to a list of classes, whose first is the background."""
        things = classes[1:]

        def named(key: str, given: Sequence[str] | None, usual: Sequence[str]) -> list[str]:
            for name in given or ():
                check_choice(f"the class for {key}", name, things)
            return [n for n in things if n.lower() in usual] if given is None else list(given)

        agents = named("agent", [self.agent] if self.agent else None, _USUAL_AGENTS)[:1]
        targets = named("target", [self.target] if self.target else None, _USUAL_TARGETS)[:1]
        if agents and agents == targets:
            raise SimadaptError(f"the class {agents[0]!r} cannot be both the agent and the target")
        ignored = named("ignore", self.ignore, _USUAL_IGNORED)
        obstacles = tuple(name for name in things if name not in agents + targets + ignored)
        return ClassRoles(
            next(iter(agents), None), next(iter(targets), None), tuple(ignored), obstacles
        )
