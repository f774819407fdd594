"""An animation of the arm throwing at one target, before and after adaptation."""

from pathlib import Path
from typing import TYPE_CHECKING

import mujoco
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from adapt.errors import SimadaptError
from adapt.experiments.comparison import millimetres
from adapt.progress import progress
from adapt.rendering import make_renderer
from adapt.throwing.arms.arm import Arm
from adapt.throwing.ballistics import advance, fly
from adapt.throwing.domains.config import DomainConfig
from adapt.throwing.domains.dynamic import MujocoDomain
from adapt.throwing.domains.physics import BALL_RADIUS_M, build_spec
from adapt.throwing.kinds import AnyPolicy
from adapt.throwing.motion import Motions
from adapt.throwing.policy import Policy
from adapt.throwing.safety import faults

if TYPE_CHECKING:
    from adapt.throwing.whole_arm.learning.policy import WholeArmPolicy

_BALL_RGBA = [0.9, 0.35, 0.05, 1]
_LONGEST_FLIGHT_S = 3
_WIDTH, _HEIGHT = 480, 300
_FRAME_S = 0.02  # of simulated time, shown at half speed
_FRAME_MS, _LAST_FRAME_MS = 40, 1800


def render_replay(
    policy: AnyPolicy, target: np.ndarray, config: DomainConfig, path: Path
) -> list[float]:
    """Write a GIF of the throws at `target` (1, 3). Gives their errors, NaN for a miss."""
    if config.engine != "mujoco":
        raise SimadaptError("replay shows a MuJoCo domain: add domain=dynamic")
    if isinstance(policy, Policy):
        spec, tracks, landings = _in_plane(policy, target, config)
    else:
        spec, tracks, landings = _whole_arm(policy, target, config)
    labels = ["unadapted", f"after {policy.throws} throws"]
    errors = np.linalg.norm(landings - target, axis=1).tolist()
    model, camera = _stage(spec, target[0]), _camera(policy, target[0], np.vstack(tracks)[:, -5])
    data, font, frames = mujoco.MjData(model), ImageFont.load_default(17), []
    with make_renderer(model, _WIDTH, _HEIGHT) as renderer:
        for step in progress(range(max(map(len, tracks))), "rendering"):
            frame = Image.new("RGB", (2 * _WIDTH + 4, _HEIGHT), "white")
            for side, track in enumerate(tracks):
                data.qpos = track[min(step, len(track) - 1)]
                mujoco.mj_forward(model, data)
                renderer.update_scene(data, camera)
                _add_trail(renderer.scene, track[:step, -7:-4])
                frame.paste(Image.fromarray(renderer.render()), (side * (_WIDTH + 4), 0))
                result = (
                    "missed" if np.isnan(errors[side]) else f"{millimetres(errors[side])} mm off"
                )
                text = labels[side] + (f": {result}" if step >= len(track) - 1 else "")
                ImageDraw.Draw(frame).text((side * (_WIDTH + 4) + 12, 8), text, "black", font)
            frames.append(frame)
    # One palette for all frames keeps the background still, and the file small.
    palette = frames[-1].quantize(128, Image.Quantize.MAXCOVERAGE)
    frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    durations = [_FRAME_MS] * (len(frames) - 1) + [_LAST_FRAME_MS]
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return errors


def _in_plane(
    policy: Policy, target: np.ndarray, config: DomainConfig
) -> tuple[mujoco.MjSpec, list[np.ndarray], np.ndarray]:
    """The model with a free ball; and before and after, each frame's `qpos` and the landing."""
    domain, tracks, landings = MujocoDomain(policy.workspace.arm, config), [], []
    for each in (policy.unadapted(), policy):
        motion = each.motions(target)
        if fault := faults(motion, assume=False)[0]:
            raise SimadaptError(f"this throw is not safe: {fault}")
        landings.append(domain.throw(motion, target[:, 2]).points[0])
        tracks.append(_track(domain, motion, landings[-1]))
    return build_spec(policy.workspace.arm, config), tracks, np.array(landings)


