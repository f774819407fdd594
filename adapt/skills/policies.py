"""Policies for a black-box skill: from goals to parameters within the bounds."""

from collections.abc import Callable
from copy import replace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from adapt.learning.boxes import Box
from adapt.learning.codecs import Codec, packed, stored_codec, stored_network
from adapt.learning.network import Network
from adapt.skills.interfaces import Aiming, Batch
from adapt.skills.skill import Skill
from adapt.storage import load_stored, save_stored

FORMAT_VERSION = 1
_CHUNK = 2048  # goals that are solved at once, which bounds the memory


class SkillPolicy:
    """What both kinds of policy share. Subclasses give `view`, `latents` and `decode`."""

    view: Aiming

    @property
    def skill(self) -> Skill:
        return self.view.skill

    @property
    def goals(self) -> Box:
        return self.skill.goals

    def aiming(self) -> Aiming:
        return self.view

    def latents(self, goals: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def decode(self, latents: np.ndarray) -> np.ndarray:
        """(N, P) the parameters of `latents` (N, L), within the bounds."""
        return self.skill.parameters.clip(latents)

    def parameters(self, goals: Any) -> np.ndarray:
        """(N, P) the parameters for `goals` (N, G). A goal outside the skill's is refused."""
        goals = self.skill.checked_goals(goals)
        chunks = np.array_split(goals, 1 + len(goals) // _CHUNK)
        return np.vstack([self.decode(self.latents(chunk)) for chunk in chunks])

    def save(self, folder: Path | str) -> None:
        """Store it as a table of goals and parameters, which `load_policy` opens with no skill."""
        box = self.goals
        goals = np.unique(np.vstack([box.spanning(576), box.scattered(256)]), axis=0)
        parts: dict[str, Any] = {"goals": box, "bounds": self.skill.parameters}
        table = {"goals": goals, "parameters": self.parameters(goals)}
        save_stored(Path(folder), "skill_policy", FORMAT_VERSION, {}, packed(parts)[1] | table)


@dataclass(frozen=True)
class SolvedPolicy(SkillPolicy):
    """Solves a model of the world for each goal. Its latent vectors are the parameters."""

    view: Aiming
    solve: Callable[[np.ndarray], np.ndarray]

    def latents(self, goals: np.ndarray) -> np.ndarray:
        return self.decode(self.solve(goals))


@dataclass(frozen=True)
class NetworkPolicy(SkillPolicy):
    """The paper's policy: goal -> DNN2 -> decoder -> parameters. See `MapperPolicy`."""

    view: Aiming
    region: Box
    codec: Codec
    mapper: Network

    def inputs(self, goals: np.ndarray) -> np.ndarray:
        return self.region.normalise(goals)

    def latents(self, goals: np.ndarray) -> np.ndarray:
        return self.mapper(self.inputs(goals))

    def decode(self, latents: np.ndarray) -> np.ndarray:
        return super().decode(self.codec.decode(latents))

    def reached(self, batch: Batch, outcomes: np.ndarray) -> np.ndarray:
        return outcomes

    def with_mapper(self, mapper: Network) -> NetworkPolicy:
        return replace(self, mapper=mapper)

    def save_networks(self, folder: Path) -> None:
        """Store the networks, for an adaptation to go on from."""
        parts: dict[str, Any] = vars(self.codec) | {"region": self.region, "mapper": self.mapper}
        save_stored(folder, "networks", FORMAT_VERSION, *packed(parts))

    @classmethod
    def load_networks(cls, folder: Path, view: Aiming) -> NetworkPolicy:
        """The inverse of `save_networks`."""
        meta, arrays = load_stored(folder, "networks", FORMAT_VERSION)
        codec, mapper = stored_codec(meta, arrays), stored_network(meta, arrays, "mapper")
        return cls(view, Box(*arrays["region_box"]), codec, mapper)


class TablePolicy:
    """A saved policy. It interpolates a table, so it needs neither the skill nor its simulation."""

    def __init__(self, folder: Path) -> None:
        from scipy.interpolate import RBFInterpolator

        _, arrays = load_stored(folder, "skill_policy", FORMAT_VERSION)
        self._skill = Skill(arrays["goals_box"], arrays["bounds_box"], lambda *_: None)
        self.goals = self._skill.goals
        self._free = self.goals.size > 0 if self.goals.size.any() else np.arange(1)
        places = self.goals.normalise(arrays["goals"])[:, self._free]
        kernel, degree = ("quintic", 2) if len(places) > 1 else ("linear", 0)
        self._table = RBFInterpolator(
            places, arrays["parameters"], kernel=kernel, degree=degree, smoothing=1e-9
        )

    def parameters(self, goals: Any) -> np.ndarray:
        """(N, P) the parameters for `goals` (N, G). A goal outside the skill's is refused."""
        places = self.goals.normalise(self._skill.checked_goals(goals))[:, self._free]
        return self._skill.parameters.clip(self._table(places))


def load_policy(folder: Path | str) -> TablePolicy:
    """The policy that `save` stored in `folder`."""
    return TablePolicy(Path(folder))
