"""What stands on the floor, and which of the floor has been seen to be free."""

from dataclasses import dataclass

import cv2
import numpy as np

from adapt.rsr.camera import Camera
from adapt.rsr.scene import Grid

CELL_M = 0.05
"""Two things that the map tells apart have at least this much room between them."""
_LOWEST_M = 0.025
_FARTHEST_M = 8.0


@dataclass(frozen=True, eq=False)
class Thing:
    """Something that stands apart. Places are complex numbers, x + iy, in metres.

    Attributes:
        middle, area_m2: of its top, which looks the same from every side.
        top_m: the height of that top.
        radius_m: how far it reaches from `middle`.
    """

    middle: complex
    area_m2: float
    top_m: float
    radius_m: float


class Floor:
    """A map from the stills of a `camera` that is placed over the floor, beginning with `depth`."""

    def __init__(self, camera: Camera, depth: np.ndarray) -> None:
        self._camera, points = camera, camera.back_project(depth)
        flat = points[np.abs(points[..., 2]) < 0.1]
        self._noise_m = 1.48 * float(np.median(np.abs(flat[:, 2])))
        x, y = np.percentile(flat[:, :2], [0.1, 99.9], axis=0).T.clip(-_FARTHEST_M, _FARTHEST_M)
        margin = np.array([-0.5, 0.5])
        self._grid = Grid.covering(x + margin, y + margin, CELL_M)
        centers = self._grid.centers()
        self._places = centers @ [1, 1j]
        self._pixels, self._in_view = camera.pixel_indices(
            np.pad(centers, ((0, 0), (0, 0), (0, 1)))
        )
        self._free, self._standing = np.zeros((2, *self._grid.shape), bool)
        self.update(depth)

    def update(self, depth: np.ndarray) -> None:
        """Take in a still."""
        self._points = points = self._camera.back_project(depth)
        heights, known = np.nan_to_num(points[..., 2]), np.isfinite(depth)
        share = cv2.blur(known.astype(np.float32), (3, 3))
        smooth = cv2.blur(heights, (3, 3)) / share.clip(0.01)
        # The mean of nine pixels shows a low thing that the noise of one would hide.
        self._raised = np.minimum(heights, smooth) > max(_LOWEST_M, 1.7 * self._noise_m)
        tops = self._grid.height_map(points[self._raised])
        # Noise may raise a cell a little in one still, but seldom in two.
        self._solid = (tops > 5 * self._noise_m) | ((tops > 0) & self._standing)
        self._standing = tops > 0
        level = (np.abs(smooth) < max(_LOWEST_M, 1.7 * self._noise_m)) & (share > 0.5)
        self._free |= level.take(self._pixels) & self._in_view
        self._free &= (share > 0.2).take(self._pixels)  # a dark thing gives no depth

    def things(self, radius_m: float, top_m: float | None = None) -> list[Thing]:
        """Those of about this radius. Give `top_m` if the height of the wanted one is known."""
        _, labels, boxes, _ = cv2.connectedComponentsWithStats(self._standing.view(np.uint8))
        widths = boxes[:, 2:4] * CELL_M
        sized = (widths.min(1) > radius_m) & (widths.max(1) < 3.5 * radius_m + 2 * CELL_M)
        points, rays = self._points[self._raised], self._camera.rays[self._raised]
        rows, columns, inside = self._grid.cells(points)
        owners = labels[rows, columns] * inside
        found = (
            self._thing(points[owners == label], rays[owners == label], top_m)
            for label in np.flatnonzero(sized[1:]) + 1
        )
        return [thing for thing in found if thing.area_m2 > radius_m**2 / 4]

    def vouch_for(self, center: complex, radius_m: float) -> None:
        """Trust that nothing hides in this disc. Whatever is seen there still counts."""
        self._free |= np.abs(self._places - center) < radius_m

    def allows(self, base: Thing, move: complex, room_m: float) -> bool:
        """Whether `base` can make a straight `move`, or turn on the spot if that is 0.

        It must stay on floor that was seen to be free, and `room_m` from all that stands there.
        """
        offsets = self._places - base.middle
        along = (offsets * np.conj(move)).real / (abs(move) ** 2 + 1e-12)
        gaps = np.abs(offsets - along.clip(0, 1) * move) - base.radius_m
        ahead = (along > 0) | (move == 0)
        beyond_m = np.abs(offsets) - base.radius_m
        unknown = ~self._free & (gaps < CELL_M / 2) & (beyond_m > CELL_M / 2)
        return not ((unknown | (self._solid & (gaps < room_m) & (beyond_m > CELL_M))) & ahead).any()

    def _thing(self, points: np.ndarray, rays: np.ndarray, top_m: float | None) -> Thing:
        heights, slab_m = points[:, 2], max(0.01, 2.5 * self._noise_m)
        if top_m is None:
            levels = np.percentile(heights, np.arange(50, 100, 2))
            counts = (np.abs(heights - levels[:, None]) < slab_m).sum(1)
            # The highest large surface, since a lower one is partly hidden by it.
            top_m = float(levels[counts > 0.4 * counts.max()][-1])
            for _ in range(3):
                top_m = float(np.median(heights[np.abs(heights - top_m) < slab_m]))
        # The slab about the top also takes in the side that faces the camera. The slab under it
        # holds as much of that side and nothing else, so it is counted against the first.
        below = (top_m - heights) / min(slab_m, top_m / 3)
        weights = np.select([below < -1.5, below < 1, below < 2], [0, 1, -1], 0)
        focal = self._camera.matrix[0, 0] * self._camera.matrix[1, 1]
        areas = weights * self._camera.depths(points) ** 2 / (focal * np.abs(rays[:, 2]).clip(0.05))
        places = points[:, :2] @ [1, 1j]
        middle = complex(areas @ places / max(areas.sum(), 1e-9))
        radius_m = float(np.percentile(np.abs(places - middle), 99))
        return Thing(middle, float(areas.sum()), top_m, radius_m)
