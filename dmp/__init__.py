"""Dynamic movement primitives: fit demonstrations, then play them to new goals."""

from dmp.errors import DMPError
from dmp.fitting import fit, fit_many
from dmp.motion import Motion
from dmp.primitive import Primitive

__all__ = ["DMPError", "Motion", "Primitive", "fit", "fit_many"]
