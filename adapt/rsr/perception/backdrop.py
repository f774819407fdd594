"""What each pixel of a fixed camera shows when the robot is not in the way."""

from collections.abc import Callable

import cv2
import numpy as np

from adapt.rsr.camera import Camera, fill_small_holes

_TALL_SIGMAS, _LOW_SIGMAS, _JUMP_SIGMAS = 5.0, 4.0, 4.5
_FRAMES_AVERAGED = 4
_LEAST_NOISE = 2e-4
_ON_PLANE = 0.012
"""Heights under this, per metre of depth, are used to measure the sensor's noise and warp."""
_SAMPLES = np.s_[2::5, 2::5]
_SQUARE = np.ones((3, 3), np.uint8)


class Backdrop:
    """The depth image of the surroundings, from geometry alone.

    A pixel is averaged over frames while it stays the same, and starts anew when it jumps. One
    that shows the robot keeps what it showed before. Every other pixel is as the newest frames
    have it, so things may be put down and taken away.

    Tall things are found pixel by pixel. Low ones are found in the means over small squares, down
    to `lowest_m` or to what the noise of those means allows, which is measured on the plane.

    Args:
        camera: levelled on the plane.
        depth: the first frame's, (H, W) in metres with NaN for none.
        lowest_m: things lower than this count as the plane.

    Attributes:
        body: the pixels of the last frame that show the robot.
        own: those, and the pixels that border on them.
        standing: the pixels that show something on the plane.
        dark: those that have stopped returning depth, or return one from below the plane.
        bare: those that show the plane.
        entered: those into which something tall has moved since the frame before.
        sunken_share: how much of the plane has sunk, as it does when the camera is tilted.
    """

    def __init__(self, camera: Camera, depth: np.ndarray, lowest_m: float) -> None:
        self._camera, self._lowest_m = camera, np.float32(lowest_m)
        self._slope = camera.rays[..., 2] - _warp(camera, depth)
        self._camera_z = np.float32(camera.position[2])
        self._plane_depth = self._camera_z / np.maximum(-self._slope, 1e-3)
        self._noise = _spread((self._heights(depth) / depth)[_SAMPLES])
        self._depth, self._frames = np.full_like(depth, np.nan), np.zeros_like(depth)
        self._missed = np.full(depth.shape, 9, np.uint8)
        self._mine = self._ever_bare = np.zeros(depth.shape, bool)
        self._first_limits: np.ndarray | None = None
        self.body = self.own = self.standing = self.dark = self.bare = self.entered = self._mine
        self.sunken_share = 0.0
        size = 2 * max(1, round(camera.width / 160)) + 1
        self._rim = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size))

    @property
    def depth(self) -> np.ndarray:
        """How far each line of sight is known to be clear, in metres; 0 where it is not at all."""
        return fill_small_holes(self._depth) * ~self.dark

    @property
    def unrevealed(self) -> bool:
        """Whether the robot has hidden some pixels since the first frame."""
        return bool(self._mine.any())

    def points(self, pixels: np.ndarray) -> np.ndarray:
        """The (N, 3) points that an (H, W) region shows."""
        index = np.flatnonzero(pixels)
        rays = self._camera.rays.reshape(-1, 3).take(index, axis=0)
        rays[:, 2] = self._slope.take(index)
        return rays * self._depth.take(index)[:, None] + self._camera.position.astype(np.float32)

    def raised(self, depth: np.ndarray) -> np.ndarray:
        """The pixels of one frame that are surely above the plane."""
        heights = self._heights(depth)
        return (heights > self._lowest_m) & (heights > 3 * self._noise * depth)

    def shows_same(self, depth: np.ndarray) -> np.ndarray:
        """The pixels of one frame that show a standing thing as it was before."""
        return self.standing & (np.abs(depth - self._depth) < _JUMP_SIGMAS * self._noise * depth)

    def find_robot(
        self, depth: np.ndarray, covers: Callable[[np.ndarray], np.ndarray], labelled: np.ndarray
    ) -> None:
        """Mark a frame's `own` pixels.

        Args:
            covers: says which of (N, 3) points lie on the robot.
            labelled: pixels that are thought to show it. Only those without depth are believed.
        """
        index = np.flatnonzero(self.raised(depth))
        points = self._camera.rays.reshape(-1, 3).take(index, axis=0) * depth.take(index)[:, None]
        own = np.zeros(depth.shape, np.uint8)
        own.put(index[covers(points + self._camera.position.astype(np.float32))], 1)
        self.body = own.astype(bool)
        # Its black parts return no depth, and nor does the strip that it hides from a projector.
        near = cv2.dilate(own, _SQUARE, iterations=2 * len(self._rim)).view(bool)
        own |= ((labelled & near) | cv2.dilate(own, self._rim).view(bool)) & np.isnan(depth)
        before, self.own = self.own, cv2.dilate(own, self._rim).view(bool)
        if np.count_nonzero(self.own) > 1.3 * np.count_nonzero(before):
            self.dark = self.dark & ~self.own  # it comes out from behind something dark

    def update(self, depth: np.ndarray) -> None:
        """Take in the frame in which `find_robot` has looked."""
        own, old = self.own, self._depth
        heights, sigma = self._heights(depth), self._noise * depth
        # The sensor's stray readings stand alone. A pole that is one pixel wide does not.
        odd = np.abs(heights) > np.maximum(_TALL_SIGMAS * sigma, self._lowest_m)
        valid = np.isfinite(depth) & ~(odd & (_neighbours(odd) < 3))
        change = (depth - old) * np.maximum(np.abs(self._slope), 0.5)
        jumped = ~(np.abs(change) < _JUMP_SIGMAS * sigma) | self._mine
        taken = valid & ~own
        self.entered = _solid(taken & odd & (change < -2 * _JUMP_SIGMAS * sigma - self._lowest_m))

        frames = np.minimum(self._frames * ~jumped + 1, _FRAMES_AVERAGED)
        _copy(frames, taken, self._frames)
        # The robot is seen through what stood before it, which must then have gone.
        outdated = own & valid & ~self.dark & (self._mine | ~(change < _JUMP_SIGMAS * sigma))
        mean = old + (depth - old) / frames
        _copy(mean, taken, self._depth)
        _copy(depth, (taken & jumped) | outdated, self._depth)
        _copy(self._plane_depth, outdated & self._ever_bare, self._depth)
        self._mine = (self._mine & ~taken) | (outdated & ~self._ever_bare)
        self._missed = np.minimum(self._missed + ~own, 9) * ~valid
        self._classify(heights, taken)

    def _classify(self, newest: np.ndarray, taken: np.ndarray) -> None:
        depth, missed, lowest_m = self._depth, self._missed, self._lowest_m
        holes = cv2.dilate(_solid((missed >= 2) & ~self.own).view(np.uint8), _SQUARE).view(bool)
        depth[holes | (missed >= 4)] = np.nan
        heights = self._heights(depth)
        limit = np.maximum(_TALL_SIGMAS * self._noise * depth, lowest_m)
        tall = heights > limit
        apart = cv2.dilate((tall | self._mine).view(np.uint8), _SQUARE) == 0
        level = apart & (heights > -limit)

        low = np.zeros(depth.shape, bool)
        for values, among, size in (
            (newest, level & taken, 5),
            (heights, level, 3),
            (heights, level, 5),
        ):
            means = _local_means(values, among, size)
            noise = _spread((means[_SAMPLES] / depth[_SAMPLES])[among[_SAMPLES]])
            # Half of `lowest_m` is kept for mats and cables, which noise must not lift over it.
            limit_m = np.maximum(_LOW_SIGMAS * noise * depth + lowest_m / 2, lowest_m)
            low |= among & (means > limit_m)
        low &= _neighbours(low) >= 3
        # A mean falls short of the edge of what it finds.
        low |= (_neighbours(low) > 0) & (heights > lowest_m / 2) & level
        sunken = (heights < -limit) | (level & (means < -2 * limit_m))

        # Edges lose their depth, and that says nothing of the plane beside them.
        thin = (missed >= 4) & apart & ~self.own & (self._frames.max() >= _FRAMES_AVERAGED)
        doubtful = (thin | sunken) & (_neighbours(thin | sunken) >= 3)
        self.dark = holes | doubtful | (self.dark & self.own)
        self.standing = (tall | low) & ~self._mine
        unknown = np.isnan(depth) & ~apart
        self.bare = ~(self.standing | self.dark | self._mine | unknown)
        self._ever_bare = self._ever_bare | (self.bare & taken)
        if self._first_limits is None:  # later ones would grow with the tilt that they look for
            self._first_limits = np.where(self.bare & taken, limit_m, np.nan)[_SAMPLES]
        first = np.isfinite(self._first_limits)
        sunk = first & (sunken[_SAMPLES] | (means[_SAMPLES] < -self._first_limits))
        self.sunken_share = float(sunk.sum() / max(first.sum(), 1))

    def _heights(self, depth: np.ndarray) -> np.ndarray:
        return self._slope * depth + self._camera_z


