"""The keys through which a command takes a user's own methods and codec."""

from dataclasses import dataclass, field
from typing import Any

from adapt.cli.configs import plug_in
from adapt.errors import check_choice
from adapt.methods.catalogue import METHODS


@dataclass
class OwnCode:
    own_methods: dict[str, Any] = field(default_factory=dict)
    """By name, the `_target_` and arguments of methods of your own."""

    def check_methods(self, names: list[str]) -> None:
        """Refuse a name that is neither built in nor one of `own_methods`."""
        for name in names:
            check_choice("methods", name, [*METHODS, *self.own_methods])

    def plugged_methods(self) -> dict[str, Any]:
        """The classes that `own_methods` names."""
        return {name: plug_in(f"own_methods.{name}", n) for name, n in self.own_methods.items()}


def plug_codec(config: Any) -> None:
    """Replace the `_target_` of `config.own_codec`, if it has one, with the function."""
    config.own_codec = config.own_codec and plug_in("own_codec", config.own_codec)
