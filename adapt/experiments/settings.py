"""Which methods run, for how many trials, and with what settings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from adapt.errors import SimadaptError, check_choice, check_range
from adapt.methods import MethodFactory
from adapt.methods.catalogue import (
    MAX_BUDGET,
    METHODS,
    OWN_METHOD_BUDGET,
    MethodSettings,
    method_factory,
)

Plans = dict[str, tuple[MethodFactory, int]]
"""By name, a method and its budget."""


@dataclass
class MethodsConfig(MethodSettings):
    methods: list[str] = field(default_factory=lambda: ["rwpl", "lazy", "gauss_newton"])
    budget: int | None = None
    """The trials that each method gets. None leaves each its own number."""
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.methods or len(set(self.methods)) < len(self.methods):
            raise SimadaptError(f"methods must name one or more, each once, not {self.methods}")
        for name in self.methods:
            if not re.fullmatch(r"\w+", name):  # it becomes the name of a folder
                raise SimadaptError(f"methods: name {name!r} with letters, digits and _ alone")
        if self.budget is not None:
            check_range("budget", self.budget, 0, MAX_BUDGET)
        check_range("seed", self.seed, 0, 2**31)

    def plans(self, own_methods: Mapping[str, MethodFactory] | None = None) -> Plans:
        """Each of `methods`, which may be among a user's `own_methods`."""
        own, plans = own_methods or {}, {}
        for name in self.methods:
            check_choice("methods", name, [*METHODS, *own])
            settings = None if name in own else getattr(self, name)
            usual = settings.budget if settings else OWN_METHOD_BUDGET
            budget = usual if self.budget is None else self.budget
            check_range(f"the budget of {name}", budget, 0, MAX_BUDGET)
            plans[name] = own.get(name) or method_factory(name, settings), budget
        return plans
