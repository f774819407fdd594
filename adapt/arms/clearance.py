"""What comes too near what, in a model that `standalone` has made."""

import itertools

import mujoco
import numpy as np

CLEARANCE_M = 0.01
OBSTACLE = "obstacle"
"""How the names of the bodies start that are no part of the arm."""
_HOUSING_M = 0.15  # from a joint: what its link touches farther away is not its housing


def exclude_housings(spec: mujoco.MjSpec, joints: list[str]) -> None:
    """Let the shapes overlap that do so by design, because they meet at a joint.

    Those are the pairs that touch in the reference pose with at most one of the moving `joints`
    between them. The floor and obstacles count only if they touch close to the first joint.
    """
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    segment = segments(model, joints)
    pairs = np.sort(model.geom_bodyid[data.contact.geom], axis=1)
    afar = np.linalg.norm(data.contact.pos - data.joint(joints[0]).xanchor, axis=1) > _HOUSING_M
    for pair in np.unique(pairs, axis=0):
        names = [model.body(body).name for body in pair]
        outside = pair[0] == 0 or any(name.startswith(OBSTACLE) for name in names)
        strikes = outside and segment[pair].any() and afar[(pairs == pair).all(1)].any()
        if np.ptp(segment[pair]) <= 1 and not strikes:
            spec.add_exclude(bodyname1=names[0], bodyname2=names[1])


def guard_tip(spec: mujoco.MjSpec, tip: str, joints: list[str]) -> None:
    """Have the geom `tip` clear the link before the last of `joints`, if it ever can.

    MuJoCo never collides neighbouring links, but a long tool can fold back into the forearm.
    """
    model = spec.compile()
    data, last, tip_id = mujoco.MjData(model), model.joint(joints[-1]), model.geom(tip).id
    segment = segments(model, joints)[model.geom_bodyid]
    forearm = np.flatnonzero(segment == len(joints) - 1).tolist()
    clears = set()
    for angle in np.linspace(*(last.range if last.limited[0] else (-np.pi, np.pi)), 13):
        data.qpos[last.qposadr[0]] = angle
        mujoco.mj_kinematics(model, data)
        clears |= {
            geom
            for geom in forearm
            if mujoco.mj_geomDistance(model, data, tip_id, geom, 1.0, None) > 3 * CLEARANCE_M
        }
    for geom in spec.geoms:
        if geom.id in clears:
            geom.name = (
                geom.name or f"{shape_name(model, geom.id).removeprefix('the ')} ({geom.id})"
            )
            spec.add_pair(geomname1=tip, geomname2=geom.name, margin=CLEARANCE_M)


def segments(model: mujoco.MjModel, joints: list[str]) -> np.ndarray:
    """(bodies,) how many of `joints` lie between the world and each body."""
    starts = [model.joint(name).bodyid[0] for name in joints]
    segment = np.zeros(model.nbody, int)
    for body in range(1, model.nbody):
        segment[body] = segment[model.body_parentid[body]] + starts.count(body)
    return segment


def collision(model: mujoco.MjModel, data: mujoco.MjData) -> str | None:
    """What is too near what, once MuJoCo has found the contacts of `data`."""
    if not data.ncon:
        return None
    moving, other = sorted(
        data.contact.geom[0], key=lambda geom: -model.body_weldid[model.geom_bodyid[geom]]
    )
    near = f"comes within {100 * CLEARANCE_M:g} cm of"
    return f"{shape_name(model, moving)} {near} {shape_name(model, other)}"


def obstacle_on(model: mujoco.MjModel, data: mujoco.MjData, path: np.ndarray) -> str | None:
    """The obstacle, if any, that the line through the points `path` (N, 3) passes through."""
    obstacles = [
        geom
        for geom, body in enumerate(model.geom_bodyid)
        if model.body(body).name.startswith(OBSTACLE)
    ]
    for geom, (start, end) in itertools.product(obstacles, itertools.pairwise(path)):
        if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH:
            share = mujoco.mj_rayMesh(model, data, geom, start, end - start)
        else:
            shape = data.geom_xpos[geom], data.geom_xmat[geom], model.geom_size[geom]
            share = mujoco.mju_rayGeom(*shape, start, end - start, model.geom_type[geom])
        if 0 <= share <= 1:
            return shape_name(model, geom)
    return None


def shape_name(model: mujoco.MjModel, geom: int) -> str:
    """The shape `geom`, in words: by its own name, or else by the joint that moves it."""
    if model.geom(geom).name:
        return f"the {model.geom(geom).name}"
    moved = model.body(model.body_weldid[model.geom_bodyid[geom]])
    return f"the link of {model.joint(moved.jntadr[0]).name}" if moved.id else "the base"
