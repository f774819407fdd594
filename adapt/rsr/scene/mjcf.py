"""A scene as a MuJoCo model, in the paper's colours: red agent, green target, blue obstacles."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any
from xml.etree import ElementTree

import numpy as np

from adapt.rsr.scene.grid import Grid
from adapt.rsr.scene.scene import Scene


def scene_to_mjcf(scene: Scene) -> str:
    """MJCF text. Obstacles and unseen space are boxes, with heights rounded up to half a cell.

    The agent is the body `agent`, on the slide joints `x`, `y` and `z`, whose values are its
    centre. The target is the site `target`. Class names are the text fields `class_ID`.
    """
    root = ElementTree.Element("mujoco", model="scene")
    _add(root, "option", gravity=(0, 0, 0))
    custom = _add(root, "custom")
    for index, name in enumerate(scene.classes):
        # XML has no way to write control characters, and MuJoCo refuses empty text.
        _add(custom, "text", name=f"class_{index}", data=re.sub(r"[\x00-\x1f]", " ", name) or "?")

    world = _add(root, "worldbody")
    low, high = scene.grid.bounds
    middle, half = (low + high) / 2, (high - low) / 2
    _add(world, "light", pos=(*middle, 3 * half.max()), dir=(0, 0, -1), directional="true")
    _add(world, "geom", name="support", type="plane", pos=(*middle, 0), size=(*half, 1),
         rgba=(0, 0, 0, 1))  # fmt: skip
    layers = [("obstacle", scene.heights, (0.0, 0.0, 1.0, 1.0))]
    if scene.unseen is not None:
        hidden = np.where(scene.unseen > scene.heights, scene.unseen, 0)
        layers.append(("unseen", hidden, (0.5, 0.5, 0.5, 0.4)))
    for kind, heights, rgba in layers:
        for index, (pos, size) in enumerate(_boxes(scene.grid, heights)):
            _add(world, "geom", name=f"{kind}_{index}", type="box", pos=pos, size=size, rgba=rgba)

    if scene.target:
        radius = max(scene.grid.cell_m, scene.target.radius_m / 2)
        _add(
            world, "site", name="target", pos=scene.target.center_m, size=radius, rgba=(0, 1, 0, 1)
        )
    if scene.agent:
        body = _add(world, "body", name="agent", pos=scene.agent.center_m)
        for name, axis, ref in zip("xyz", np.eye(3), scene.agent.center_m, strict=True):
            _add(body, "joint", name=name, type="slide", axis=axis, ref=ref)
        radius = max(scene.agent.radius_m, scene.grid.cell_m / 2)
        _add(body, "geom", name="agent", type="sphere", size=radius, rgba=(1, 0, 0, 1))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def _add(parent: ElementTree.Element, tag: str, **values: Any) -> ElementTree.Element:
    attributes = {
        key: value if isinstance(value, str) else " ".join(f"{x:.9g}" for x in np.ravel(value))
        for key, value in values.items()
    }
    return ElementTree.SubElement(parent, tag, attributes)


def _boxes(grid: Grid, heights: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Centres and half sizes: each run of equal height in a row, merged with its copies above."""
    levels = np.ceil(heights / (grid.cell_m / 2) - 1e-4).astype(int)
    growing: dict[tuple, int] = {}
    for row, line in enumerate(np.pad(levels, ((0, 1), (1, 1)))):
        edges = np.flatnonzero(np.diff(line))
        runs = {(a, b, line[a + 1]) for a, b in pairwise(edges) if line[a + 1]}
        for run in sorted(growing.keys() - runs):
            low = np.array([run[0], growing.pop(run), 0]) * grid.cell_m
            high = np.array([run[1], row, run[2] / 2]) * grid.cell_m
            yield (low + high) / 2 + (*grid.origin, 0), (high - low) / 2
        growing |= dict.fromkeys(runs - growing.keys(), row)