def _warp(camera: Camera, depth: np.ndarray) -> np.ndarray:
    """The slow bend that a sensor gives a plane, as height over depth: a robust quadratic fit."""
    v, u = np.indices(depth.shape, np.float32) / np.float32(depth.shape[1]) - np.float32(0.5)
    terms = np.dstack([np.ones_like(u), u, v, u * u, u * v, v * v])
    relative = (camera.heights(depth) / depth)[_SAMPLES]
    near = np.abs(relative) < _ON_PLANE
    rows, values, weights = terms[_SAMPLES][near], relative[near], np.zeros(6)
    for _ in range(4):
        misfit = values - rows @ weights
        kept = np.abs(misfit) < 2.5 * _spread(misfit)
        # The ridge keeps the bend slight where little of the plane is in view.
        weights = np.linalg.solve(
            rows[kept].T @ rows[kept] + np.eye(6) / 10, values[kept] @ rows[kept]
        )
    return np.clip(terms @ weights.astype(np.float32), -_ON_PLANE, _ON_PLANE)


def _spread(relative: np.ndarray) -> np.float32:
    """The standard deviation of the plane's heights over depth, from their median size."""
    sizes = np.abs(relative[np.abs(relative) < 3 * _ON_PLANE])
    median = np.partition(sizes, len(sizes) // 2)[len(sizes) // 2] if len(sizes) else 0
    return np.float32(max(1.4826 * median, _LEAST_NOISE))


def _local_means(values: np.ndarray, among: np.ndarray, size: int) -> np.ndarray:
    """Means of the pixels `among`. Where those are few, the rest count as the plane."""
    totals = cv2.boxFilter(
        cv2.copyTo(values, among.view(np.uint8)), -1, (size, size), normalize=False
    )
    return totals / np.maximum(_neighbours(among, size), np.float32(0.7 * size**2))


def _neighbours(region: np.ndarray, size: int = 3) -> np.ndarray:
    """How many pixels of the region lie in the square about each pixel."""
    return cv2.boxFilter(region.view(np.uint8), -1, (size, size), normalize=False)


def _solid(region: np.ndarray) -> np.ndarray:
    return cv2.erode(region.view(np.uint8), _SQUARE).view(bool)


def _copy(source: np.ndarray, where: np.ndarray, into: np.ndarray) -> None:
    """As `np.copyto`, which is ten times slower on a speckled mask."""
    cv2.copyTo(source, where.view(np.uint8), into)
