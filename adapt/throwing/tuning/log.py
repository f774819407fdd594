"""The log of a tuning folder: its settings and every throw. All else is derived from it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from adapt.errors import SimadaptError
from adapt.storage import load_stored, save_stored
from adapt.throwing.adaptation import Trials
from adapt.throwing.hindsight import TrainingConfig
from adapt.throwing.methods.catalogue import MethodSettings

FORMAT_VERSION = 1


@dataclass
class Entry:
    """A throw as it was exported, and once it is told, where it landed."""

    target: list[float]
    latent: list[float]
    yaw: float
    asked_after: int
    """How many throws had been told when it was asked for."""
    landing: list[float] | None = None
    """None for a miss."""

    def __str__(self) -> str:
        return (
            "x={:g} y={:g} z={:g}".format(*np.round(self.landing, 6) + 0.0)
            if self.landing
            else "missed"
        )

    @property
    def trial(self) -> Trials:
        return Trials(np.array([self.target]), np.array([self.latent]), np.array([self.yaw]))

    @property
    def landings(self) -> np.ndarray:
        return np.array([self.landing or [np.nan] * 3])


@dataclass
class Log:
    method: str
    settings: dict[str, Any]
    budget: int
    seed: int
    rate_hz: float
    told: list[Entry] = field(default_factory=list)
    waiting: list[Entry] = field(default_factory=list)
    """Exported, and not yet told."""
    undone: list[Entry] = field(default_factory=list)
    """Landings that were taken back. Nothing learns from them, but they can be told again."""

    def method_settings(self) -> MethodSettings:
        kind = type(getattr(MethodSettings(), self.method))
        values = {
            k: TrainingConfig(**v) if isinstance(v, dict) else v for k, v in self.settings.items()
        }
        return MethodSettings(**{self.method: kind(**values)})

    def save(self, folder: Path) -> None:
        """One atomic write: a change is in the log whole, or not at all."""
        save_stored(folder, "tuning", FORMAT_VERSION, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> Log:
        meta, _ = load_stored(folder, "tuning", FORMAT_VERSION)
        try:
            lists: dict[str, Any] = {
                key: [Entry(**entry) for entry in meta[key]]
                for key in ("told", "waiting", "undone")
            }
            return cls(
                *(meta[key] for key in ("method", "settings", "budget", "seed", "rate_hz")), **lists
            )
        except (KeyError, TypeError) as error:
            raise SimadaptError(f"{folder / 'tuning.json'} is damaged: {error}") from error
