"""The engines by name.

A module of this package is an engine if it has `ENGINE`, its name in `domain.engine`, and `DOMAIN`,
a subclass of `Simulation`. So a new engine is one module here, and one file in `conf/domain`.
Modules whose names begin with `_` are not imported, so they may need an optional package.
"""

import importlib
import pkgutil

import adapt.throwing.domains
from adapt.errors import check_choice
from adapt.throwing.arms.arm import Arm
from adapt.throwing.domains.config import DomainConfig
from adapt.throwing.domains.simulation import Simulation

ENGINES: dict[str, type[Simulation]] = {
    module.ENGINE: module.DOMAIN
    for found in pkgutil.iter_modules(adapt.throwing.domains.__path__)
    if not found.name.startswith("_")
    and hasattr(module := importlib.import_module(f".{found.name}", __package__), "ENGINE")
}


def check_engine(config: DomainConfig) -> None:
    """Refuse an engine that is unknown or not installed. It is quick, so call it before work."""
    check_choice("domain.engine", config.engine, ENGINES)
    ENGINES[config.engine].check_installed()


def make_domain(arm: Arm, config: DomainConfig) -> Simulation:
    """The world that `config` describes, for `arm` with its tool."""
    check_engine(config)
    return ENGINES[config.engine].of(arm, config.for_tool(arm.tool))
