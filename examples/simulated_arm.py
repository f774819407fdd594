"""A tuning folder's arm in MuJoCo, with a ball and an RGB-D camera, one millisecond at a time.

`own_driver.py` and `ros2_arm.py` both stand on it. Its physics are those of `domain=dynamic`, or of
another `DomainConfig`, and the folder knows nothing of them.
"""

import os
from functools import cached_property

import mujoco
import numpy as np

from adapt.cameras.camera import Camera, Frame
from adapt.rendering import make_renderer
from adapt.throwing.arms.arm import TOOL, Arm
from adapt.throwing.domains.config import DomainConfig
from adapt.throwing.domains.physics import BALL_RADIUS_M, build_spec
from adapt.throwing.driving.session import arm_of
from adapt.throwing.tuning.folder import Tuner
from adapt.throwing.whole_arm.arm import WholeArm
from adapt.throwing.whole_arm.servos import gains

WIDTH, HEIGHT, FIELD_OF_VIEW_DEG = 640, 480, 58
EXPOSURE_S = 0.004
DEPTH_NOISE_PER_M = 0.002
"""Times the square of the depth, as a stereo camera's is."""
AWAY = [0, 0, -100]


class SimulatedArm:
    """It starts a little way from the start of the folder's next throw, with no ball."""

    def __init__(self, folder: str, domain: DomainConfig | None = None, seed: int = 0) -> None:
        tuner, self.rng = Tuner(folder), np.random.default_rng(seed)
        self.arm, throw = arm_of(tuner), tuner.ask()
        self.is_gripper = not isinstance(self.arm, Arm) or self.arm.tool == "gripper"
        self.domain = (domain or DomainConfig()).for_tool("gripper" if self.is_gripper else "spoon")
        self.joints, self.floor_z = throw.joints, min(throw.target[2], 0) - BALL_RADIUS_M
        self.camera = _camera_beside(throw.ball[0, :3], throw.target)
        spec = (build_spec if isinstance(self.arm, Arm) else _whole_spec)(self.arm, self.domain)
        for finger in set(self.arm.joint_names) - set(self.joints):
            for servo in [servo for servo in spec.actuators if servo.target == finger]:
                spec.delete(servo)
            spec.delete(spec.joint(finger))
        spec.geom("floor").pos, spec.geom("floor").rgba = [0, 0, self.floor_z], [0.5, 0.5, 0.55, 1]
        spec.worldbody.add_light(type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, castshadow=False)
        axes = self.camera.camera_to_robot[:3, :2].T * [[1], [-1]]
        spec.worldbody.add_camera(
            pos=self.camera.position, xyaxes=axes.ravel(), fovy=FIELD_OF_VIEW_DEG
        )
        spec.visual.quality.numslices, spec.visual.quality.numstacks = 16, 8
        spec.visual.quality.numquads = 1
        self.model = spec.compile()
        self.data, self.step_s = mujoco.MjData(self.model), self.model.opt.timestep
        self.q = self.data.qpos[: len(self.joints)]
        self.ball, self.ball_velocity = self.data.qpos[-7:-4], self.data.qvel[-6:-3]
        self.q[:] = throw.q[len(throw.t) // 4]
        self.has_ball, self._free_s, self._gone_s = False, np.inf, np.inf
        self.data.eq_active[:] = 0

    @property
    def time_s(self) -> float:
        return self.data.time

    def load(self) -> None:
        """Put a ball in the tool. A gripper closes on it."""
        mujoco.mj_kinematics(self.model, self.data)
        askew = self.domain.loading_error_m * self.rng.uniform(-1, 1, 3) / np.sqrt(3)
        self.ball[:], self.data.qvel[-6:] = self.data.body(TOOL).xpos + askew, 0
        self.has_ball, self._free_s, self._gone_s = True, np.inf, np.inf
        self.data.eq_active[:] = 1

    def open(self) -> None:
        """Tell the gripper to open, which takes it a while."""
        delay_s = self.rng.normal(self.domain.release_delay_s, self.domain.release_jitter_s)
        self._free_s = self.time_s + max(delay_s, 0)

    def step(self, q: np.ndarray, qd: np.ndarray) -> None:
        """Advance by `step_s`, with these commands (joints,) for the middle of the step."""
        model, data, velocity = self.model, self.data, self.ball_velocity
        lead_s = -model.actuator_biasprm[:, 2] / model.actuator_gainprm[:, 0] - self.step_s / 2
        data.ctrl[:] = q + lead_s * qd  # which feeds the speed forward
        if self.time_s > self._free_s - self.step_s / 2:
            data.eq_active[:] = 0
        if self.ball[2] < self.floor_z + BALL_RADIUS_M and velocity[2] < 0:
            velocity *= [0.8, 0.8, -0.6]
            self._gone_s = min(self._gone_s, self.time_s + 0.3)
        self.has_ball &= self.time_s < self._gone_s
        if not self.has_ball:
            self.ball[:], data.qvel[-6:] = AWAY, 0
        drag = self.domain.drag_per_m * self.domain.ball_mass_kg
        data.qfrc_applied[-6:-3] = -drag * np.linalg.norm(velocity) * velocity
        mujoco.mj_step(model, data)

    def frame(self) -> Frame:
        """What the camera sees now, with noise, holes, and the ball drawn out by its motion."""
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_camlight(self.model, self.data)
        renderer, smear = self._renderer, EXPOSURE_S / 2 * self.ball_velocity + 1e-6
        renderer.update_scene(self.data, 0)
        drawn = renderer.scene.geoms[: renderer.scene.ngeom]
        (ball,) = (geom for geom in drawn if geom.objid == self.model.geom("ball").id)
        capsule = mujoco.mjtGeom.mjGEOM_CAPSULE
        mujoco.mjv_connector(ball, capsule, BALL_RADIUS_M, self.ball - smear, self.ball + smear)
        rgb = renderer.render()
        renderer.enable_depth_rendering()
        depth = renderer.render()
        renderer.disable_depth_rendering()
        grain, noise = (np.roll(noise, self.rng.integers(noise.size)) for noise in self._noise)
        depth = (depth + DEPTH_NOISE_PER_M * depth**2 * noise) * (depth < 10) * (abs(noise) < 2.6)
        return Frame((rgb + grain).clip(0, 255).astype(np.uint8), depth, self.time_s)

    @cached_property
    def _noise(self) -> list[np.ndarray]:
        normal = self.rng.standard_normal
        return [3 * normal((HEIGHT, WIDTH, 3), np.float32), normal((HEIGHT, WIDTH), np.float32)]

    @cached_property
    def _renderer(self) -> mujoco.Renderer:
        os.environ.setdefault("LP_NUM_THREADS", "0")
        return make_renderer(self.model, WIDTH, HEIGHT)


def _whole_spec(arm: WholeArm, domain: DomainConfig) -> mujoco.MjSpec:
    """The arm on its model's own servos, with gravity compensated, and a grip on a ball."""
    spec = mujoco.MjSpec.from_string(arm.xml)
    spec.option.timestep = domain.timestep_s
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    for body in spec.bodies[1:]:
        body.gravcomp = 1
    limits = np.nan_to_num(arm.torque_limits[arm.throwing], posinf=0)
    for name, kp, kv, limit in zip(arm.joints, *gains(arm, domain.servo_hz), limits, strict=True):
        spec.joint(name).frictionloss += domain.joint_friction_share * limit
        servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=kp, kv=kv)
    ball = spec.worldbody.add_body(name="ball")
    ball.add_freejoint()
    ball.add_geom(
        name="ball", size=[BALL_RADIUS_M, 0, 0], mass=domain.ball_mass_kg, rgba=[0.9, 0.35, 0.05, 1]
    )
    grip = spec.add_equality(
        type=mujoco.mjtEq.mjEQ_CONNECT, objtype=mujoco.mjtObj.mjOBJ_SITE, solref=[0.004, 1]
    )
    grip.name1, grip.name2 = (b.add_site(name=b.name).name for b in (spec.body(TOOL), ball))
    return spec


def _camera_beside(start: np.ndarray, target: np.ndarray) -> Camera:
    """To the right of the flight, and far enough to see all of it."""
    ahead = (target - start) * [1, 1, 0]
    middle, length = (start + target) / 2 + [0, 0, 0.3], np.linalg.norm(ahead)
    position = middle + np.cross(ahead, [0, 0, 1]) / length * max(length, 1.8) + [0, 0, 0.5]
    forward = (middle - position) / np.linalg.norm(middle - position)
    right, pose = ahead / length, np.eye(4)
    pose[:3] = np.column_stack([right, np.cross(forward, right), forward, position])
    focal = HEIGHT / 2 / np.tan(np.radians(FIELD_OF_VIEW_DEG) / 2)
    matrix = np.array([[focal, 0, (WIDTH - 1) / 2], [0, focal, (HEIGHT - 1) / 2], [0, 0, 1]])
    return Camera(matrix, WIDTH, HEIGHT, pose)
