"""Throws with known landings, and a ray tracer that films them."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.integrate import solve_ivp

from adapt.cameras.camera import Camera, Frame


def looking(eye, at, width=640, height=480, distortion=(-0.12, 0.05, 0.001, -0.001, 0)):
    ahead = np.subtract(at, eye) / np.linalg.norm(np.subtract(at, eye))
    right = np.cross(ahead, [0, 0, 1]) / np.hypot(*ahead[:2])
    pose = np.eye(4)
    pose[:3] = np.column_stack([right, np.cross(ahead, right), ahead, eye])
    matrix = np.array(
        [[0.72 * width, 0, width / 2 + 3], [0, 0.72 * width, height / 2 - 2], [0, 0, 1]]
    )
    return Camera(matrix, width, height, pose, None if distortion is None else np.array(distortion))


class Throw:
    """A ball is held, swung, released at `RELEASE_S`, and bounces on the floor z = 0."""

    RELEASE_S, SWING_S = 0.5, 0.25

    def __init__(self, seed, drag=None):
        rng = np.random.default_rng(seed)
        self.radius = rng.uniform(0.02, 0.034)
        self.position = rng.uniform([0.2, -0.1, 0.6], [0.4, 0.1, 0.8])
        self.velocity = rng.uniform([1.8, -0.3, 1.3], [2.4, 0.3, 2.2])
        drag = rng.uniform(0.005, 0.06) if drag is None else drag
        spin = rng.normal(0, 0.4 * drag, 3)

        def rates(_, state):
            v = state[3:]
            return [*v, *([0, 0, -9.81] - drag * np.linalg.norm(v) * v + np.cross(spin, v))]

        def touches(_, state):
            return state[2] - self.radius

        touches.terminal, touches.direction = True, -1
        state, time, self.arcs = np.r_[self.position, self.velocity], self.RELEASE_S, []
        for _ in range(8):
            arc = solve_ivp(
                rates, (time, 9), state, events=touches, dense_output=True, max_step=0.02
            )
            self.arcs.append(arc)
            state, time = arc.y[:, -1] * [1, 1, 1, 0.7, 0.7, -0.6], arc.t[-1]
        self.landing, self.landing_s = self.arcs[0].y[:3, -1], self.arcs[0].t[-1]

    def at(self, time):
        if time < self.RELEASE_S:
            phase = np.pi / 2 * min((self.RELEASE_S - time) / self.SWING_S, 1)
            return (
                self.position
                - self.velocity * self.SWING_S * (phase + np.sin(2 * phase) / 2) / np.pi
            )
        arc = next((arc for arc in self.arcs if time <= arc.t[-1]), self.arcs[-1])
        return arc.sol(min(time, arc.t[-1]))[:3]

    def track(self, rate=120, noise=0.001, end=2.0, seed=0):
        times = np.arange(0, end, 1 / rate)
        points = np.array([self.at(time) for time in times])
        return times, points + np.random.default_rng(seed).normal(0, noise, points.shape)


@dataclass
class Studio:
    """A patterned floor and wall, a shaded ball and its shadow, an arm, and a swinging weight."""

    camera: Camera
    throw: Throw
    seed: int = 0
    exposure_s: float = 0.008
    noise: float = 4.0

    def __post_init__(self):
        self.rng = rng = np.random.default_rng(self.seed)
        camera = self.camera
        self.rays = camera.rays.astype(float)
        self.behind = np.where(
            self.rays[..., 2] < 0, -camera.position[2] / np.minimum(self.rays[..., 2], -1e-9), 5
        ).clip(0, 5)
        size = camera.width, camera.height
        patches = cv2.resize(
            rng.uniform(70, 150, (9, 12, 1)) + rng.normal(0, 10, (9, 12, 3)),
            size,
            interpolation=cv2.INTER_NEAREST,
        )
        self.backdrop = (
            cv2.blur(patches, (3, 3)) + cv2.resize(rng.normal(0, 6, (90, 120, 3)), size)
        ).astype(np.float32)
        self.colour = rng.permutation(
            [[250, 130, 20], [215, 240, 60], [250, 250, 245], [220, 40, 40], [30, 70, 220]]
        )[0]
        self.grain = rng.standard_normal((camera.height + 64, camera.width + 64, 3), np.float32)

    def frames(self, start=0.0, end=None, rate=60, depth=True):
        end = self.throw.landing_s + 0.3 if end is None else end
        return [
            Frame(self.rgb(t), self.depth(t) if depth else None, t)
            for t in np.arange(start, end, 1 / rate)
        ]

    def rgb(self, time):
        image, instants = self.backdrop.copy(), time + self.exposure_s * np.linspace(-0.4, 0.4, 5)
        self._draw(image, [self.throw.at(t) * [1, 1, 0] for t in instants], None, self.throw.radius)
        ends = self.camera.project([[0, 0, 0.2], self._hand(time)])
        if np.isfinite(ends).all():
            thick = self.camera.width // 45
            cv2.line(image, *map(tuple, ends.round().astype(int).tolist()), (190, 195, 205), thick)
        self._draw(image, [self._weight(t) for t in instants], np.array([40, 200, 160]), 0.03)
        self._draw(image, [self.throw.at(t) for t in instants], self.colour, self.throw.radius)
        row, column = self.rng.integers(64, size=2)
        image += self.noise * self.grain[row:, column:][: image.shape[0], : image.shape[1]]
        return image.clip(0, 255).astype(np.uint8)

    def depth(self, time):
        """With noise that grows as the square of the distance, holes, and steps of a millimetre."""
        depth = self.behind.copy()
        for centre, radius in (
            (self._weight(time), 0.03),
            (self.throw.at(time), self.throw.radius),
        ):
            if window := self._window([centre], radius):
                depth[window] = np.fmin(depth[window], self._hits(window, centre, radius)[0])
        row, column = self.rng.integers(64, size=2)
        grain = self.grain[row:, column:][: depth.shape[0], : depth.shape[1]]
        depth += 0.002 * depth**2 * grain[..., 0]
        return np.where(grain[..., 1] > 1.5, 0, depth.round(3)).astype(np.float32)

    def _hand(self, time):
        held = self.throw.at(min(time, self.throw.RELEASE_S))
        after = max(time - self.throw.RELEASE_S, 0)
        return held + self.throw.velocity * 0.04 * (1 - np.exp(-after / 0.04)) - [0.04, 0, 0.04]

    def _weight(self, time):
        angle = 0.6 * np.sin(4 * time + self.seed)
        return np.array([1.1 + 0.6 * np.sin(angle), 0.7, 1.1 - 0.6 * np.cos(angle)])

    def _window(self, centres, radius):
        pixels = self.camera.project(centres)
        if not np.isfinite(pixels).all():
            return None
        reach = 3 + 1.5 * radius * self.camera.matrix[0, 0] / self.camera.depths(centres[0])
        corners = np.clip(
            [pixels.min(0) - reach, pixels.max(0) + reach],
            0,
            [self.camera.width, self.camera.height],
        )
        (left, top), (right, bottom) = corners.astype(int)
        return np.s_[top:bottom, left:right] if left < right and top < bottom else None

    def _hits(self, window, centre, radius):
        """Each pixel's depth on a sphere, the share of the pixel that is covered, and its light."""
        rays, offset = self.rays[window], centre - self.camera.position
        squares = np.vecdot(rays, rays)
        nearest = rays @ offset / squares
        aside = np.linalg.norm(nearest[..., None] * rays - offset, axis=2)
        depth = nearest - np.sqrt((radius**2 - aside**2).clip(0) / squares)
        cover = (0.5 + (radius - aside) * self.camera.matrix[0, 0] / nearest / 1.5).clip(0, 1)
        light = (depth[..., None] * rays - offset) / radius @ [0.3, -0.5, 0.81]
        return np.where(aside < radius, depth, np.nan), cover, 0.6 + 0.4 * light.clip(0, 1)

    def _draw(self, image, centres, colour, radius):
        """A blurred sphere, or with no colour a shadow on the floor."""
        if not (window := self._window(centres, 1.5 * radius)):
            return
        under, total = image[window], 0
        for centre in centres:
            if colour is None:
                floor = self.camera.position + self.rays[window] * self.behind[window][..., None]
                shade = (1.3 - np.linalg.norm(floor - centre, axis=2) / radius).clip(0, 0.35)
                total += under * (1 - shade[..., None])
            else:
                _, cover, light = self._hits(window, centre, radius)
                total += under + cover[..., None] * (light[..., None] * colour - under)
        image[window] = total / len(centres)


def write_video(path, images, rate=60):
    height, width = images[0].shape[:2]
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), rate, (width, height))
    for image in images:
        video.write(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
    video.release()


def photograph(camera, page, square_m, board_to_robot, rng, noise=4.0):
    """A picture of `page`, a drawing of 7 x 5 squares of 400 pixels in its middle."""
    fine = camera.resized(2 * camera.width, 2 * camera.height)
    fine = fine.placed(np.linalg.inv(board_to_robot) @ camera.camera_to_robot)
    on_board = fine.position[:2] - fine.rays[..., :2] * (fine.position[2] / fine.rays[..., 2:])
    origin = (np.array(page.shape[::-1]) - [2800, 2000]) // 2 + [-0.5, 1999.5]
    places = (origin + on_board * [1, -1] * 400 / square_m).astype(np.float32)
    image = cv2.remap(cv2.blur(page, (5, 5)), places, None, cv2.INTER_LINEAR, borderValue=120)
    image = cv2.resize(image, (camera.width, camera.height), interpolation=cv2.INTER_AREA)
    image = 30 + 0.75 * cv2.GaussianBlur(image.astype(np.float32), (0, 0), 0.7)
    return (image + rng.normal(0, noise, image.shape)).clip(0, 255).astype(np.uint8)
