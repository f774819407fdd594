"""Rebuild a user's model as a small self-contained one, and mount the tool on it.

Only links, joints, limits and collision shapes carry over. So a stored policy needs no other
file, and the actuators, tendons, keyframes and loose objects of a scene never get in the way.
"""

import itertools

import mujoco
import numpy as np

from adapt.errors import SimadaptError
from adapt.throwing.arms.arm import TOOL, Arm
from adapt.throwing.arms.config import RobotConfig, ToolConfig
from adapt.throwing.arms.model_file import SourceModel, read_model

CLEARANCE_M = 0.01
TOOL_RADIUS_M = 0.05
"""The sphere about the ball's centre that stands for the tool when clearance is checked."""

_GEOM = mujoco.mjtGeom
_Y = np.array([0.0, 1.0, 0.0])


def build_arm(robot: RobotConfig, tool: ToolConfig) -> Arm:
    """The arm of `robot.model`. Without `robot.release_pose`, `reach.work_out` chooses one."""
    robot = robot.completed()
    source = read_model(robot)
    assembly = _Assembly(source)
    assembly.mount(tool)
    for name, limit in zip(robot.joints, robot.torque_limits or (), strict=False):
        assembly.spec.joint(name).actfrcrange = [-limit, limit]
    _exclude_neighbours(assembly.spec, robot.joints)
    pose = list(robot.release_pose or ())
    arm = Arm(
        assembly.spec.to_xml(),
        list(robot.joints),
        source.speed_limits,
        robot.yaw_joint,
        tool.kind,
        pose,
    )
    for joint, length in zip(robot.joints, arm.chain.lengths, strict=True):
        if length < 0.02:
            raise SimadaptError(f"robot.joints: the link after {joint} has no length in the plane")
    return arm


