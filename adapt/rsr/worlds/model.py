"""One MuJoCo model from a robot, props, lights and a camera."""

import mujoco
import numpy as np

from adapt.rsr.worlds import textures
from adapt.rsr.worlds.props import LIKE_THE_PLANE, Prop, numbers, textured
from adapt.rsr.worlds.sensor import Mount

_TIMESTEP_S = 0.005


def build_model(
    mount: Mount, robot: tuple[str, str, str], props: list[Prop], rng: np.random.Generator
) -> mujoco.MjModel:
    """The robot collides with the plane and with solid props. Light is drawn at random."""
    height = mount.position[2]
    lights = "".join(
        f'<light directional="true" pos="{numbers(mount.looks_at[:2])} {height}" '
        f'dir="{numbers(rng.uniform(-0.8, 0.8, 2))} -1" specular="0.1 0.1 0.1" '
        f'diffuse="{numbers(rng.uniform(0.15, 0.45) * rng.uniform(0.85, 1.15, 3))}"/>'
        for _ in range(2)
    )
    yaw, look = rng.uniform(0, np.pi), textured(rng)
    plane = _plane(mount, f'euler="0 0 {yaw}" {look}')
    placed = "".join(prop.mjcf(number) for number, prop in enumerate(props))
    placed = placed.replace(LIKE_THE_PLANE, look)
    ambient = numbers([rng.uniform(0.2, 0.45)] * 3)
    return mujoco.MjModel.from_xml_string(
        _document(mount, 1, lights + plane + robot[0] + placed, robot[1], robot[2], ambient)
    )


def build_assets(mount: Mount, meshes: str, rng: np.random.Generator) -> mujoco.MjModel:
    """What a renderer keeps: the plane, the robot's `meshes`, and the textures in full."""
    document = _document(mount, textures.SIZE, _plane(mount, ""), "", meshes, "0 0 0")
    model = mujoco.MjModel.from_xml_string(document)
    model.tex_data[:] = textures.random_textures(rng).ravel()
    return model


def _plane(mount: Mount, attributes: str) -> str:
    size = numbers([2 * mount.position[2]] * 3)
    return (
        f'<geom name="plane" type="plane" size="{size}" contype="0" conaffinity="1" {attributes}/>'
    )


def _document(
    mount: Mount, texture_size: int, world: str, actuators: str, meshes: str, ambient: str
) -> str:
    height = mount.position[2]
    assets = "".join(
        f'<texture name="t{n}" type="2d" builtin="flat" width="{texture_size}" '
        f'height="{texture_size}"/><material name="m{n}" texture="t{n}" texuniform="true" '
        f'texrepeat="{numbers([(3 + 2 * (n % 4)) / height] * 2)}"/>'
        for n in range(textures.COUNT)
    )
    return f"""<mujoco>
      <compiler angle="radian"/>
      <option timestep="{_TIMESTEP_S}" integrator="implicitfast"/>
      <statistic extent="{height}" center="{numbers(mount.looks_at)}"/>
      <visual>
        <quality offsamples="0" numslices="14" numstacks="6" numquads="1" shadowsize="1024"/>
        <map znear="0.1" zfar="4"/>
        <headlight ambient="{ambient}" diffuse="0.1 0.1 0.1" specular="0 0 0"/>
      </visual>
      <default><geom contype="1" conaffinity="0"/></default>
      <asset>{meshes}{assets}<material name="black" rgba="0 0 0 1" specular="0"/></asset>
      <worldbody>{mount.mjcf()}{world}</worldbody>
      <actuator>{actuators}</actuator>
    </mujoco>"""
