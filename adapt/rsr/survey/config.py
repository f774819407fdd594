"""Settings of a survey."""

from dataclasses import dataclass

from adapt.errors import check_choice, check_range
from adapt.rsr.perception import RoleConfig
from adapt.rsr.perception.support import SUPPORTS
from adapt.rsr.scene import check_span


@dataclass
class SurveyConfig(RoleConfig):
    """How a frame becomes a scene.

    Attributes:
        support: of parallel planes, take the ``largest`` or the ``lowest``. Of a floor and a
            wall that cannot be told apart, take the one that is ``near`` or ``far``.
        min_height_m: lower things are no obstacles, unless they are labelled as such.
        max_height_m: points above this, such as the ceiling's, are left out.
        x, y: the scene's extent as [low, high]; by default the plane that is in view.
        cell_m: the scene's resolution; by default a few pixels.
    """

    support: str = "largest"
    min_height_m: float = 0.01
    max_height_m: float = 2.0
    x: list[float] | None = None
    y: list[float] | None = None
    cell_m: float | None = None

    def __post_init__(self) -> None:
        check_choice("support", self.support, SUPPORTS)
        check_range("min_height_m", self.min_height_m, 1e-3, 1)
        check_range("max_height_m", self.max_height_m, self.min_height_m, 100)
        if self.cell_m is not None:
            check_range("cell_m", self.cell_m, 1e-3, 1)
        for key, span in (("x", self.x), ("y", self.y)):
            if span is not None:
                check_span(key, span)
