"""Dynamic movement primitives: fit demonstrations, then play them to new goals.

>>> primitive = dmp.fit(t, y)  # t: (T,); y: (T, D) or (N, T, D)
>>> motion = primitive.rollout(goal=[0.4, 0.1], duration=2.0)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dmp.control.obstacles import Obstacles
from dmp.control.stepping import State, Stepper
from dmp.core.motion import Motion
from dmp.discrete.fitting import fit, fit_many
from dmp.discrete.limits import shortest_duration
from dmp.discrete.primitive import Primitive
from dmp.errors import DMPError
from dmp.rhythmic.fitting import fit_rhythmic
from dmp.rhythmic.primitive import Rhythmic

if TYPE_CHECKING:
    from dmp.files import load, load_with_metadata, save
    from dmp.orientation.pose import PoseMotion, PosePrimitive, fit_pose
    from dmp.orientation.primitive import OrientationMotion, OrientationPrimitive, fit_orientation

__all__ = [
    "DMPError",
    "Motion",
    "Obstacles",
    "OrientationMotion",
    "OrientationPrimitive",
    "PoseMotion",
    "PosePrimitive",
    "Primitive",
    "Rhythmic",
    "State",
    "Stepper",
    "fit",
    "fit_many",
    "fit_orientation",
    "fit_pose",
    "fit_rhythmic",
    "load",
    "load_with_metadata",
    "save",
    "shortest_duration",
]


def __getattr__(name: str) -> Any:
    """Import what needs SciPy on first use, because that takes longer than all the rest."""
    for module in ("orientation.primitive", "orientation.pose", "files") if name in __all__ else ():
        if value := getattr(import_module(f"dmp.{module}"), name, None):
            return value
    raise AttributeError(f"module 'dmp' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
