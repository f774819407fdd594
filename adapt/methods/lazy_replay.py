"""Lazy learning that retrains on all trials so far, and not only on the last."""

from dataclasses import dataclass, field

from adapt.learning.retraining import TrainingConfig
from adapt.methods.lazy import Lazy, LazyConfig


@dataclass
class LazyReplayConfig(LazyConfig):
    training: TrainingConfig = field(default_factory=lambda: TrainingConfig(rate=3e5, epochs=2))


class LazyReplay(Lazy):
    memory = None


METHOD, CONFIG = LazyReplay, LazyReplayConfig
