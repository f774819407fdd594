"""What a tracker or a camera says of where things were. Any of them may be the ball."""

from copy import replace
from dataclasses import dataclass
from typing import ClassVar, Self, cast

import numpy as np

from adapt.cameras.camera import Camera
from adapt.throwing.measuring.flight import DOWN


@dataclass(frozen=True, eq=False)
class Sightings:
    """Measurements by one sensor, in order of time. Several may share a time.

    Attributes:
        times: (N,) seconds.
        values: (N, D) in the sensor's unit.
    """

    times: np.ndarray
    values: np.ndarray

    PRECISION: ClassVar[float] = 0.0005
    """The noise that such a sensor has at its best, in its unit."""
    _BY_ROW: ClassVar[tuple[str, ...]] = ("times", "values")

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        parts = {name: getattr(self, name)[rows] for name in self._BY_ROW}
        return cast("Self", replace(self, **parts))

    @property
    def bias(self) -> float:
        """The standard deviation of an error that all values share."""
        return 0.0

    def predict(self, positions: np.ndarray) -> np.ndarray:
        """(..., D) the values of a ball at `positions` (..., 3)."""
        return positions

    def planes(self) -> tuple[np.ndarray, np.ndarray]:
        """Normals (N, K, 3) and offsets (N, K) of planes that meet where each thing was."""
        return np.broadcast_to(np.eye(3), (len(self), 3, 3)), self.values

    def look_like(self, ball: Self) -> np.ndarray:
        """(N,) which of these may be the thing that `ball` are of."""
        return np.ones(len(self), bool)

    def in_reach(self, positions: np.ndarray) -> bool:
        """Whether the sensor could see a ball at all `positions` (N, 3)."""
        return True


@dataclass(frozen=True, eq=False)
class Pixels(Sightings):
    """Round things that moved before a camera. `values` are pixels of a lens that bends nothing,
    counted from the principal point.

    Attributes:
        pixels: (N, 2) where they are in the image.
        frames: (N,) the number of each one's image, from 0.
        radii: (N,) in pixels, across the motion.
        colours: (N, 3) from 0 to 255.
        contrasts: (N,) how far those colours lie from what was behind.
        camera: Posed in the robot's frame.
        scene: One RGB image, to draw on.
        counted: The times may only count frames, and so hide a dropped one.
    """

    pixels: np.ndarray
    frames: np.ndarray
    radii: np.ndarray
    colours: np.ndarray
    contrasts: np.ndarray
    camera: Camera
    scene: np.ndarray
    counted: bool

    PRECISION = 0.2
    _BY_ROW = ("times", "values", "pixels", "frames", "radii", "colours", "contrasts")

    @property
    def focal(self) -> float:
        """Pixels per radian."""
        return float(self.camera.matrix[0, 0])

    def predict(self, positions: np.ndarray) -> np.ndarray:
        local = (positions - self.camera.position) @ self.camera.camera_to_robot[:3, :3]
        return self.focal * local[..., :2] / np.maximum(local[..., 2:], 0.01)

    def rays(self, values: np.ndarray) -> np.ndarray:
        """(N, 3) the unit vectors from the camera, in the robot's frame, of `values` (N, 2)."""
        rays = np.insert(values, 2, self.focal, axis=1) @ self.camera.camera_to_robot[:3, :3].T
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    def planes(self) -> tuple[np.ndarray, np.ndarray]:
        axes = self.camera.camera_to_robot[:3, :3].T
        normals = axes[:2] - self.values[..., None] / self.focal * axes[2]
        return normals, normals @ self.camera.position

    def look_like(self, ball: Self) -> np.ndarray:
        sizes = np.abs(np.log(self.radii / np.median(ball.radii)))
        contrasts = np.abs(np.log(self.contrasts / np.median(ball.contrasts)))
        colours = np.linalg.norm(self.colours - np.median(ball.colours, axis=0), axis=1)
        # Blur and a new background change its colour or its contrast, but seldom both by much.
        return (sizes < 1) & (colours / 160 + contrasts / 1.8 < 1)

    def in_reach(self, positions: np.ndarray) -> bool:
        depths = self.camera.depths(positions)
        return bool(depths.min() > 0.1 and depths.max() < 40)


@dataclass(frozen=True, eq=False)
class Ranges(Sightings):
    """Distances (N, 1) in metres from a depth camera to the ball's centre."""

    camera: Camera

    @property
    def bias(self) -> float:
        return float(np.hypot(0.002, 0.001 * np.median(self.values)))

    def predict(self, positions: np.ndarray) -> np.ndarray:
        return np.linalg.norm(positions - self.camera.position, axis=-1, keepdims=True)


def parabola(seen: list[Sightings], time_s: float) -> np.ndarray:
    """(6,) the position and velocity at `time_s` of the flight without air that suits `seen`.

    It is linear in both, even for one camera, where gravity gives the scale.
    """
    rows, targets = [], []
    for sightings in seen:
        normals, offsets = sightings.planes()
        since = (sightings.times - time_s)[:, None]
        rows.append(np.dstack([normals, normals * since[..., None]]).reshape(-1, 6))
        targets.append((offsets - normals @ DOWN * since**2 / 2).ravel())
    return np.linalg.lstsq(np.vstack(rows), np.concatenate(targets))[0]
