"""Lazy learning that retrains on all throws so far, and not only on the last."""

from dataclasses import dataclass, field

from adapt.throwing.hindsight import TrainingConfig
from adapt.throwing.methods.lazy import Lazy, LazyConfig


@dataclass
class LazyReplayConfig(LazyConfig):
    training: TrainingConfig = field(default_factory=lambda: TrainingConfig(rate=3e5, epochs=2))


class LazyReplay(Lazy):
    memory = None
