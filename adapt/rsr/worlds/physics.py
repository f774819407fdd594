"""The true state of the stand-in world, and its contacts."""

import copy

import mujoco
import numpy as np

from adapt.rsr.worlds.machine import Machine


class Physics:
    """A robot among props, from rest at `start`.

    Attributes:
        touched: the class of the first thing that any part of the robot touched, or None.
    """

    def __init__(self, model: mujoco.MjModel, machine: Machine, start: np.ndarray) -> None:
        self.model, self.data, self.machine = model, mujoco.MjData(model), copy.deepcopy(machine)
        self.touched: str | None = None
        self._dims = len(start)
        # A base rolls on the plane, and an arm is bolted to it; all other props are solid.
        self._solid = model.geom_conaffinity > 0
        self._solid[model.geom("plane").id] = False
        self.place(start)
        mujoco.mj_forward(model, self.data)

    @property
    def position(self) -> np.ndarray:
        """Where the agent truly is, (dims,) in metres."""
        return self.data.site("agent").xpos[: self._dims].copy()

    def label(self, geom: int) -> str:
        """The class of the geom with this id."""
        return self.model.body(self.model.geom_bodyid[geom]).name.partition("/")[0]

    def place(self, position: np.ndarray) -> bool:
        """Put the robot there, and say whether it touches anything."""
        self.machine.place(self.data, position)
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_collision(self.model, self.data)
        return bool(self._solid[self.data.contact.geom].any())

    def run(self, command: np.ndarray | None, duration_s: float) -> None:
        """Follow a command, checking for contact at every step of the physics."""
        self.machine.actuate(self.data, command)
        for _ in range(round(duration_s / self.model.opt.timestep)):
            mujoco.mj_step(self.model, self.data)
            geoms = self.data.contact.geom
            if self.touched is None and (solid := self._solid[geoms]).any():
                self.touched = self.label(geoms[solid][0])
        mujoco.mj_kinematics(self.model, self.data)