class _Assembly:
    """Every new body is aligned with the base frame, so parts are placed by where they are now."""

    def __init__(self, source: SourceModel) -> None:
        self.source, model, data = source, source.model, source.data
        axis = data.xaxis[source.throwing[0]]
        left = np.array([axis[0], axis[1], 0.0]) * np.sign(axis @ [-1e-2, 1, 0])
        left /= np.linalg.norm(left)
        self.to_base = np.array([np.cross(left, [0, 0, 1]), left, [0, 0, 1]])
        self.spec = mujoco.MjSpec()
        self.spec.compiler.degree = False
        self.spec.default.geom.margin = CLEARANCE_M / 2  # the margins of a pair add up
        self.spec.worldbody.add_geom(name="floor", type=_GEOM.mjGEOM_PLANE, size=[0, 0, 1])
        self.bodies = {0: self.spec.worldbody}
        for index in range(1, model.nbody):
            moves = model.body_weldid[index] != 0
            if not moves or model.body_rootid[index] == model.body_rootid[source.tool_body]:
                self._add_body(index)
        solid = (model.geom_contype | model.geom_conaffinity) != 0
        moving = [index for index in self.bodies if model.body_weldid[index] != 0]
        on_arm = np.isin(model.geom_bodyid, moving)
        if not (solid & on_arm).any():
            solid |= on_arm  # a model with visual shapes alone
        for geom in np.flatnonzero(solid & np.isin(model.geom_bodyid, list(self.bodies))):
            self._add_geom(int(geom))
        for index in () if on_arm.any() else moving:  # a model with no shapes at all
            self._add_rod(model.body_parentid[index], data.xpos[index])

    def _place(self, body: int, position: np.ndarray) -> np.ndarray:
        return self.to_base @ (position - self.source.data.xpos[body])

    def _orient(self, matrix: np.ndarray) -> np.ndarray:
        quaternion = np.empty(4)
        mujoco.mju_mat2Quat(quaternion, (self.to_base @ matrix.reshape(3, 3)).ravel())
        return quaternion

    def _add_body(self, index: int) -> None:
        model, data = self.source.model, self.source.data
        parent = model.body_parentid[index]
        body = self.bodies[index] = self.bodies[parent].add_body(
            name=f"{index} {model.body(index).name}".strip(),
            pos=self._place(parent, data.xpos[index]),
            explicitinertial=True,
            mass=model.body_mass[index],
            inertia=model.body_inertia[index] * 1.0001 + 1e-7,  # stays valid when rounded
            ipos=self._place(index, data.xipos[index]),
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
                pos=self._place(index, data.xanchor[joint.id]),
                axis=self.to_base @ data.xaxis[joint.id],
                ref=data.qpos[joint.qposadr[0]],
                range=joint.range * joint.limited[0],
                actfrcrange=[-torque, torque] if torque < np.inf else [0, 0],
                armature=model.dof_armature[dof],
                damping=model.dof_damping[dof],
                frictionloss=model.dof_frictionloss[dof],
            )

    def _add_geom(self, index: int) -> None:
        model, data = self.source.model, self.source.data
        kind, body = _GEOM(model.geom_type[index]), model.geom_bodyid[index]
        if kind in (_GEOM.mjGEOM_PLANE, _GEOM.mjGEOM_HFIELD, _GEOM.mjGEOM_SDF):
            return
        geom = self.bodies[body].add_geom(
            type=kind,
            size=model.geom_size[index],
            pos=self._place(body, data.geom_xpos[index]),
            quat=self._orient(data.geom_xmat[index]),
            rgba=model.geom_rgba[index],
        )
        if kind == _GEOM.mjGEOM_MESH:
            from scipy.spatial import ConvexHull

            mesh = model.mesh(model.geom_dataid[index])
            vertices = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
            hull = vertices[ConvexHull(vertices).vertices]  # all that MuJoCo collides
            geom.meshname = self.spec.add_mesh(name=f"hull {index}", uservert=hull.ravel()).name

    def _add_rod(self, body: int, end: np.ndarray) -> None:
        tip = self._place(body, end)
        if np.linalg.norm(tip) > 0.01:
            self.bodies[body].add_geom(
                type=_GEOM.mjGEOM_CAPSULE, fromto=[0, 0, 0, *tip], size=[0.03, 0, 0]
            )

    def mount(self, tool: ToolConfig) -> None:
        source = self.source
        _, elbow, wrist = source.data.xanchor[source.throwing]
        # The tool continues the hand; where that has no length, the site's z, or else the forearm.
        choices = [(source.tool_position - wrist) * 50, source.tool_axis, (wrist - elbow) * 50]
        in_plane = [self.to_base @ choice * [1, 0, 1] for choice in choices]
        outward = next((v for v in in_plane if np.linalg.norm(v) > 0.5), np.array([0, 0, 1.0]))
        outward /= np.linalg.norm(outward)
        body = self.bodies[source.tool_body].add_body(
            name=TOOL,
            pos=self._place(source.tool_body, source.tool_position) + tool.length_m * outward,
            xyaxes=[*np.cross(_Y, outward), *_Y],
        )
        body.add_geom(
            name="handle",
            type=_GEOM.mjGEOM_CAPSULE,
            fromto=[0, 0, -max(tool.length_m, 0.05), -0.012, 0, -0.035],
            size=[0.007, 0, 0],
            mass=tool.mass_kg,
            rgba=[0.25, 0.25, 0.28, 1],
        )
        body.add_geom(name="tool envelope", size=[TOOL_RADIUS_M, 0, 0], mass=0, rgba=[0, 0, 0, 0])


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


def _exclude_neighbours(spec: mujoco.MjSpec, joints: list[str]) -> None:
    """Shapes that meet at a joint overlap by design, and are no collision.

    Those are the pairs that touch in the reference pose with at most one throwing joint between.
    """
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    starts = [model.joint(name).bodyid[0] for name in joints]
    segment = np.zeros(model.nbody, int)
    for body in range(1, model.nbody):
        segment[body] = segment[model.body_parentid[body]] + starts.count(body)
    touching = {tuple(sorted(model.geom_bodyid[pair])) for pair in data.contact.geom}
    for a, b in itertools.combinations(range(model.nbody), 2):
        if (a, b) in touching and abs(segment[a] - segment[b]) <= 1:
            spec.add_exclude(bodyname1=model.body(a).name, bodyname2=model.body(b).name)
    spec.compile()
