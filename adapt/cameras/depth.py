"""From stored depth to metres, refusing a scale that cannot be right."""

from dataclasses import dataclass

import numpy as np

from adapt.errors import SimadaptError, check_range

_NEAREST_M = 0.15
_SATURATED = 65535
_SKY = 1e9  # Blender gives 1e10 where a ray meets nothing
_UNITS = {1e-3: "millimetres", 1.0: "metres", 1e-4: "tenths of a millimetre", 1e-2: "centimetres"}


@dataclass
class SensorConfig:
    """How to read a camera's images.

    Attributes:
        depth_scale: metres per stored unit. By default floats are metres, and integers are
            millimetres unless the calibration says otherwise.
        max_distance_m: a median depth beyond this is taken for a mistake of units.
        rectified: the images are already undistorted. A topic named ``image_rect`` says so itself.
    """

    depth_scale: float | None = None
    max_distance_m: float = 6.0
    rectified: bool = False

    def __post_init__(self) -> None:
        check_range("max_distance_m", self.max_distance_m, _NEAREST_M, 1000)
        if self.depth_scale is not None:
            check_range("depth_scale", self.depth_scale, 1e-9, 1e9)

    def scale(self, raw: np.ndarray, calibrated: float | None, source: object) -> float:
        """The metres per unit of ``raw``, if they put the scene where a depth camera can see.

        ``calibrated`` is the unit that a calibration or a bag states for integers, and ``source``
        names the image in messages.
        """
        usual = 1.0 if raw.dtype.kind == "f" else calibrated or 1e-3
        scale = self.depth_scale or usual
        stored = to_metres(raw, 1.0)
        if np.isnan(stored).all():
            raise SimadaptError(f"{source} holds no depth: every pixel is 0, NaN or saturated")
        median = float(np.nanmedian(stored))
        if _NEAREST_M <= median * scale <= self.max_distance_m:
            return scale
        fits = [unit for unit in _UNITS if _NEAREST_M <= median * unit <= self.max_distance_m]
        cause = "depth_scale must be the metres per stored unit"
        if fits:
            cause = f"its values are probably {_UNITS[fits[0]]}: set depth_scale={fits[0]:g}"
        if self.max_distance_m < median * scale < 100:
            cause += ", or raise max_distance_m if the scene is that far"
        raise SimadaptError(
            f"with a depth scale of {scale:g} m a unit, the scene in {source} is "
            f"{median * scale:.3g} m away; {cause}"
        )


def to_metres(raw: np.ndarray, scale: float) -> np.ndarray:
    """float32 metres, NaN wherever the sensor measured nothing."""
    measured = (raw > 0) & (raw != _SATURATED) & (raw < np.float32(_SKY))
    return np.where(measured, raw, np.float32(np.nan)).astype(np.float32) * np.float32(scale)
