"""The key by which Real-Sim-Real's commands are given a user's segmenter network."""

from dataclasses import dataclass, field
from typing import Any

from adapt.cli.configs import plug_in


@dataclass
class OwnNetwork:
    """`+own_network._target_=my.Network`. No stored file names code, so each command takes it."""

    own_network: dict[str, Any] = field(default_factory=dict)

    def network_factory(self) -> Any:
        """What builds the network from the number of classes; None if the key is not given."""
        return plug_in("own_network", self.own_network) if self.own_network else None
