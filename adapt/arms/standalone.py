"""Copy a posed model into a small one that needs no other file.

Links, joints, limits and collision shapes carry over. All that is not the arm becomes an obstacle,
fixed where it stands. Actuators, keyframes, textures and lights stay behind.
"""

import mujoco
import numpy as np

from adapt.arms.clearance import CLEARANCE_M, OBSTACLE
from adapt.errors import SimadaptError

_GEOM = mujoco.mjtGeom
_UNCHECKABLE = {_GEOM.mjGEOM_HFIELD: "height field", _GEOM.mjGEOM_SDF: "distance field"}
_ROD_RADIUS_M = 0.03


class Standalone:
    """The copy, as `spec`, of the arm in `model` that moves the body `hand`, posed as in `data`.

    `rotation` (3, 3) takes vectors of the model's frame to the copy's. Every new body is aligned
    with the copy's frame, so parts are placed by where they are now. A floor is added at z = 0.
    """

    def __init__(
        self, model: mujoco.MjModel, data: mujoco.MjData, hand: int, rotation: np.ndarray
    ) -> None:
        self.model, self.data, self.rotation = model, data, rotation
        self.notes: list[str] = []
        self.spec = mujoco.MjSpec()
        self.spec.compiler.degree = False
        self.spec.default.geom.margin = CLEARANCE_M / 2  # the margins of a pair add up
        self.spec.worldbody.add_geom(name="floor", type=_GEOM.mjGEOM_PLANE, size=[0, 0, 1])
        if (model.flex_contype | model.flex_conaffinity).any():
            raise SimadaptError("robot.model: clearance of a flex cannot be checked; use a box")
        self.bodies = {0: self.spec.worldbody}
        """The copy's bodies, by their index in `model`."""
        for index in range(1, model.nbody):
            if model.body_rootid[index] == model.body_rootid[hand]:
                self._add_body(index)
        self._add_shapes(hand)

    def place(self, body: int, position: np.ndarray) -> np.ndarray:
        """A point (3,) of the model's frame, in the frame of the copy of `body`."""
        return self.rotation @ (position - self.data.xpos[body])

    def _orient(self, matrix: np.ndarray) -> np.ndarray:
        quaternion = np.empty(4)
        mujoco.mju_mat2Quat(quaternion, (self.rotation @ matrix.reshape(3, 3)).ravel())
        return quaternion

    def _add_body(self, index: int) -> None:
        model, data = self.model, self.data
        parent = model.body_parentid[index]
        body = self.bodies[index] = self.bodies[parent].add_body(
            name=f"{index} {model.body(index).name}".strip(),
            pos=self.place(parent, data.xpos[index]),
            explicitinertial=True,
            mass=model.body_mass[index],
            inertia=model.body_inertia[index] * 1.0001 + 1e-7,  # stays valid when rounded
            ipos=self.place(index, data.xipos[index]),
            iquat=self._orient(data.ximat[index]),
        )
        for joint in map(model.joint, np.flatnonzero(model.jnt_bodyid == index)):
            kind, dof = mujoco.mjtJoint(joint.type[0]), joint.dofadr[0]
            if kind not in (mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_SLIDE):
                raise SimadaptError(
                    "robot.model: the arm has a free or ball joint; fix it in place"
                )
            torque = _torque_limit(model, joint.id)
            body.add_joint(
                name=joint.name or f"joint_{joint.id}",
                type=kind,
                pos=self.place(index, data.xanchor[joint.id]),
                axis=self.rotation @ data.xaxis[joint.id],
                ref=data.qpos[joint.qposadr[0]],
                range=joint.range * joint.limited[0],
                actfrcrange=[-torque, torque] if torque < np.inf else [0, 0],
                armature=model.dof_armature[dof],
                damping=model.dof_damping[dof],
                frictionloss=model.dof_frictionloss[dof],
                stiffness=model.jnt_stiffness[joint.id],
                springref=model.qpos_spring[joint.qposadr[0]],
            )

    def _add_shapes(self, hand: int) -> None:
        model, owner = self.model, self.model.geom_bodyid
        solid = (model.geom_contype | model.geom_conaffinity) != 0
        solid[model.pair_geom1] = solid[model.pair_geom2] = True
        moving = [index for index in self.bodies if model.body_weldid[index] != 0]
        on_arm = np.isin(owner, moving)
        if not (solid & on_arm).any():
            solid |= on_arm  # a model with visual shapes alone
        carriers = set(moving)
        while hand := model.body_parentid[hand]:
            carriers.add(hand)
        for geom in np.flatnonzero(solid).tolist():
            name = model.geom(geom).name or model.body(owner[geom]).name
            label = f"{name if owner[geom] or model.geom(geom).name else 'shape'} (geom {geom})"
            if kind := _UNCHECKABLE.get(_GEOM(model.geom_type[geom])):
                raise SimadaptError(
                    f"robot.model: clearance of the {kind} {label} cannot be checked; use a mesh"
                )
            if owner[geom] in carriers:
                self._add_geom(geom, self.bodies[owner[geom]], owner[geom])
            elif self._is_held(geom, np.flatnonzero(solid & on_arm)):
                self.notes.append(f"The {label} is loose and touches the arm, so it is left out.")
            else:
                obstacle = self.spec.worldbody.add_body(name=f"{OBSTACLE} {geom}")
                self._add_geom(geom, obstacle, 0).name = label.strip()
        if not on_arm.any():
            self.notes.append(
                "The model has no shapes, so for clearance its links count as rods of "
                f"{200 * _ROD_RADIUS_M:g} cm across."
            )
            for index in moving:
                self._add_rod(model.body_parentid[index], self.data.xpos[index])

    def _is_held(self, geom: int, arm_geoms: np.ndarray) -> bool:
        """Whether `geom` is of a free body at the arm, as a scene's ball in the hand is."""
        model, root = self.model, self.model.body_rootid[self.model.geom_bodyid[geom]]
        return model.body_dofnum[root] == 6 and any(
            mujoco.mj_geomDistance(model, self.data, geom, other, 1.0, None) < CLEARANCE_M
            for other in arm_geoms
        )

    def _add_geom(self, index: int, body: mujoco.MjsBody, origin: int) -> mujoco.MjsGeom:
        model, data, kind = self.model, self.data, _GEOM(self.model.geom_type[index])
        geom = body.add_geom(
            type=kind,
            size=model.geom_size[index],
            pos=self.place(origin, data.geom_xpos[index]),
            quat=self._orient(data.geom_xmat[index]),
            rgba=model.geom_rgba[index],
        )
        if kind == _GEOM.mjGEOM_MESH:
            from scipy.spatial import ConvexHull

            mesh = model.mesh(model.geom_dataid[index])
            vertices = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
            hull = vertices[ConvexHull(vertices).vertices]  # all that MuJoCo collides
            geom.meshname = self.spec.add_mesh(name=f"hull {index}", uservert=hull.ravel()).name
        return geom

    def _add_rod(self, body: int, end: np.ndarray) -> None:
        tip = self.place(body, end)
        if np.linalg.norm(tip) > 0.01:
            self.bodies[body].add_geom(
                type=_GEOM.mjGEOM_CAPSULE, fromto=[0, 0, 0, *tip], size=[_ROD_RADIUS_M, 0, 0]
            )


def _torque_limit(model: mujoco.MjModel, joint: int) -> float:
    """The tighter of the joint's own limit and of what its actuators can give."""
    own = np.abs(model.jnt_actfrcrange[joint]).min() if model.jnt_actfrclimited[joint] else np.inf
    drives = []
    for actuator in map(model.actuator, np.flatnonzero(model.actuator_trnid[:, 0] == joint)):
        if actuator.trntype[0] != mujoco.mjtTrn.mjTRN_JOINT:
            continue
        force = np.abs(actuator.forcerange).min() if actuator.forcelimited[0] else np.inf
        if actuator.biastype[0] == mujoco.mjtBias.mjBIAS_NONE and actuator.ctrllimited[0]:
            force = min(force, np.abs(actuator.ctrlrange * actuator.gainprm[0]).min())
        drives.append(force * abs(actuator.gear[0]))
    return float(min(own, max(drives, default=np.inf)))
