"""Things that stand in the test world, made of MuJoCo's primitive shapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from adapt.rsr.scene import Grid
from adapt.rsr.worlds import textures

AWAY_M = 50
"""How far below the plane a prop is kept while it is not in the lab."""
BLACK, LIKE_THE_PLANE = 'material="black"', 'material="plane"'
"""Two looks: one that sends no light back, and one that `build_model` makes the plane's."""


@dataclass(frozen=True)
class Part:
    """One geom. `size` is its three half extents, and `look` its appearance as MJCF attributes."""

    shape: str
    size: Sequence[float]
    pos: Sequence[float]
    look: str


@dataclass(frozen=True, eq=False)
class Prop:
    """Parts placed at (x, y) and turned by `yaw`, labelled `label`. Only a solid one collides.

    A `movable` one can be put down and taken away, and need not be `present` at the start.
    """

    label: str
    parts: Sequence[Part]
    xy: np.ndarray
    yaw: float = 0.0
    solid: bool = True
    movable: bool = False
    present: bool = True

    def mjcf(self, number: int) -> str:
        """A body named `LABEL/NUMBER`."""
        geoms = "".join(
            f'<geom type="{part.shape}" pos="{numbers(part.pos)}" {part.look} '
            f'size="{numbers(part.size[::2] if part.shape == "cylinder" else part.size)}" '
            f'contype="0" conaffinity="{int(self.solid)}"/>'
            for part in self.parts
        )
        pose = f'pos="{numbers(self.xy)} {0 if self.present else -AWAY_M}" euler="0 0 {self.yaw}"'
        pose += ' mocap="true"' * self.movable
        return f'<body name="{self.label}/{number}" {pose}>{geoms}</body>'

    def height_map(self, grid: Grid) -> np.ndarray:
        """Heights that enclose the prop: those of its parts' bounding boxes."""
        heights = np.zeros(grid.shape, np.float32)
        for part in sorted(self.parts, key=lambda part: part.pos[2] + part.size[2]):
            box = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * part.size[:2] + part.pos[:2]
            turned = box @ [1, 1j] * np.exp(1j * self.yaw)
            corners = (turned.view(float).reshape(4, 2) + self.xy - grid.origin) // grid.cell_m
            cv2.fillPoly(heights, [corners.astype(np.int32)], part.pos[2] + part.size[2])
        return heights


def numbers(values: Any) -> str:
    """A vector as the text of an MJCF attribute."""
    return " ".join(f"{value:.6g}" for value in values)


def plain(*rgb: float) -> str:
    """The MJCF attribute for a colour, each channel from 0 to 1."""
    return f'rgba="{numbers(rgb)} 1"'


def textured(rng: np.random.Generator, tint: float = 0.0) -> str:
    """A random texture, under a tint of up to this saturation."""
    colour = textures.random_colour(rng, tint, darkest=0.75)
    return f'material="m{rng.integers(textures.COUNT)}" {plain(*colour)}'


def standing(shape: str, half_x: float, half_y: float, height: float, look: str) -> Part:
    """A part that rests on the plane. Lengths are in metres."""
    return Part(shape, (half_x, half_y, height / 2), (0, 0, height / 2), look)


def random_obstacle(
    rng: np.random.Generator, xy: np.ndarray, length_m: Sequence[float], height_m: Sequence[float]
) -> Prop:
    """A box, a partition, a drum, a dome, a corner or a stack."""
    look = textured(rng, 0.8) if rng.random() < 0.6 else plain(*textures.random_colour(rng, 0.9))
    long, height = rng.uniform(length_m[0], length_m[1]) / 2, rng.uniform(height_m[0], height_m[1])
    thin = length_m[0] / 4
    wide = rng.uniform(length_m[0] / 2, max(length_m[0] / 2, 0.7 * long))
    wing = Part("box", (thin, 0.6 * long, height / 2), (long - thin, 0.6 * long, height / 2), look)
    parts = (
        [standing("box", long, wide, height, look)],
        [standing("box", long, thin, height, look)],
        [standing("cylinder", wide, wide, height, look)],
        [Part("ellipsoid", (long, wide, 0.7 * height), (0, 0, 0.3 * height), look)],
        [standing("box", long, thin, height, look), wing],
        [
            standing("box", long, wide, 0.6 * height, look),
            standing("cylinder", 0.7 * wide, 0.7 * wide, height, textured(rng, 0.8)),
        ],
    )[rng.integers(6)]
    return Prop("obstacle", parts, xy, rng.uniform(0, 2 * np.pi))


def random_clutter(
    rng: np.random.Generator, xy: np.ndarray, length_m: Sequence[float], height_m: float
) -> Prop:
    """Something harmless: a sheet or a mat, a round one, or a cable or a pen."""
    look = textured(rng, 0.5) if rng.random() < 0.5 else plain(*textures.random_colour(rng, 0.9))
    long, height = rng.uniform(length_m[0], length_m[1]) / 2, rng.uniform(0.1, 1) * height_m
    part = (
        standing("box", long, long * rng.uniform(0.5, 1), height, look),
        standing("cylinder", 0.7 * long, 0.7 * long, height, look),
        standing("box", long, length_m[0] / 8, height, look),
    )[rng.integers(3)]
    return Prop("background", [part], xy, rng.uniform(0, np.pi), solid=False)
