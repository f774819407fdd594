"""The true state of the test world, and its contacts."""

import copy

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from adapt.rsr.worlds.machine import Machine, OutOfReach
from adapt.rsr.worlds.props import AWAY_M, Prop

_LEAST_VISIBLE = 0.5
_DRAWN_GROUPS = np.array([1, 1, 1, 0, 0, 0], np.uint8)
_FAR_M = 1.0


class Physics:
    """A robot among props, from rest at `start`, or in the pose `joints` if that is given.

    Attributes:
        touched: the class of the first thing that any part of the robot touched, or None.
        warning_s: for how long that thing had been in its place by then.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        machine: Machine,
        start: np.ndarray,
        joints: np.ndarray | None = None,
    ) -> None:
        self.model, self.data, self.machine = model, mujoco.MjData(model), copy.deepcopy(machine)
        self.touched: str | None = None
        self.warning_s = np.inf
        self._dims, self._put_s = len(start), np.full(model.nbody, -np.inf)
        # A base rolls on the plane, and an arm is bolted to it; all other props are solid.
        self._solid = model.geom_conaffinity > 0
        self._solid[model.geom("plane").id] = False
        on_agent = model.geom_bodyid == model.site("agent").bodyid
        self._hull = np.flatnonzero(on_agent & (model.geom_contype > 0))
        self.place(start)
        if joints is not None:
            self.data.qpos[:] = self.data.ctrl[:] = joints
        mujoco.mj_forward(model, self.data)

    @property
    def position(self) -> np.ndarray:
        """Where the agent truly is, (dims,) in metres."""
        return self.data.site("agent").xpos[: self._dims].copy()

    @property
    def eye(self) -> np.ndarray:
        """Where the camera truly is, (3,) in metres."""
        return self.model.cam_pos[0]

    @property
    def clearance_m(self) -> float:
        """The gap between the base or the gripper and the nearest solid thing, up to a metre."""
        model, data = self.model, self.data
        return min(
            mujoco.mj_geomDistance(model, data, own, other, _FAR_M, None)
            for own in self._hull
            for other in np.flatnonzero(self._solid)
        )

    def label(self, geom: int) -> str:
        """The class of the geom with this id."""
        return self.model.body(self.model.geom_bodyid[geom]).name.partition("/")[0]

    def place(self, position: np.ndarray) -> bool:
        """Put the robot there, and say whether it touches anything."""
        self.machine.place(self.data, position)
        return self.in_contact()

    def in_contact(self) -> bool:
        """Whether the robot touches anything as it stands."""
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_collision(self.model, self.data)
        return bool(self._solid[self.data.contact.geom].any())

    def fits(self, position: np.ndarray) -> bool:
        """Whether the robot could stand there. It is not moved."""
        try:
            return not Physics(self.model, self.machine, position).in_contact()
        except OutOfReach:
            return False

    def leaves_room(self, number: int, xy: np.ndarray, position: np.ndarray) -> bool:
        """Whether the robot could stand at `position` with this movable prop at `xy`."""
        return Physics(self.model, self.machine, position).put(number, xy)

    def run(self, command: np.ndarray | None, duration_s: float) -> None:
        """Follow a command, checking for contact at every step of the physics."""
        self.machine.actuate(self.data, command)
        for _ in range(round(duration_s / self.model.opt.timestep)):
            mujoco.mj_step(self.model, self.data)
            geoms = self.data.contact.geom
            if self.touched is None and (solid := self._solid[geoms]).any():
                self.touched = self.label(geom := geoms[solid][0])
                self.warning_s = self.data.time - self._put_s[self.model.geom_bodyid[geom]]
        mujoco.mj_kinematics(self.model, self.data)

    def where(self, number: int) -> np.ndarray | None:
        """The (x, y) of the prop with this number, or None if it has been taken away."""
        x, y, z = self.data.xpos[self._body(number)]
        return None if z < 0 else np.array([x, y])

    def put(self, number: int, xy: np.ndarray) -> bool:
        """Put a movable prop down, unless it would land on the robot; say whether it was done."""
        body = self._body(number)
        place = self.data.mocap_pos[self.model.body_mocapid[body]]
        before, place[:] = place.copy(), (*xy, 0)
        if self.in_contact():
            place[:] = before
            mujoco.mj_kinematics(self.model, self.data)
            return False
        self._put_s[body] = self.data.time
        return True

    def remove(self, number: int) -> None:
        """Take a movable prop away."""
        self.data.mocap_pos[self.model.body_mocapid[self._body(number)], 2] = -AWAY_M
        mujoco.mj_kinematics(self.model, self.data)

    def knock_camera(self, motion: np.ndarray) -> None:
        """Turn the camera about its centre and shift it, by a (4, 4) motion."""
        self.model = model = copy.copy(self.model)  # the episode may be played again
        pose = Rotation.from_quat(model.cam_quat[0], scalar_first=True)
        model.cam_quat[0] = (Rotation.from_matrix(motion[:3, :3]) * pose).as_quat(scalar_first=True)
        model.cam_pos[0] += motion[:3, 3]
        mujoco.mj_camlight(model, self.data)

    def in_sight(self, points: np.ndarray, but: int | None = None) -> np.ndarray:
        """Whether the camera has a free line to each of (N, 3) points, past all `but` one prop."""
        hit = np.zeros(1, np.int32)
        skipped = -1 if but is None else self._body(but)
        reaches = [
            mujoco.mj_ray(self.model, self.data, self.eye, ray, _DRAWN_GROUPS, True, skipped, hit)
            for ray in points - self.eye
        ]
        return (np.array(reaches) >= 1) | (np.array(reaches) < 0)

    def shows(self, prop: Prop, number: int | None = None) -> bool:
        """Whether enough of a prop's main part can be seen. `number` is its own, if it is there."""
        part, across = prop.parts[0], np.linspace(-0.6, 0.6, 4)
        spots = np.add.outer(across * part.size[0], 1j * across * part.size[1]).ravel()
        spots = complex(*prop.xy) + spots * np.exp(1j * prop.yaw)
        points = np.column_stack([spots.real, spots.imag, np.full(len(spots), part.pos[2])])
        return bool(self.in_sight(points, number).mean() >= _LEAST_VISIBLE)

    def _body(self, number: int) -> int:
        """The id of a prop's body, or -1 if there is no such prop."""
        bodies = map(self.model.body, range(self.model.nbody))
        return next((body.id for body in bodies if body.name.endswith(f"/{number}")), -1)
