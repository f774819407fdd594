"""An arm's model, rebuilt body by body in Drake. Importing this module needs Drake."""

import mujoco
import numpy as np
from pydrake.common.eigen_geometry import Quaternion
from pydrake.geometry import Box, Sphere
from pydrake.math import BsplineBasis, RigidTransform, RotationMatrix
from pydrake.multibody import tree
from pydrake.multibody.plant import AddMultibodyPlantSceneGraph, CoulombFriction, MultibodyPlant
from pydrake.systems.analysis import Simulator
from pydrake.systems.controllers import InverseDynamics
from pydrake.systems.framework import DiagramBuilder
from pydrake.systems.primitives import MatrixGain, TrajectorySource
from pydrake.trajectories import BsplineTrajectory

from adapt.throwing.arms.arm import TOOL, Arm
from adapt.throwing.ballistics import GRAVITY
from adapt.throwing.domains.config import DomainConfig
from adapt.throwing.domains.physics import BALL_RADIUS_M, Wall, joint_friction, servo_gains

_SLIPPING_SPEED = 1e-3  # rad/s, from which a joint's friction is whole


class ThrowingPlant:
    """One simulation, for one thread. Without `walls` the ball is fixed in the tool.

    Drake counts each joint's position from the model's `qpos0`.
    """

    def __init__(self, arm: Arm, config: DomainConfig, walls: list[Wall]) -> None:
        self._zero, self._dt, self._free = arm.model.qpos0, config.timestep_s, bool(walls)
        builder = DiagramBuilder()
        plant = self._plant = AddMultibodyPlantSceneGraph(builder, config.timestep_s)[0]
        plant.SetUseSampledOutputPorts(False)
        self._tool, self._joints = _add_arm(plant, arm.model)
        robot = self._tool.model_instance()
        self._ball = _add_ball(plant, self._tool, walls, config)
        _add_servos(plant, self._joints, arm, config)
        plant.Finalize()

        # The servos come first among the actuators. They hold up the arm's weight, not the ball's.
        self._empty_handed = MultibodyPlant(0.0)
        joints = _add_arm(self._empty_handed, arm.model)[1]
        self._empty_handed.Finalize()
        to_servos = np.zeros((plant.num_actuators(), len(joints)))
        for row, joint in enumerate(joints):
            to_servos[row, joint.velocity_start()] = 1
        mode = InverseDynamics.InverseDynamicsMode.kGravityCompensation
        weight = builder.AddSystem(InverseDynamics(self._empty_handed, mode))
        torques = builder.AddSystem(MatrixGain(to_servos))
        self._source = builder.AddSystem(TrajectorySource(self._stepwise(self._zero[None])))
        builder.Connect(plant.get_state_output_port(robot), weight.get_input_port())
        builder.Connect(weight.get_output_port(), torques.get_input_port())
        builder.Connect(torques.get_output_port(), plant.get_actuation_input_port())
        builder.Connect(self._source.get_output_port(), plant.get_desired_state_input_port(robot))
        self._diagram = builder.Build()

    def load(self, targets: np.ndarray, offset: np.ndarray) -> None:
        """Begin a throw at rest, with the servos' `targets` (steps, joints), and the ball at
        `offset` (3,) in the tool's frame."""
        self._source.UpdateTrajectory(self._stepwise(targets))
        self._simulator, self._offset = Simulator(self._diagram), offset
        context = self._plant.GetMyMutableContextFromRoot(self._simulator.get_mutable_context())
        positions = self._plant.GetPositions(context)
        positions[[joint.position_start() for joint in self._joints]] = targets[0] - self._zero
        self._plant.SetPositions(context, positions)
        if self._free:
            place = self._tool.EvalPoseInWorld(context) @ offset
            self._plant.SetFreeBodyPose(context, self._ball, RigidTransform(place))
        self._context = context

    def ball_after(self, steps: int) -> tuple[np.ndarray, np.ndarray, float]:
        """Step on: the ball's position, velocity and distance from its seat after `steps`."""
        self._simulator.AdvanceTo((steps - 0.5) * self._dt)
        pose, seat = (body.EvalPoseInWorld(self._context) for body in (self._ball, self._tool))
        lever = np.zeros(3) if self._free else pose.rotation() @ self._offset
        velocity = self._ball.EvalSpatialVelocityInWorld(self._context).Shift(lever)
        position = pose.translation() + lever
        from_seat = float(np.linalg.norm(position - seat.translation()))
        return position, velocity.translational().copy(), from_seat

    def _stepwise(self, targets: np.ndarray) -> BsplineTrajectory:
        """The actuators' desired states, one for each step. All but the servos' targets are 0."""
        states = np.zeros((2 * self._plant.num_actuators(), len(targets)))
        states[: len(self._zero)] = (targets - self._zero).T
        knots = self._dt * (np.arange(len(targets) + 1) - 0.5)
        return BsplineTrajectory(BsplineBasis(1, knots), states)


