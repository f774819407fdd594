"""An office with a base in it. It shares only the `Robot` protocol's three types with simadapt."""

import json
from copy import replace
from pathlib import Path

import numpy as np
from raycaster import CENTRE, FOCAL, HEIGHT, K1, K2, WIDTH, Eye, Thing
from scipy import ndimage

from adapt.rsr.camera import Camera, Frame
from adapt.rsr.robots import Reading

CLASSES = ("background", "robot", "obstacle", "target")
TROUBLES = (
    "none", "dark_obstacle", "unlabelled_obstacle", "low_box", "removed_obstacle", "narrow_door",
    "blocked_way", "hidden_robot", "moved_target", "look_alike", "removed_target",
    "bumped_camera", "late_frames", "late_commands", "wheel_slip", "miscalibration",
)  # fmt: skip
MAY_STOP = ("removed_target", "bumped_camera")
DOORS = {"narrow_door": 0.45, "removed_obstacle": 0.8, "blocked_way": 0.8}
MOUNT = {"position": (2.35, -0.55, 3.1), "pan": 93, "tilt": 54, "roll": 2}
RADIUS, TICK, PERIOD, FRAME_RATE, EPOCH = 0.175, 0.01, 0.2, 15, 1.8e9
PLASTER = (215, 212, 200)
WALLS = [
    Thing(2.2 + 3.65j, (2.4, 0.05), 2.4, PLASTER),
    Thing(-0.05 + 1.8j, (0.05, 1.9), 2.4, PLASTER),
    Thing(4.45 + 1.8j, (0.05, 1.9), 2.4, PLASTER),
    Thing(2.2 - 0.05j, (2.4, 0.05), 0.1, PLASTER),
]


def body(at):
    return [
        Thing(at, (RADIUS,), 0.16, (225, 228, 235), 1, bottom=0.015),
        Thing(at, (0.12,), 0.27, (40, 90, 190), 1, bottom=0.16),
    ]


def marker(at):
    return Thing(at, (0.12, 0.12), 0.004, (235, 60, 40), 3, 0.4, solid=False)


def furniture(rng):
    half = tuple(rng.uniform(0.12, 0.3, rng.integers(1, 3)))
    at = complex(rng.uniform(0.5, 3.9), rng.uniform(0.7, 3.1))
    colour = rng.uniform((40, 60, 40), (170, 170, 150))
    return Thing(at, half, rng.uniform(0.2, 0.55), colour, 2, rng.uniform(0, 3))


def hides(thing, point):
    """Whether it stands between the camera and the floor round `point`."""
    rim = point + 0.25 * np.append(0, 1j ** (np.arange(8) / 2))
    rays = np.stack([rim.real, rim.imag, 0 * rim.real]) - np.array(MOUNT["position"])[:, None]
    return (thing.cast(MOUNT["position"], rays)[0] < 1).any()


def passable(things, start, goal):
    """Whether a way with 10 cm to spare joins them, counting what things hide as blocked."""
    x, y = np.meshgrid(np.arange(0.7, 3.8, 0.05), np.arange(0.55, 3.3, 0.05))
    floor, eye = x + 1j * y, complex(*MOUNT["position"][:2])
    free = np.ones(floor.shape, bool)
    for thing in things:
        shaded = floor + (eye - floor) * thing.top / MOUNT["position"][2]
        free &= np.minimum(thing.gap(floor), thing.gap(shaded)) > RADIUS + 0.1
    regions = ndimage.label(free)[0].ravel()
    first, second = (regions[abs(floor - point).argmin()] for point in (start, goal))
    return first == second != 0


