"""A throwing policy: target -> DNN2 -> decoder -> DMP -> joint motion."""

from copy import replace
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from adapt.errors import SimadaptError
from adapt.learning.boxes import Box, Field
from adapt.learning.codecs import Codec, packed, stored_codec, stored_network
from adapt.learning.network import Network
from adapt.skills.interfaces import Batch
from adapt.storage import Stored, load_stored, save_stored
from adapt.throwing.database.encoding import decode, release_states
from adapt.throwing.database.workspace import Workspace
from adapt.throwing.motion import Motions
from adapt.throwing.policy.aiming import AimTable
from adapt.throwing.policy.landings import at_heights
from adapt.tuning.loop import Trials

FORMAT_VERSION = 2
_MAPPERS = ("mapper", "kinematic_mapper")


@dataclass(frozen=True)
class Policy:
    """It is a `MapperPolicy` whose goals are (x, z) in the plane of the throw."""

    workspace: Workspace
    codec: Codec
    mapper: Network
    """DNN2, from (x, z) normalised over the workspace's region to the latent space."""
    kinematic_mapper: Network
    """DNN2 as pretrained, before any adaptation."""
    throws: int = 0
    """How many throws outside the kinematic domain it has learned from."""
    fields: dict[str, Field] = field(default_factory=dict)
    """Any of, in metres: `offset`, added to x before DNN2, and `expected_error`, over (x, z);
    `ahead` and `sideways`, where turning the plane puts the ball, and `turning_error`, the
    expected error of those two, over (x, y, z)."""

    @property
    def goals(self) -> Box:
        return self.workspace.planar_targets

    @property
    def region(self) -> Box:
        return self.workspace.region

    def motions(self, targets: np.ndarray) -> Motions:
        """The throws at (x, y, z) `targets` (N, 3). See `safety` before executing them."""
        planar, yaw = self.workspace.arm.facing(targets, self.field("sideways", targets))
        planar[:, 0] -= self.field("ahead", targets)
        return self.decode(self.latents(planar), yaw)

    def latents(self, planar: np.ndarray) -> np.ndarray:
        """The latent vectors for (x, z) targets in the plane of the throw."""
        return self.mapper(self.inputs(planar))

    def inputs(self, planar: np.ndarray) -> np.ndarray:
        """What DNN2 is given for them."""
        aims = planar + np.outer(self.field("offset", planar), [1, 0])
        return self.workspace.region.normalise(aims)

    def decode(self, latents: np.ndarray, yaw: np.ndarray | None = None) -> Motions:
        """The throws of `latents` (N, L), in planes that are turned by `yaw` (N,) radians."""
        return decode(self.workspace.arm, self.codec.decode(latents), yaw)

    @property
    def plane_y(self) -> float | None:
        """The y of every landing, if the plane of the throw cannot turn."""
        arm = self.workspace.arm
        return arm.plane_y if arm.yaw_joint is None else None

    def launches(self, trials: Trials) -> tuple[np.ndarray, np.ndarray]:
        """The ball's planned position and velocity (N, 3) as it comes free in `trials`."""
        position, velocity = release_states(self.codec.decode(trials.latents))
        in_space, yaw = self.workspace.arm.in_space, trials.context[:, 0]
        return in_space(position, yaw), in_space(position + velocity, yaw) - in_space(position, yaw)

    def field(self, name: str, points: np.ndarray) -> np.ndarray:
        """A field's values, which are zero if the policy does not have it."""
        return self.fields[name](points) if name in self.fields else np.zeros(len(points))

    def expected_error(self, targets: np.ndarray) -> np.ndarray | None:
        """How far from (x, y, z) `targets` its method expects it to land, if it can tell."""
        if "expected_error" not in self.fields:
            return None
        along = self.field("expected_error", self.workspace.arm.facing(targets)[0])
        return np.hypot(along, self.field("turning_error", targets))

    def reached(self, batch: Batch, outcomes: np.ndarray) -> np.ndarray:
        return at_heights(self.codec, batch.latents, outcomes, batch.goals[:, 1])

    def with_mapper(self, mapper: Network) -> Policy:
        return replace(self, mapper=mapper)

    def aiming(self) -> AimTable:
        return AimTable(self)

    def unadapted(self) -> Policy:
        """The policy as it was pretrained."""
        return Policy(self.workspace, self.codec, self.kinematic_mapper, self.kinematic_mapper)

    def save(self, folder: Path) -> None:
        parts = vars(self.codec) | {name: getattr(self, name) for name in _MAPPERS}
        sizes, arrays = packed(parts | {name: table.box for name, table in self.fields.items()})
        arrays |= {name: table.values for name, table in self.fields.items()}
        meta = asdict(self.workspace) | sizes | {"throws": self.throws, "fields": list(self.fields)}
        save_stored(folder, "policy", FORMAT_VERSION, meta, arrays)

    @classmethod
    def load(cls, folder: Path) -> Policy:
        return cls.from_stored(*load_stored(folder, "policy", FORMAT_VERSION))

    @classmethod
    def from_stored(cls, meta: Stored, arrays: Stored) -> Policy:
        """From what `save` wrote, in this version or an earlier one."""
        if "whole_arm" in meta:
            raise SimadaptError(
                f"{meta.path.parent} holds a whole arm's policy, which "
                "adapt.throwing.tuning.folder.load_policy opens"
            )
        mapper, kinematic = (stored_network(meta, arrays, name) for name in _MAPPERS)
        fields = {
            name: Field(Box(*arrays[f"{name}_box"]), arrays[name])
            for name in meta.read("fields", list[str])
        }
        workspace, codec = Workspace.from_stored(meta), stored_codec(meta, arrays)
        return cls(workspace, codec, mapper, kinematic, meta.read("throws", int), fields)