def _add_arm(
    plant: MultibodyPlant, model: mujoco.MjModel
) -> tuple[tree.RigidBody, list[tree.Joint]]:
    """Gives the tool's body, and the joints in the model's order."""
    plant.mutable_gravity_field().set_gravity_vector([0, 0, -GRAVITY])
    robot = plant.AddModelInstance("arm")
    bodies, joints, massless = [plant.world_body()], [], tree.SpatialInertia.Zero()
    for body in map(model.body, range(1, model.nbody)):
        inertia = massless
        if mass := body.mass[0]:
            axes = RotationMatrix(Quaternion(body.iquat))
            central = tree.RotationalInertia(*body.inertia).ReExpress(axes)
            inertia = tree.SpatialInertia.MakeFromCentralInertia(mass, body.ipos, central)
        bodies.append(plant.AddRigidBody(f"body {body.id}", robot, inertia))
        parent, place = bodies[body.parentid[0]], RigidTransform(Quaternion(body.quat), body.pos)
        own = range(body.jntadr[0], body.jntadr[0] + body.jntnum[0])
        if not own:
            plant.WeldFrames(parent.body_frame(), bodies[-1].body_frame(), place)
        for index in own:
            # MuJoCo lets a body have several joints. Drake needs a body between each two.
            last = index == own[-1]
            child = bodies[-1] if last else plant.AddRigidBody(f"past {index}", robot, massless)
            joints.append(_add_joint(plant, model, index, parent, place, child))
            parent, place = child, RigidTransform()
    return bodies[model.body(TOOL).id], joints


def _add_joint(
    plant: MultibodyPlant,
    model: mujoco.MjModel,
    index: int,
    parent: tree.RigidBody,
    place: RigidTransform,
    child: tree.RigidBody,
) -> tree.Joint:
    """`place` is the pose of `child` in `parent` with the joint at its `qpos0`."""
    given, anchor = model.joint(index), RigidTransform(model.jnt_pos[index])
    frames = [
        plant.AddFrame(tree.FixedOffsetFrame(f"{side} {index}", body.body_frame(), pose))
        for side, body, pose in (("before", parent, place @ anchor), ("after", child, anchor))
    ]
    hinge = given.type[0] == mujoco.mjtJoint.mjJNT_HINGE
    kind = tree.RevoluteJoint if hinge else tree.PrismaticJoint
    joint = plant.AddJoint(kind(given.name, *frames, given.axis, damping=given.damping[0]))
    if given.limited[0]:
        joint.set_position_limits(*(given.range - given.qpos0)[:, None])
    if stiffness := given.stiffness[0]:
        spring = tree.RevoluteSpring if hinge else tree.PrismaticSpring
        plant.AddForceElement(spring(joint, (given.qpos_spring - given.qpos0)[0], stiffness))
    return joint


def _add_ball(
    plant: MultibodyPlant, tool: tree.RigidBody, walls: list[Wall], config: DomainConfig
) -> tree.RigidBody:
    instance = plant.AddModelInstance("ball")
    inertia = tree.SpatialInertia.SolidSphereWithMass(config.ball_mass_kg, BALL_RADIUS_M)
    ball = plant.AddRigidBody("ball", instance, inertia)
    if not walls:
        plant.WeldFrames(tool.body_frame(), ball.body_frame())
        return ball
    friction = CoulombFriction(config.ball_friction, config.ball_friction)
    plant.RegisterCollisionGeometry(ball, RigidTransform(), Sphere(BALL_RADIUS_M), "ball", friction)
    for index, wall in enumerate(walls):
        (centre, half), across = wall.box, np.array([0.0, 1, 0])
        axes = RotationMatrix(np.column_stack([wall.along, across, np.cross(wall.along, across)]))
        pose = RigidTransform(axes, centre)
        plant.RegisterCollisionGeometry(tool, pose, Box(*2 * half), f"wall {index}", friction)
    return ball


def _add_servos(
    plant: MultibodyPlant, joints: list[tree.Joint], arm: Arm, config: DomainConfig
) -> None:
    for index, (p, d) in enumerate(zip(*servo_gains(arm, config), strict=True)):
        servo = plant.AddJointActuator(f"servo {index}", joints[index], arm.torque_limits[index])
        servo.set_controller_gains(tree.PdControllerGains(p=p, d=d))
        servo.set_default_rotor_inertia(arm.model.dof_armature[index])
    # Drake's joints have no dry friction. A stiff damper whose torque is limited acts as it does.
    for index, friction in enumerate(joint_friction(arm, config) + arm.model.dof_frictionloss):
        if friction:
            brake = plant.AddJointActuator(f"friction {index}", joints[index], friction)
            brake.set_controller_gains(tree.PdControllerGains(p=0, d=friction / _SLIPPING_SPEED))
