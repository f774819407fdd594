"""The methods by name, with their settings."""

import functools
from dataclasses import dataclass, field
from typing import Any

from adapt.errors import check_choice
from adapt.throwing.methods import MethodFactory
from adapt.throwing.methods.gauss_newton import GaussNewton, GaussNewtonConfig
from adapt.throwing.methods.lazy import Lazy, LazyConfig
from adapt.throwing.methods.lazy_replay import LazyReplay, LazyReplayConfig
from adapt.throwing.methods.residual import Residual, ResidualConfig
from adapt.throwing.methods.retrain import Retrain
from adapt.throwing.methods.rwpl import RetrainConfig, Rwpl, RwplConfig

METHODS: dict[str, Any] = {
    "rwpl": Rwpl,
    "lazy": Lazy,
    "retrain": Retrain,
    "lazy_replay": LazyReplay,
    "residual": Residual,
    "gauss_newton": GaussNewton,
}
MAX_BUDGET = 2000


@dataclass
class MethodSettings:
    rwpl: RwplConfig = field(default_factory=RwplConfig)
    lazy: LazyConfig = field(default_factory=LazyConfig)
    retrain: RetrainConfig = field(default_factory=RetrainConfig)
    lazy_replay: LazyReplayConfig = field(default_factory=LazyReplayConfig)
    residual: ResidualConfig = field(default_factory=ResidualConfig)
    gauss_newton: GaussNewtonConfig = field(default_factory=GaussNewtonConfig)

    def factory(self, name: str) -> MethodFactory:
        check_choice("method", name, METHODS)
        return functools.partial(METHODS[name], config=getattr(self, name))
