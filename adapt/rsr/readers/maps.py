"""Occupancy maps, as ROS's map_server reads them."""

import logging
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np

from adapt.cameras.images import open_image
from adapt.documents import numbers, read_document
from adapt.errors import SimadaptError, check_choice, check_range
from adapt.rsr.scene import Grid, Scene

_WALL_M = 1.0
_UNKNOWN_GREY = 205
_REQUIRED = ("image", "resolution", "origin", "occupied_thresh", "free_thresh")
_DEFAULTS = {"negate": 0, "mode": "trinary"}

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Map:
    """A scene, and the (x, y) and the angle of its frame in the user's."""

    scene: Scene
    origin: tuple[float, float] = (0.0, 0.0)
    yaw: float = 0.0

    def to_scene(self, points: np.ndarray) -> np.ndarray:
        """Points ``(..., 2 or 3)`` of the user's frame, in the scene's."""
        dims = points.shape[-1]
        return (points - (*self.origin, 0)[:dims]) @ self._rotation(dims)

    def from_scene(self, points: np.ndarray) -> np.ndarray:
        """The inverse of :meth:`to_scene`."""
        dims = points.shape[-1]
        return points @ self._rotation(dims).T + (*self.origin, 0)[:dims]

    def _rotation(self, dims: int) -> np.ndarray:
        c, s = np.cos(self.yaw), np.sin(self.yaw)
        return np.array([[c, -s, 0], [s, c, 0], [0, 0, 1]])[:dims, :dims]


def read_map(path: str | Path) -> Map:
    """Read a map's YAML and its image. Occupied cells become obstacles, and unknown ones unseen."""
    path = Path(path)
    if path.suffix.lower() in (".pgm", ".png", ".bmp"):
        raise SimadaptError(f"{path} is a map's image; give the YAML file that describes it")
    keys = _DEFAULTS | {key.lower(): value for key, value in read_document(path).items()}
    if unused := [key for key in keys if key not in (*_REQUIRED, *_DEFAULTS)]:
        _log.warning("%s: these keys are not used: %s", path, ", ".join(unused[:20]))
    for key in _REQUIRED:
        if keys.get(key) is None:
            raise SimadaptError(f"{path} is no map_server map: it has no {key}")

    def scalar(key: str, low: float, high: float) -> float:
        value = float(numbers(keys[key], f"{key} in {path}", 1)[0])
        check_range(f"{key} in {path}", value, low, high)
        return value

    resolution = scalar("resolution", 1e-3, 2)
    occupied_above = scalar("occupied_thresh", 0, 1)
    free_below = scalar("free_thresh", 0, occupied_above)
    x, y, yaw = np.append(numbers(keys["origin"], f"origin in {path}", 2, 3), 0)[:3]
    mode = str(keys["mode"]).lower()
    check_choice(f"mode in {path}", mode, ("trinary", "scale", "raw"))

    level, opaque = _read_levels(path.parent / PureWindowsPath(str(keys["image"])).as_posix())
    negate = scalar("negate", 0, 1)
    if mode == "raw":  # levels are percentages, and anything higher is unknown
        if negate:
            raise SimadaptError(f"ROS 1 and Nav2 read negate with mode raw differently, in {path}")
        occupancy, known = level / 100, opaque & (level <= 100)
    else:
        shade = 255 - level if negate else level
        occupancy, known = (255 - shade) / 255, opaque
        # Nav2 saves a free_thresh of 0.25, under which its own grey for unknown would be free.
        if mode == "trinary" or opaque.all():
            known = known & ((np.abs(shade - _UNKNOWN_GREY) > 1.5) | (occupancy > occupied_above))
    occupied, free = known & (occupancy > occupied_above), known & (occupancy < free_below)
    if not free.any():
        raise SimadaptError(
            f"{path} has no free cell; check negate and free_thresh, and that free space is not "
            f"the grey {_UNKNOWN_GREY}, which means unknown"
        )

    # Mapping programs pad their maps with far more unknown space than they hold.
    rows, columns = (np.flatnonzero((free | occupied).any(axis=axis)) for axis in (1, 0))
    window = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    heights, unseen = (m[window] * np.float32(_WALL_M) for m in (occupied, ~(free | occupied)))
    grid = Grid((columns[0] * resolution, rows[0] * resolution), resolution, heights.shape)
    return Map(Scene(grid, heights, unseen), (float(x), float(y)), float(yaw))


def _read_levels(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the colours, from 0 to 255, and what is opaque. Row 0 is the image's last."""
    with open_image(path) as image:
        if image.mode.startswith("I"):
            level = np.array(image)[::-1] / np.float32(257)
            return level, np.ones(level.shape, bool)
        rgba = np.array(image.convert("RGBA"))[::-1]
    return rgba[..., :3].mean(axis=-1, dtype=np.float32), rgba[..., 3] == 255
