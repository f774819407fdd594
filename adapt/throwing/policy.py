"""A throwing policy: target -> DNN2 -> decoder -> DMP -> joint motion."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from adapt.storage import load_stored, save_stored
from adapt.throwing.ballistics import fly
from adapt.throwing.codecs import Codec
from adapt.throwing.database.encoding import decode, release_states
from adapt.throwing.database.workspace import Workspace
from adapt.throwing.motion import Motions
from adapt.throwing.network import Network
from adapt.throwing.targets import Box, Field

FORMAT_VERSION = 1
_NETWORKS = ("encoder", "decoder", "mapper", "kinematic_mapper")
_OFF_SURFACE_M = 0.15  # what a unit of latent error costs when it does not move the landing


@dataclass(frozen=True)
class Policy:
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
        return decode(self.workspace.arm, self.codec.decode(latents), yaw)

    def field(self, name: str, points: np.ndarray) -> np.ndarray:
        """A field's values, which are zero if the policy does not have it."""
        return self.fields[name](points) if name in self.fields else np.zeros(len(points))

    def expected_error(self, targets: np.ndarray) -> np.ndarray | None:
        """How far from (x, y, z) `targets` its method expects it to land, if it can tell."""
        if "expected_error" not in self.fields:
            return None
        along = self.field("expected_error", self.workspace.arm.facing(targets)[0])
        return np.hypot(along, self.field("turning_error", targets))

    def unadapted(self) -> Policy:
        return Policy(self.workspace, self.codec, self.kinematic_mapper, self.kinematic_mapper)

    def save(self, folder: Path) -> None:
        codec = self.codec
        networks = dict(
            zip(
                _NETWORKS,
                (codec.encoder, codec.decoder, self.mapper, self.kinematic_mapper),
                strict=True,
            )
        )
        boxes = {"values": self.codec.values, "latents": self.codec.latents}
        boxes |= {name: table.box for name, table in self.fields.items()}
        meta = asdict(self.workspace) | {
            "throws": self.throws,
            "sizes": {name: network.sizes for name, network in networks.items()},
            "fields": list(self.fields),
        }
        arrays = {name: network.parameters for name, network in networks.items()}
        arrays |= {name: table.values for name, table in self.fields.items()}
        arrays |= {f"{name}_box": np.array([box.low, box.high]) for name, box in boxes.items()}
        save_stored(folder, "policy", FORMAT_VERSION, meta, arrays)

    @classmethod
    def load(cls, folder: Path) -> Policy:
        meta, arrays = load_stored(folder, "policy", FORMAT_VERSION)
        encoder, decoder, mapper, kinematic = (
            Network(tuple(meta["sizes"][name]), arrays[name]) for name in _NETWORKS
        )
        codec = Codec(Box(*arrays["values_box"]), Box(*arrays["latents_box"]), encoder, decoder)
        fields = {name: Field(Box(*arrays[f"{name}_box"]), arrays[name]) for name in meta["fields"]}
        return cls(Workspace.from_stored(meta), codec, mapper, kinematic, meta["throws"], fields)


def kinematic_landings(codec: Codec, latents: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """(N,) the x at which these throws come down through `heights` in the kinematic domain."""
    return fly(*release_states(codec.decode(latents)), heights)[:, 0]


def landing_metric(codec: Codec, latents: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """(N, L + 1, L): turns a latent error into metres of landing error, and a cost of its own."""
    count, size = latents.shape
    step = 1e-5 * np.eye(size + 1, size)  # its last row is no step
    nudged = (latents[:, None] + step).reshape(-1, size)
    x = kinematic_landings(codec, nudged, np.repeat(heights, size + 1)).reshape(count, -1)
    gradient = np.nan_to_num(x[:, :-1] - x[:, -1:]) / 1e-5
    itself = np.broadcast_to(_OFF_SURFACE_M * np.eye(size), (count, size, size))
    return np.concatenate([gradient[:, None], itself], axis=1)