def arrangement(rng, trouble="none"):
    """Furniture, a start and a goal across the room, and a spot midway that troubles use."""
    while True:
        ends = [complex(rng.uniform(*x), rng.uniform(0.8, 3.0)) for x in ((0.8, 1.2), (3.3, 3.7))]
        things, spot = [furniture(rng) for _ in range(rng.integers(1, 4))], np.mean(ends)
        if trouble in DOORS:  # a low screen across the room, with its door facing the camera
            ends = [complex(rng.uniform(1, 3.5), rng.uniform(*y)) for y in ((0.7, 0.9), (2.8, 3.1))]
            spot = complex(rng.uniform(1.9, 2.7), 1.7)
            things = [thing for thing in things if thing.gap(spot) > 1]
        start, goal = rng.permutation(ends)
        clear = all(thing.gap(p) > 0.4 and not hides(thing, p) for thing in things for p in ends)
        extra = [Thing(spot, (0.3,), 0.35, PLASTER)] * (trouble in TROUBLES[1:4])
        if trouble in DOORS:
            sides = [side * (1.5 + DOORS[trouble] / 2) for side in (-1, 1)]
            screens = [Thing(spot + x, (1.5, 0.03), 0.3, (90, 120, 110), 2) for x in sides]
            pairs = zip(ends, (spot - 0.45j, spot + 0.65j), strict=True)
            if clear and all(passable(things + screens, *pair) for pair in pairs):
                return things + screens, start, goal, spot
        elif clear and things and passable(things + extra, start, goal):
            return things, start, goal, spot


