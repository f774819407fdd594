"""Move a robot skill from a cheap simulation to a costly world in few trials.

Describe the skill as a `Skill`, and give it to an `Adapter`. `adapt.throwing` is a skill with an
arm, and `adapt.rsr` builds a simulation from a camera frame and trains a policy there.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adapt.skills.skill import Skill
    from adapt.tuning.adapter import Adapter

__all__ = ["Adapter", "Skill"]
_MODULES = {"Adapter": "adapt.tuning.adapter", "Skill": "adapt.skills.skill"}


def __getattr__(name: str) -> Any:
    """Import them when they are asked for, which keeps `simadapt --help` instant."""
    if name not in _MODULES:
        raise AttributeError(f"module 'adapt' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)
