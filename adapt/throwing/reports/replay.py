"""An animation of the arm throwing at one target, before and after adaptation."""

from pathlib import Path

import mujoco
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from adapt.errors import SimadaptError
from adapt.experiments.comparison import millimetres
from adapt.progress import progress
from adapt.rendering import make_renderer
from adapt.throwing.ballistics import advance
from adapt.throwing.domains.config import DomainConfig
from adapt.throwing.domains.dynamic import MujocoDomain
from adapt.throwing.domains.physics import BALL_RADIUS_M, build_spec
from adapt.throwing.motion import Motions
from adapt.throwing.policy import Policy
from adapt.throwing.safety import faults

_WIDTH, _HEIGHT = 480, 300
_FRAME_S = 0.02  # of simulated time, shown at half speed
_FRAME_MS, _LAST_FRAME_MS = 40, 1800


def render_replay(
    policy: Policy, target: np.ndarray, config: DomainConfig, path: Path
) -> list[float]:
    """Write a GIF of the throws at `target` (1, 3). Gives their errors, NaN for a miss."""
    if config.engine != "mujoco":
        raise SimadaptError("replay shows a MuJoCo domain: add domain=dynamic")
    domain = MujocoDomain(policy.workspace.arm, config)
    labels, errors, tracks = ["unadapted", f"after {policy.throws} throws"], [], []
    for each in (policy.unadapted(), policy):
        motion = each.motions(target)
        if fault := faults(motion, assume=False)[0]:
            raise SimadaptError(f"this throw is not safe: {fault}")
        landing = domain.throw(motion, target[:, 2]).points[0]
        errors.append(float(np.linalg.norm(landing - target[0])))
        tracks.append(_track(domain, motion, landing))

    model, camera = _stage(policy, config, target[0])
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


def _stage(
    policy: Policy, config: DomainConfig, target: np.ndarray
) -> tuple[mujoco.MjModel, mujoco.MjvCamera]:
    arm = policy.workspace.arm
    spec = build_spec(arm, config)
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
    camera, length = mujoco.MjvCamera(), arm.chain.lengths.sum()
    ((distance, _),), (yaw,) = arm.facing(target[None])
    height, left, right = arm.chain.origin[1] + length, -0.7 * length, distance + 0.5
    camera.lookat = arm.in_space(np.array([(left + right) / 2, 0.5 * height]), yaw)
    camera.distance, camera.azimuth, camera.elevation = (
        max(0.9 * (right - left), 1.6 * height),
        90 + np.degrees(arm.heading + yaw),
        -10,
    )
    return spec.compile(), camera


def _add_trail(scene: mujoco.MjvScene, points: np.ndarray) -> None:
    for point in points:
        size, colour = np.full(3, 0.011), np.array([0.9, 0.35, 0.05, 1], np.float32)
        sphere = mujoco.mjtGeom.mjGEOM_SPHERE
        mujoco.mjv_initGeom(
            scene.geoms[scene.ngeom], sphere, size, point.copy(), np.eye(3).ravel(), colour
        )
        scene.ngeom += 1
