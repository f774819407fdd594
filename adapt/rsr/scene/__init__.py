"""The paper's abstraction of a place: a height map, a ball for the agent, and a target.

Others use `Scene`, which is stored as `scene.json` and `scene.npz`, its parts `Ball` and `Grid`,
and `scene_to_mjcf`.
"""

from adapt.rsr.scene.grid import Grid, check_span
from adapt.rsr.scene.mjcf import scene_to_mjcf
from adapt.rsr.scene.scene import Ball, Scene

__all__ = ["Ball", "Grid", "Scene", "check_span", "scene_to_mjcf"]
