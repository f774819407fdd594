"""A stereo camera with a barrel lens, high in a corner, that casts its own rays."""

from dataclasses import dataclass

import numpy as np

WIDTH, HEIGHT, FOCAL, CENTRE = 320, 240, 232.0, (163.2, 116.9)
K1, K2 = -0.11, 0.025
BASELINE_M, DISPARITY_NOISE_PX, DISPARITY_STEPS = 0.24, 0.06, 16
LAMP = np.array([0.3, -0.5, 0.81])

CALIBRATION = f"""image_width: {WIDTH}
image_height: {HEIGHT}
camera_matrix:
  rows: 3
  cols: 3
  data: [{FOCAL}, 0, {CENTRE[0]}, 0, {FOCAL}, {CENTRE[1]}, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients: {{rows: 1, cols: 5, data: [{K1}, {K2}, 0, 0, 0]}}
"""


@dataclass(eq=False)
class Thing:
    """An upright box, or a cylinder if `half` is one number. `at` is x + iy."""

    at: complex
    half: tuple
    top: float
    colour: tuple
    label: int = 0
    yaw: float = 0.0
    bottom: float = 0.0
    solid: bool = True
    absorbs: bool = False

    def gap(self, point):
        """The distance on the floor from x + iy points to its outline; 0 or less inside."""
        local = (point - self.at) * np.exp(-1j * self.yaw)
        if len(self.half) == 1:
            return abs(local) - self.half[0]
        x, y = abs(local.real) - self.half[0], abs(local.imag) - self.half[1]
        return np.hypot(np.maximum(x, 0), np.maximum(y, 0))

    def cast(self, eye, rays):
        """The depth at which each of (3, N) rays enters it, or infinity; and whether by the top."""
        turn = np.exp(-1j * self.yaw)
        origin, flat = (complex(*eye[:2]) - self.at) * turn, (rays[0] + 1j * rays[1]) * turn
        spans = [between(eye[2], rays[2], self.bottom, self.top)]
        if len(self.half) == 1:
            a, b = abs(flat) ** 2, (flat * np.conj(origin)).real
            root = np.sqrt(np.maximum(b * b - a * (abs(origin) ** 2 - self.half[0] ** 2), 0))
            spans.append(((-b - root) / a, (-b + root) / a))
        else:
            spans.append(between(origin.real, flat.real, -self.half[0], self.half[0]))
            spans.append(between(origin.imag, flat.imag, -self.half[1], self.half[1]))
        enter, leave = np.max([s[0] for s in spans], 0), np.min([s[1] for s in spans], 0)
        return np.where((enter > 0) & (enter < leave), enter, np.inf), enter == spans[0][0]


def between(start, slope, low, high):
    first, second = (low - start) / (slope + 1e-12), (high - start) / (slope + 1e-12)
    return np.minimum(first, second), np.maximum(first, second)


def lens_rays():
    """(3, pixels) in the camera's frame, by inverting the radial polynomial."""
    v, u = np.indices((HEIGHT, WIDTH)).reshape(2, -1)
    seen = ideal = (u - CENTRE[0] + 1j * (v - CENTRE[1])) / FOCAL
    for _ in range(20):
        ideal = seen / (1 + K1 * abs(ideal) ** 2 + K2 * abs(ideal) ** 4)
    return np.stack([ideal.real, ideal.imag, np.ones(len(u))])


LENS = lens_rays()


class Eye:
    """Looks at the floor and `fixed` things, which are cast once. Angles are in degrees."""

    def __init__(self, position, pan, tilt, roll, fixed, rng):
        pan, tilt, roll = np.radians([pan, tilt, roll])
        ahead = np.array([np.cos(pan) * np.cos(tilt), np.sin(pan) * np.cos(tilt), -np.sin(tilt)])
        level = np.array([np.sin(pan), -np.cos(pan), 0])
        right = level * np.cos(roll) + np.cross(ahead, level) * np.sin(roll)
        self.position = np.array(position, float)
        self.axes = np.column_stack([right, np.cross(ahead, right), ahead])
        self.rays = self.axes @ LENS
        self.directions = (self.rays / np.linalg.norm(self.rays, axis=0)).astype(np.float32)
        depth = -self.position[2] / self.rays[2]
        x, y, _ = self.position[:, None] + depth * self.rays
        grain = 0.85 + 0.1 * np.sin(np.floor(y / 0.14) * 12.9) + 0.04 * np.sin(23 * x + 40 * y)
        boards = np.outer(grain, (176, 150, 118)).astype(np.float32)
        self.layers = depth.astype(np.float32), boards, np.zeros(len(x), np.uint8), x > np.inf
        self.layers = self.painted(fixed)
        self.noise = rng.standard_normal(8 * len(x), np.float32)

    def painted(self, things):
        depth, colour, label, absorbed = (layer.copy() for layer in self.layers)
        for thing in things:
            middle = np.array([thing.at.real, thing.at.imag, (thing.top + thing.bottom) / 2])
            reach = np.linalg.norm([*thing.half, (thing.top - thing.bottom) / 2])
            away = (middle - self.position).astype(np.float32)
            near = np.flatnonzero(away @ self.directions > np.sqrt(max(0, away @ away - reach**2)))
            hit, on_top = thing.cast(self.position, self.rays[:, near])
            front = hit < depth[near]
            pixels = near[front]
            shade = np.where(on_top[front], 1, 0.62 - 0.25 * LAMP @ self.directions[:, pixels])
            depth[pixels], colour[pixels] = hit[front], np.outer(shade, thing.colour)
            label[pixels], absorbed[pixels] = thing.label, thing.absorbs
        return depth, colour, label, absorbed

    def shoot(self, things, rng, exposure=1.0):
        """Colour, depth in metres with 0 for none, and the true labels."""
        depth, colour, label, absorbed = self.painted(things)
        count = len(depth)
        noise = self.noise[rng.integers(3 * count) :]
        disparity = FOCAL * BASELINE_M / depth
        # The second lens cannot see what lies just left of a nearer thing.
        shadowed = np.roll(disparity, -1) - disparity > 1
        disparity = disparity + DISPARITY_NOISE_PX * noise[:count]
        measured = FOCAL * BASELINE_M * DISPARITY_STEPS / np.rint(disparity * DISPARITY_STEPS)
        measured[absorbed | shadowed | (noise[count : 2 * count] > 2.2)] = 0
        rgb = colour * np.float32(exposure) + 4 * noise[2 * count : 5 * count].reshape(-1, 3)
        return (
            rgb.clip(0, 255).astype(np.uint8).reshape(HEIGHT, WIDTH, 3),
            measured.reshape(HEIGHT, WIDTH),
            label.reshape(HEIGHT, WIDTH),
        )
