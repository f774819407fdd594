"""From the points of one frame to a scene's grid, its obstacles and its unseen space."""

from collections.abc import Sequence

import cv2
import numpy as np

from adapt.errors import SimadaptError
from adapt.rsr.camera import Camera, fill_small_holes
from adapt.rsr.perception.height_memory import HeightMemory
from adapt.rsr.scene import Grid

MAX_CELLS = 1_000_000
_CELLS_M = np.array([0.002, 0.005, 0.01, 0.02, 0.025, 0.05, 0.1, 0.2, 0.5, 1.0])
_CELLS_ACROSS, _PIXELS_A_CELL = 300, 1.5
_SURROUNDINGS = 0.25
_FEWEST_POINTS = 12


def choose_grid(
    support: np.ndarray,
    things: np.ndarray,
    pixel_m: float,
    ranges: Sequence[Sequence[float] | None],
    cell_m: float | None,
) -> Grid:
    """A grid over the ``support`` points and the ``things`` on or near them, each ``(N, 3)``.

    ``ranges`` may fix x and y. Cells are by default wide enough to hold a few pixels.
    """
    low, high = np.percentile(support[:, :2], [0.05, 99.95], axis=0)
    margin = _SURROUNDINGS * (high - low)
    for axis, values in enumerate(things[:, :2].T):
        near = values[(values > low[axis] - margin[axis]) & (values < high[axis] + margin[axis])]
        low[axis], high[axis] = near.min(initial=low[axis]), near.max(initial=high[axis])
    fitted = zip(low - pixel_m, high + pixel_m, strict=True)
    x, y = (given or own for given, own in zip(ranges, fitted, strict=True))
    finest_m = max(_PIXELS_A_CELL * pixel_m, max(np.ptp(x), np.ptp(y)) / _CELLS_ACROSS)
    cell_m = cell_m or float(_CELLS_M[np.searchsorted(_CELLS_M[:-1], finest_m)])
    grid = Grid.covering(x, y, cell_m)
    if grid.shape[0] * grid.shape[1] > MAX_CELLS:
        raise SimadaptError(
            f"the scene would have {grid.shape[1]} x {grid.shape[0]} cells, and the limit is "
            f"{MAX_CELLS:,}: raise cell_m, or narrow x and y"
        )
    return grid


def seen_bare(grid: Grid, camera: Camera, bare: np.ndarray, doubtful: np.ndarray) -> np.ndarray:
    """The cells that show a ``bare`` pixel of the support and no ``doubtful`` one; each (H, W)."""
    pixels = camera.project(np.dstack([grid.centers(), np.zeros(grid.shape)]))
    pixels = np.nan_to_num(pixels, nan=-1).clip(-1, 1e4).astype(np.float32)
    looked_at = cv2.remap(bare.view(np.uint8), pixels[..., 0], pixels[..., 1], cv2.INTER_NEAREST)
    cells = _closed(looked_at, 3) > 0  # a sensor drops single pixels everywhere
    rays = camera.rays[doubtful & (camera.rays[..., 2] < -1e-3)]
    rows, columns, inside = grid.cells(camera.position - rays * (camera.position[2] / rays[:, 2:]))
    cells[rows[inside], columns[inside]] = False
    return cells


def obstacle_heights(
    grid: Grid, points: np.ndarray, sure: np.ndarray, bare: np.ndarray, pixel_m: float
) -> np.ndarray:
    """The height map of ``(N, 3)`` points, without the gaps between them or the strays.

    A top face leaves gaps when seen at a grazing angle, and a rim hides what it surrounds.
    Wider gaps are closed only where the cells are not seen to be ``bare``. A stray is a patch
    with few points that are ``sure``.
    """
    raw = grid.height_map(points)
    heights = np.where(bare | (raw > 0), _closed(raw, 3), _closed(raw, 7))
    count, patches = cv2.connectedComponents((heights > 0).view(np.uint8))
    rows, columns, inside = grid.cells(points)
    support = np.bincount(patches[rows, columns][inside & sure].astype(np.intp), minlength=count)
    fewest = max(_FEWEST_POINTS, (grid.cell_m / pixel_m) ** 2)
    return heights * (support >= fewest)[patches.view(np.int32)]


def unseen_heights(
    grid: Grid, depth: np.ndarray, camera: Camera, blind_m: float, tallest_m: float
) -> np.ndarray:
    """How tall something could be in each cell and not be seen, from ``blind_m`` up."""
    memory = HeightMemory(grid, camera, blind_m, tallest_m)
    memory.update(fill_small_holes(depth), np.empty((0, 3)))
    return np.maximum(memory.unseen, np.float32(blind_m))


def _closed(raster: np.ndarray, size: int) -> np.ndarray:
    closed = cv2.morphologyEx(
        np.pad(raster, size), cv2.MORPH_CLOSE, np.ones((size, size), np.uint8)
    )
    return closed[size:-size, size:-size]