def _whole_arm(
    policy: WholeArmPolicy, target: np.ndarray, config: DomainConfig
) -> tuple[mujoco.MjSpec, list[np.ndarray], np.ndarray]:
    """As `_in_plane`, with the gripper's mean delay."""
    from adapt.throwing.whole_arm.simulation import SimulatedArm

    arm, tracks, landings = policy.workspace.arm, [], []
    simulated, spec = SimulatedArm(arm, config), mujoco.MjSpec.from_string(arm.xml)
    ball = spec.worldbody.add_body()
    ball.add_freejoint()
    ball.add_geom(size=[arm.ball_radius_m, 0, 0], rgba=_BALL_RGBA)
    for each in (policy.unadapted(), policy):
        motion, opens_s = each.throw_at(target[0])
        freed = opens_s + simulated.config.release_delay_s
        (position,), (velocity,) = simulated.launches(motion, np.array([freed]))
        landings.append(fly(position, velocity, target[0, 2], config.drag_per_m))
        times = np.arange(0, freed + _LONGEST_FLIGHT_S, _FRAME_S)
        q = simulated.states(motion, times)[0]
        flown = (times - freed).clip(0)[:, None]
        path, speeds = advance(position, velocity, flown, config.drag_per_m)
        path = np.where(flown > 0, path, arm.chain.pose(q).position)
        last = np.argmax((flown[:, 0] > 0) & (speeds[:, 2] < 0) & (path[:, 2] < target[0, 2]))
        path[last] = np.where(np.isnan(landings[-1]), path[last], landings[-1])
        joints = np.tile(arm.model.qpos0, (len(q), 1))
        joints[:, arm.throwing] = q
        tracks.append(np.hstack([joints, path, np.tile([1, 0, 0, 0], (len(q), 1))])[: last + 1])
    return spec, tracks, np.array(landings)


def _track(domain: MujocoDomain, motion: Motions, landing: np.ndarray) -> np.ndarray:
    """`qpos` for each frame. Once free, the ball follows the flight that the domain scores."""
    model, dt = domain.model, domain.config.timestep_s
    stride, braking = max(1, round(_FRAME_S / dt)), motion.duration[0] - motion.release_time[0]
    states = domain.simulate(motion, braking)[0][0, :, 1 : 1 + model.nq]
    if np.isnan(landing).any():
        return states[::stride]
    release = len(states) - round(braking / dt)
    track, (position, velocity) = (
        list(states[release::-stride][::-1]),
        domain.release_states(motion)[0],
    )
    while velocity[2] > 0 or position[2] > landing[2]:
        position, velocity = advance(position, velocity, stride * dt, domain.config.drag_per_m)
        release += stride
        track.append(states[min(release, len(states) - 1)].copy())
        track[-1][-7:-4] = position
    track[-1][-7:-4] = landing
    return np.array(track)


def _stage(spec: mujoco.MjSpec, target: np.ndarray) -> mujoco.MjModel:
    spec.add_texture(
        type=mujoco.mjtTexture.mjTEXTURE_SKYBOX, builtin=mujoco.mjtBuiltin.mjBUILTIN_FLAT,
        rgb1=[0.93, 0.95, 0.98], rgb2=[0.93, 0.95, 0.98], width=8, height=48,
    )  # fmt: skip
    spec.geom("floor").rgba, spec.geom("floor").size = [0.74, 0.77, 0.8, 1], [0, 0, 0.5]
    spec.geom("floor").pos = [0, 0, min(0, target[2] - 0.03)]
    spec.worldbody.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        dir=[0, 0.2, -1],
        diffuse=[0.6] * 3,
        specular=[0, 0, 0],
        castshadow=False,
    )
    spec.visual.headlight.ambient, spec.visual.headlight.diffuse = [0.35] * 3, [0.35] * 3
    top = target - [0, 0, BALL_RADIUS_M]
    for radius, depth, colour in (
        (0.09, 0.008, [0.8, 0.1, 0.1, 1]),
        (0.008, abs(top[2]) + 0.01, [0.3, 0.3, 0.3, 1]),
    ):
        ends = [*top, *(top - [0, 0, depth])]
        spec.worldbody.add_geom(
            type=mujoco.mjtGeom.mjGEOM_CYLINDER,
            fromto=ends,
            size=[radius, 0, 0],
            rgba=colour,
            contype=0,
            conaffinity=0,
        )
    return spec.compile()


def _camera(policy: AnyPolicy, target: np.ndarray, ball_heights: np.ndarray) -> mujoco.MjvCamera:
    """From the side, with the arm, the flight and the target in view."""
    arm, camera = policy.workspace.arm, mujoco.MjvCamera()
    length = arm.chain.lengths.sum() if isinstance(arm, Arm) else arm.chain.length
    ahead = (target - arm.pivot) * [1, 1, 0]
    distance, height = np.linalg.norm(ahead), max(length + 0.3, ball_heights.max())
    left, right = -0.7 * length, distance + 0.5
    camera.lookat = arm.pivot + ahead / distance * (left + right) / 2 + [0, 0, 0.5 * height]
    camera.distance, camera.elevation = max(0.9 * (right - left), 1.6 * height), -10
    camera.azimuth = 90 + np.degrees(np.arctan2(ahead[1], ahead[0]))
    return camera


def _add_trail(scene: mujoco.MjvScene, points: np.ndarray) -> None:
    for point in points:
        size, colour = np.full(3, 0.011), np.array(_BALL_RGBA, np.float32)
        sphere = mujoco.mjtGeom.mjGEOM_SPHERE
        mujoco.mjv_initGeom(
            scene.geoms[scene.ngeom], sphere, size, point.copy(), np.eye(3).ravel(), colour
        )
        scene.ngeom += 1
