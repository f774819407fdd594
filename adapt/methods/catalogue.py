"""The methods by name, with their settings.

A module of this package is a method if it has `METHOD`, a class, and `CONFIG`, the dataclass of its
settings with a default `budget`. The module's name is the method's, and the key of its settings.
"""

import functools
import importlib
import pkgutil
from dataclasses import field, make_dataclass
from typing import Any

import adapt.methods
from adapt.errors import check_choice
from adapt.methods.protocol import MethodFactory, ModelMethod

MAX_BUDGET = 2000
OWN_METHOD_BUDGET = 25

_MODULES = {
    found.name: module
    for found in pkgutil.iter_modules(adapt.methods.__path__)
    if hasattr(module := importlib.import_module(f"adapt.methods.{found.name}"), "METHOD")
}
METHODS: dict[str, Any] = {name: module.METHOD for name, module in _MODULES.items()}
CONFIGS: dict[str, Any] = {name: module.CONFIG for name, module in _MODULES.items()}

MethodSettings: Any = make_dataclass(
    "MethodSettings",
    [(name, kind, field(default_factory=kind)) for name, kind in CONFIGS.items()],
    module=__name__,
)
"""A base of configs, which gives them a key for the settings of each method."""


def method_factory(name: str, settings: Any = None) -> MethodFactory:
    """The method `name`, with `settings` of its `CONFIG`, or else the defaults."""
    check_choice("method", name, METHODS)
    return functools.partial(METHODS[name], config=settings or CONFIGS[name]())


def needs_mapper(name: str) -> bool:
    """Whether it trains DNN2, and so starts from the paper's kind of policy. A user's own may."""
    return not (name in METHODS and issubclass(METHODS[name], ModelMethod))
