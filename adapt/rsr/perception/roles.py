"""What each class of a mask means to the task."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from adapt.errors import SimadaptError, check_choice
from adapt.rsr import painting

_USUAL_AGENTS = ("agent", "robot", "gripper")
_USUAL_TARGETS = ("target", "goal")
_USUAL_IGNORED = ("ignore", "ignored", "clutter")


@dataclass
class Roles:
    """The names of the segmenter's classes that matter. The others are ignored.

    A scene may have no agent and no target; a drive needs both.
    """

    agent: str | None = "robot"
    target: str | None = "target"
    obstacles: list[str] = field(default_factory=lambda: ["obstacle"])

    def colours(self, classes: Sequence[str]) -> np.ndarray:
        """The paper's colour for each class id, (256, 3) uint8. What is ignored is grey."""
        by_name = {self.agent: painting.AGENT, self.target: painting.TARGET}
        by_name |= dict.fromkeys(self.obstacles, painting.OBSTACLE)
        colours = painting.CLASS_COLOURS.copy()
        colours[1 : len(classes)] = [by_name.get(name, painting.GREY) for name in classes[1:]]
        return colours


def of_classes(mask: np.ndarray, classes: Sequence[str], names: Sequence[str | None]) -> np.ndarray:
    """Whether each pixel of a uint8 `mask`, whose ids are `classes`, is of one of `names`."""
    table = np.zeros(256, bool)
    table[: len(classes)] = [name in names for name in classes]
    return table.take(mask)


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

    def roles(self, classes: Sequence[str]) -> Roles:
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
        obstacles = [name for name in things if name not in agents + targets + ignored]
        return Roles(next(iter(agents), None), next(iter(targets), None), obstacles)