class Base:
    """A `Robot` whose motors lag, whose frames come at their own rate, and whose clock is Unix's.

    When it is left, it writes what truly happened to the file `truth`.
    """

    def __init__(self, pose, trouble, seed, truth):
        self.rng = rng = np.random.default_rng([seed, TROUBLES.index(trouble)])
        self.trouble, self.truth, self.time = trouble, Path(truth), 0.0
        fixed, self.at, goal, self.spot = arrangement(rng, trouble)
        self.fixed, self.target, self.loose = WALLS + fixed, marker(goal), []
        self.eye, self.exposure = Eye(**MOUNT, fixed=self.fixed, rng=rng), rng.uniform(0.8, 1.1)
        self.heading, self.velocity, self.touched = rng.uniform(-3, 3), np.zeros(2), False
        self.odometry, self.odometry_scale = rng.uniform(-3, 3, 3), rng.uniform(0.98, 1.02, 2)
        self.latency = 0.4 if trouble == "late_frames" else 0.07
        self.delay = 0.03 + 2 * PERIOD * (trouble == "late_commands")
        self.commands, self.kept = [(-np.inf, np.zeros(2))], None
        self.views, self.story = [], self.events()
        if trouble == "miscalibration":
            off = MOUNT | {
                "position": np.add(MOUNT["position"], (0.012, 0.01, -0.012)),
                "tilt": 55.5,
            }
            self.eye = Eye(**off, fixed=self.fixed, rng=rng)
        matrix = np.array([[FOCAL, 0, CENTRE[0]], [0, FOCAL, CENTRE[1]], [0, 0, 1]])
        self.camera = Camera(matrix, WIDTH, HEIGHT, pose, np.array([K1, K2, 0, 0, 0]))
        self.run(0.6)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.run(1.5)
        error = self.target and float(abs(self.at - self.target.at))
        struck = next(self.story, True)
        self.truth.write_text(
            json.dumps({"error": error, "touched": self.touched, "struck": struck})
        )

    def read(self):
        self.run(PERIOD)
        if self.kept is not None:
            self.commands.append((self.time + self.delay, self.kept))
        taken, eye, things = [view for view in self.views if view[0] <= self.time - self.latency][
            -1
        ]
        rgb, depth, _ = eye.shoot(things, self.rng, self.exposure)
        return Reading(Frame(rgb, depth, EPOCH + taken), self.odometry.copy(), EPOCH + self.time)

    def send(self, command):
        self.kept = np.clip(command, (-0.6, -2.5), (0.6, 2.5))

    def stop(self):
        self.kept = None
        self.commands.append((self.time + self.delay, np.zeros(2)))

    def run(self, duration):
        for _ in range(round(duration / TICK)):
            next(self.story, None)
            wanted = [command for due, command in self.commands[-9:] if due <= self.time] or [0]
            change = (wanted[-1] - self.velocity) / 0.08
            self.velocity += TICK * np.clip(change, (-1.5, -9), (1.5, 9))
            distance, turn = TICK * self.velocity * self.odometry_scale
            self.odometry += (
                distance * np.cos(self.odometry[2]),
                distance * np.sin(self.odometry[2]),
                turn,
            )
            self.odometry[2] = (self.odometry[2] + np.pi) % (2 * np.pi) - np.pi
            distance, turn = TICK * self.velocity
            if self.trouble == "wheel_slip":
                grip, pull = 0.7 + 0.1 * np.sin(1.3 * self.time), 0.35 * np.sin(0.7 * self.time + 1)
                distance, turn = grip * distance, grip * turn + pull * distance
            self.at += distance * np.exp(1j * self.heading)
            self.heading += turn
            self.time += TICK
            solids = (thing for thing in self.fixed + self.loose if thing.solid)
            self.touched |= any(thing.gap(self.at) < RADIUS for thing in solids)
            if self.time * FRAME_RATE % 1 < TICK * FRAME_RATE:
                things = [*body(self.at), *self.loose, *filter(None, [self.target])]
                self.views = [*self.views[-12:], (self.time, self.eye, things)]

    def events(self):
        """The trouble, as a story that goes on by one tick at each `yield`."""
        trouble, rng, spot, goal = self.trouble, self.rng, self.spot, self.target.at
        box = Thing(spot, (0.2, 0.18), 0.3, (150, 115, 70), 2, rng.uniform(0, 3))

        def pause(seconds):
            return (None for _ in range(round(seconds / TICK)))

        def until_within(distance, point):
            while abs(self.at - point) > distance and abs(self.at - goal) > 0.5:
                yield

        if trouble == "low_box":
            self.loose = [replace(box, top=0.04)]
        elif trouble == "removed_obstacle":
            self.loose = [replace(box, half=(0.3, 0.15), yaw=0)]
            yield from pause(5)
            self.loose = []
        elif trouble in ("dark_obstacle", "unlabelled_obstacle", "blocked_way"):
            yield from pause(1.2)
            yield from until_within(0.95, spot)
            self.loose = [
                {
                    "dark_obstacle": replace(box, colour=(12, 12, 14), absorbs=True),
                    "unlabelled_obstacle": replace(box, top=0.14, colour=(150, 128, 100)),
                    "blocked_way": Thing(spot, (0.2,), 1.7, (60, 60, 110)),
                }[trouble]
            ]
            if trouble == "blocked_way":
                yield from pause(4)
                self.loose = []
        elif trouble == "hidden_robot":
            yield from until_within(1.6, goal)
            for _ in pause(2.5):
                at = self.at + (complex(*MOUNT["position"][:2]) - self.at) * 0.4
                self.loose = [Thing(at, (0.26,), 1.7, (60, 60, 110), bottom=0.8, solid=False)]
                yield
            self.loose = []
        elif trouble == "look_alike":
            yield from pause(1.6)
            self.loose = [marker(self.free_place(self.at))]
        elif trouble in ("moved_target", "removed_target"):
            yield from until_within(rng.uniform(0.6, 1.3), goal)
            self.target = marker(self.free_place(goal)) if trouble == "moved_target" else None
        elif trouble == "bumped_camera":
            yield from until_within(1.5, goal)
            self.eye = Eye(**MOUNT | {"pan": 97, "tilt": 52}, fixed=self.fixed, rng=rng)

    def free_place(self, near):
        while True:
            at = complex(self.rng.uniform(0.9, 3.6), self.rng.uniform(0.8, 3.0))
            things = self.fixed[len(WALLS) :]
            if (
                abs(at - near) < 1.8
                and min(abs(at - self.at), abs(at - self.target.at)) > 0.6
                and all(thing.gap(at) > 0.35 and not hides(thing, at) for thing in things)
                and passable(things, self.target.at, at)
            ):
                return at
