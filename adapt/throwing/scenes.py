"""What `rsr scene` saw, as obstacles and a target for a throw. It reads only the stored files."""

from copy import replace
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy import ndimage

from adapt.arms.clearance import OBSTACLE
from adapt.errors import SimadaptError
from adapt.storage import load_stored
from adapt.throwing.kinds import AnyPolicy, with_arm

_VERSION = 1
_CELL_M, _LEVEL_M = 0.03, 0.03  # obstacles are rounded up and out to these
_SHADOW_M = 0.15  # behind an obstacle, what the camera could not see counts as part of it
_BASE_M = 0.15  # about the first joint: what was seen there is the arm's own foot
_RIM_M = 0.02  # the room that a ball keeps from the near rim of a bin
_UNSEEN_RIM_M = 0.05  # from above, a thin rim is seen up to twice this much too low
_FLAT_M = 0.03  # a target that is lower than this is a mark, and no bin
_MOST_BOXES = 5000


@dataclass(frozen=True)
class _Grid:
    origin: tuple[float, float]
    cell_m: float
    shape: tuple[int, int]


@dataclass(frozen=True)
class Bin:
    """A scene's target: an upright cylinder that stands on the floor. Lengths are in metres."""

    center_m: tuple[float, float, float]
    radius_m: float
    height_m: float

    @property
    def opening(self) -> np.ndarray:
        """(3,) the middle of its top. A bin's thin rim is seen too low, and so is raised."""
        return np.array(
            [*self.center_m[:2], self.height_m + _UNSEEN_RIM_M * (self.height_m >= _FLAT_M)]
        )

    def entry_deg(self, ball_radius_m: float) -> float:
        """How steeply a ball must come down on `opening` to clear the near rim."""
        if self.height_m < _FLAT_M:
            return 0.0
        if (share := (ball_radius_m + _RIM_M) / self.radius_m) > 0.98:
            raise SimadaptError(
                f"scene: its target is {200 * self.radius_m:.1f} cm wide, too narrow for this ball"
            )
        return float(np.degrees(np.arcsin(share)))


@dataclass(frozen=True)
class Surroundings:
    """A scene in the robot's frame, whose support plane is the floor at z = 0."""

    grid: _Grid
    heights: np.ndarray
    """The top of what stands in each cell. Rows run along +y, and columns along +x."""
    target: Bin | None

    @classmethod
    def load(cls, folder: Path | str) -> Surroundings:
        """From a folder that `rsr scene` wrote."""
        meta, arrays = load_stored(Path(folder), "scene", _VERSION)
        grid, heights = meta.read("grid", _Grid), arrays["heights"]
        if not grid.cell_m > 0 or any(raster.shape != grid.shape for raster in arrays.values()):
            raise meta.damaged("grid", "does not fit the height maps")
        if not np.isfinite(heights).all():
            raise arrays.damaged("heights", "are not all numbers")
        if "unseen" in arrays:
            beside = ndimage.maximum_filter(heights, 1 + 2 * round(_SHADOW_M / grid.cell_m))
            heights = np.maximum(heights, np.fmin(arrays["unseen"], beside))
        stored = meta.read("target", dict | None)
        meta["target"] = stored and {k: v for k, v in stored.items() if k in Bin.__annotations__}
        return cls(grid, heights, meta.read("target", Bin | None))

    def around(self, policy: AnyPolicy) -> AnyPolicy:
        """`policy`, with all this among the obstacles of its arm's model."""
        arm = policy.workspace.arm
        if getattr(arm, "frame_turn", 0):
            raise SimadaptError("scene: this policy's frame is turned from that of its robot")
        root = ElementTree.fromstring(arm.xml)
        (world,) = root.iterfind("worldbody")
        body = ElementTree.SubElement(world, "body", name=f"{OBSTACLE} scene")

        def add(name: str, kind: str, centre: np.ndarray, size: np.ndarray) -> None:
            pos, half = (" ".join(f"{value:.6f}" for value in part) for part in (centre, size))
            ElementTree.SubElement(body, "geom", name=name, type=kind, pos=pos, size=half)

        for low, high in self._boxes(arm.pivot):
            x, y, _ = centre = (low + high) / 2
            add(f"scene's obstacle at x={x:.3f} y={y:.3f}", "box", centre, (high - low) / 2)
        if self.target and self.target.height_m >= _FLAT_M:
            size = np.array([self.target.radius_m, self.target.height_m / 2])
            add("scene's target", "cylinder", np.r_[self.target.center_m[:2], size[1]], size)
        return with_arm(policy, replace(arm, xml=ElementTree.tostring(root, "unicode")))

    def _boxes(self, base: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """The corners of few boxes that hold all that stands, but for the target and the base."""
        grid, heights = self.grid, self.heights.copy()
        centres = (
            grid.origin + (np.moveaxis(np.indices(grid.shape)[::-1], 0, -1) + 0.5) * grid.cell_m
        )
        heights[np.linalg.norm(centres - base[:2], axis=2) < _BASE_M] = 0
        if target := self.target:
            own = (
                np.linalg.norm(centres - target.opening[:2], axis=2)
                < 1.3 * target.radius_m + _CELL_M
            )
            heights[own & (heights < target.height_m + _LEVEL_M)] = 0
        pooled = max(1, round(_CELL_M / grid.cell_m))
        for axis in (0, 1):
            heights = np.maximum.reduceat(heights, range(0, grid.shape[axis], pooled), axis)
        levels, boxes = np.ceil(heights / _LEVEL_M - 1e-6).astype(int), []
        for row, column in np.argwhere(levels > 0):
            if not (level := levels[row, column]):
                continue
            # The widest run of this level, and as many rows of it as follow.
            right = column + np.argmin(np.r_[levels[row, column:] == level, False])
            top = row + np.argmin(np.r_[(levels[row:, column:right] == level).all(1), False])
            levels[row:top, column:right] = 0
            low, high = grid.origin + pooled * grid.cell_m * np.array([[column, row], [right, top]])
            boxes.append((np.r_[low, 0], np.r_[high, level * _LEVEL_M]))
            if len(boxes) > _MOST_BOXES:
                raise SimadaptError("scene: it is too cluttered; crop it with `rsr scene x= y=`")
        return boxes
