"""Any model file's arm, reduced to the joints that carry its tool."""

import itertools
from functools import cached_property

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from adapt.arms.clearance import CLEARANCE_M, segments
from adapt.arms.kinematics import Frame, couplings, frame, joints_above, posed
from adapt.arms.model_file import ModelFile, ranges
from adapt.arms.reaching.surfaces import enclosing_spheres, surface
from adapt.arms.standalone import Standalone
from adapt.errors import SimadaptError

GRIPPER_M = 0.15
"""The length that is assumed of a gripper which the model lacks."""
_ROD_RADIUS_M = 0.045
_HIDDEN = 3  # MuJoCo draws the geom groups below this one
_LEAST_JOINTS = 4


class Manipulator:
    """A serial arm whose tool points along the z axis of `site`. Lengths are in metres.

    It keeps one `mujoco.MjData` to compute in, so threads must not share it.

    Args:
        site: a site, body or link. By default, the flange of the longest chain of joints.
        tool_m: how far beyond the site the tool point is. By default it is at the fingertips
            where the model has fingers, and `GRIPPER_M` beyond the site where it has none.
        turn: how far the model's frame is turned about z in the frame to work in, in radians.
        height_m: how far the model's origin is above the floor.
        guessed: a link whose shape is only a guess, counted from 1. The line between its two joints
            is then kept clear too.

    Attributes:
        spec, model: the arm alone with a floor, its J joints, and sites `flange` and `tool`.
        names, low, high, speeds: (J,) of the joints, from the base outwards; infinite where the
            file states no limit.
        home: (J,) the file's first keyframe, or else the middle of each range.
        hand: the bodies of `model` that are its hand; none if it has no fingers.
    """

    clearance_m = CLEARANCE_M
    """How far apart its own links must stay."""

    def __init__(
        self,
        file: ModelFile,
        site: str | None = None,
        tool_m: float | None = None,
        turn: float = 0,
        height_m: float = 0,
        guessed: int | None = None,
    ) -> None:
        source, data = file.model, posed(file, {})
        flange = frame(source, data, site) if site else _flange(source, data)
        chain = _checked_chain(file, flange.body)
        below = [b for b in range(source.nbody) if _descends(source, b, flange.body)]
        has_fingers = any(joints_above(source, b) != chain for b in below)
        if tool_m is None:
            shapes = surface(source, data, np.flatnonzero(np.isin(source.geom_bodyid, below)))
            along = (shapes[:, :3] - flange.position) @ flange.rotation[:, 2]
            tool_m = round(along.max(initial=0), 3) if has_fingers else GRIPPER_M
        self.tool_m, self.guessed = float(tool_m), guessed
        self.names = tuple(source.joint(j).name or f"joint_{j}" for j in chain)
        self.low, self.high = ranges(source)[chain].T
        self.speeds = np.array([file.ratings.get(n, {}).get("speed", np.inf) for n in self.names])
        middle = (self.low.clip(-np.pi) + self.high.clip(max=np.pi)) / 2
        home = source.key_qpos[0, source.jnt_qposadr[chain]] if source.nkey else middle
        self.home = home.clip(self.low, self.high)

        copy = Standalone(source, data, flange.body, Rotation.from_euler("z", turn).as_matrix())
        for joint in copy.spec.joints:
            if joint.name not in self.names:
                copy.spec.delete(joint)
        axes = _quaternion(copy.rotation @ flange.rotation)
        for name, beyond_m in ("flange", 0), ("tool", self.tool_m):
            place = copy.place(flange.body, flange.position + beyond_m * flange.rotation[:, 2])
            copy.bodies[flange.body].add_site(name=name, pos=place, quat=axes, group=_HIDDEN)
        _add_appearance(copy)
        for body in copy.spec.worldbody.bodies:
            body.pos[2] += height_m
        self.spec, self.model = copy.spec, copy.spec.compile()
        self.hand = [copy.bodies[body].id for body in below if has_fingers]
        self._data, self._tool = mujoco.MjData(self.model), self.model.site("tool").id
        self._links = segments(self.model, list(self.names))
        self._link_bodies = np.array([0, *self.model.jnt_bodyid])

    def posed(self, joints: np.ndarray) -> mujoco.MjData:
        """The model at `joints` (J,), until the next call of any method."""
        self._data.qpos[:] = joints
        mujoco.mj_kinematics(self.model, self._data)
        return self._data

    def tool(self, joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The tool point (3,), and the unit direction (3,) in which the tool points."""
        data = self.posed(joints)
        return data.site_xpos[self._tool].copy(), data.site_xmat[self._tool, 2::3].copy()

    def spheres(self, joints: np.ndarray) -> np.ndarray:
        """(S, 4) centres and radii of spheres that hold the whole arm and its gripper."""
        links, local = self._spheres
        data, bodies, placed = self.posed(joints), self._link_bodies[links], local.copy()
        turned = data.xmat.take(bodies, 0).reshape(-1, 3, 3) @ local[:, :3, None]
        placed[:, :3] = data.xpos.take(bodies, 0) + turned[..., 0]
        return placed

    @property
    def sphere_links(self) -> np.ndarray:
        """(S,) how many joints lie between the base and each of `spheres`."""
        return self._spheres[0]

    def jacobians(self, joints: np.ndarray, points: np.ndarray, links: np.ndarray) -> np.ndarray:
        """(N, J, 3) the speed that each joint gives to (N, 3) `points`, which are on `links`."""
        data = self.posed(joints)
        swept = np.cross(data.xaxis, points[:, None] - data.xanchor)
        slides = self.model.jnt_type == mujoco.mjtJoint.mjJNT_SLIDE.value
        swept[:, slides] = data.xaxis[slides]
        return swept * (np.arange(len(self.names)) < links[:, None])[..., None]

    def surface(self, joints: np.ndarray, stride: int = 1, guessed: bool = True) -> np.ndarray:
        """(N, 6) points on the arm as a camera would see it, and their outward normals.

        There is about one to `stride` square centimetres. The `guessed` link can be left out.
        """
        shapes, data = self._appearance, self.posed(joints)
        placed = []
        for link, (body, local) in enumerate(zip(self._link_bodies, shapes, strict=True)):
            if link == self.guessed and not guessed:
                continue
            axes = data.xmat[body].reshape(3, 3)
            turned = (local[::stride].reshape(-1, 3) @ axes.T).reshape(-1, 6)
            turned[:, :3] += data.xpos[body]
            placed.append(turned)
        return np.vstack(placed)

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """The geoms that must keep apart: of two links, or of a link and the file's furniture.

        Pairs that touch in most poses do so by design, and are left out.
        """
        model, rng = self.model, np.random.default_rng(0)
        solid, links = np.flatnonzero(model.geom_contype), self._links[model.geom_bodyid]
        on_arm = self._on_arm
        pairs = [
            (a, b)
            for a, b in itertools.combinations(solid.tolist(), 2)
            if abs(links[a] - links[b]) > (1 if on_arm[a] and on_arm[b] else 0)
        ]
        poses = rng.uniform(self.low.clip(-np.pi), self.high.clip(max=np.pi), (9, len(self.names)))
        gaps = np.array([self._gaps(joints, pairs, 3 * CLEARANCE_M) for joints in poses])
        # A link that is often under the floor is no exception: only one that never leaves it is.
        usual = np.where([on_arm[a] for a, _ in pairs], np.median(gaps, axis=0), gaps.max(axis=0))
        return [pair for pair, gap in zip(pairs, usual, strict=True) if gap > 2 * CLEARANCE_M]

    def own_gap(self, joints: np.ndarray) -> float:
        """The least distance between any of `pairs`, or `clearance_m` if that is less."""
        data, (a, b) = self.posed(joints), self._pair_columns
        apart = np.linalg.norm(data.geom_xpos[a] - data.geom_xpos[b], axis=1)
        apart = np.where(self.model.geom_rbound[a] > 0, apart, data.geom_xpos[b, 2])  # the floor
        near = apart < self.model.geom_rbound[a] + self.model.geom_rbound[b] + CLEARANCE_M
        pairs = list(zip(a[near].tolist(), b[near].tolist(), strict=True))
        return min(self._gaps(joints, pairs, CLEARANCE_M), default=CLEARANCE_M)

    @cached_property
    def _pair_columns(self) -> np.ndarray:
        return np.array(self.pairs, int).reshape(-1, 2).T

    def _gaps(self, joints: np.ndarray, pairs: list[tuple[int, int]], most_m: float) -> list[float]:
        data = self.posed(joints)
        return [mujoco.mj_geomDistance(self.model, data, a, b, most_m, None) for a, b in pairs]

    @property
    def _on_arm(self) -> np.ndarray:
        roots = self.model.body_rootid
        return roots[self.model.geom_bodyid] == roots[self.model.jnt_bodyid[0]]

    def _surfaces(self, geoms: np.ndarray) -> list[np.ndarray]:
        """For each link, the surface of those of `geoms` that are on it, in its own frame."""
        # In the reference pose, the axes of every body are the world's.
        data, links = self.posed(self.model.qpos0), self._links[self.model.geom_bodyid]
        return [
            surface(self.model, data, np.flatnonzero(geoms & self._on_arm & (links == link)))
            - np.append(data.xpos[body], np.zeros(3))
            for link, body in enumerate(self._link_bodies)
        ]

    @cached_property
    def _solid(self) -> list[np.ndarray]:
        return self._surfaces(self.model.geom_contype > 0)

    @cached_property
    def _appearance(self) -> list[np.ndarray]:
        drawn = self.model.geom_group < _HIDDEN
        return self._solid if self.model.geom_contype.all() else self._surfaces(drawn)

    @cached_property
    def _spheres(self) -> tuple[np.ndarray, np.ndarray]:
        spheres = [enclosing_spheres(points) for points in self._solid]
        # The gripper may be missing from the model, or open where the model has it closed.
        data = self.posed(self.model.qpos0)
        rods = {len(self.names): (data.site("flange").xpos, data.site("tool").xpos)}
        if self.guessed:
            rods[self.guessed] = tuple(data.xanchor[self.guessed - 1 : self.guessed + 1])
        for link, (start, end) in rods.items():
            line = np.linspace(start, end, 2 + int(np.linalg.norm(end - start) / 0.035))
            line -= data.xpos[self._link_bodies[link]]
            spheres[link] = np.vstack([spheres[link], np.insert(line, 3, _ROD_RADIUS_M, axis=1)])
        return np.repeat(np.arange(len(spheres)), list(map(len, spheres))), np.vstack(spheres)


def _quaternion(rotation: np.ndarray) -> np.ndarray:
    return Rotation.from_matrix(rotation).as_quat(scalar_first=True)


def _descends(model: mujoco.MjModel, body: int, ancestor: int) -> bool:
    while body > ancestor:
        body = model.body_parentid[body]
    return body == ancestor


def _flange(model: mujoco.MjModel, data: mujoco.MjData) -> Frame:
    """The farthest frame along the axis of the last joint before the fingers branch off."""
    chains = [joints_above(model, body) for body in range(model.nbody)]
    longest = max(chains, key=len)
    if not longest:
        raise SimadaptError("robot.model: it has no joints")
    last = longest[-1]
    for depth in range(1, len(longest)):
        if len({c[depth] for c in chains if len(c) > depth and c[:depth] == longest[:depth]}) > 1:
            last = longest[depth - 1]
            break
    on_link = model.body_weldid == model.jnt_bodyid[last]
    frames = [(b, data.xpos[b], data.xmat[b]) for b in np.flatnonzero(on_link)]
    frames += [
        (b, data.site_xpos[s], data.site_xmat[s])
        for s, b in enumerate(model.site_bodyid)
        if on_link[b]
    ]
    beyond = [
        ((position - data.xanchor[last]) @ axes[2::3], index)
        for index, (_, position, axes) in enumerate(frames)
        if abs(axes[2::3] @ data.xaxis[last]) > 0.999
        and np.linalg.norm(np.cross(position - data.xanchor[last], data.xaxis[last])) < 0.005
    ]
    if not beyond:
        raise SimadaptError(
            f"robot.site is needed: no frame has its z axis along {model.joint(last).name}"
        )
    body, position, axes = frames[max(beyond)[1]]
    return Frame(int(body), position.copy(), axes.reshape(3, 3).copy())


def _checked_chain(file: ModelFile, body: int) -> list[int]:
    chain = joints_above(file.model, body)
    if len(chain) < _LEAST_JOINTS:
        raise SimadaptError(
            f"robot.site is moved by {len(chain)} joints, and pointing a tool down at a place "
            f"takes at least {_LEAST_JOINTS}"
        )
    tied = [name for j in chain if (name := file.model.joint(j).name) in file.mimics]
    tied += [name for name, joints in couplings(file.model) if joints & set(chain)]
    if tied:
        raise SimadaptError(f"robot.model: {tied[0]} ties the arm's joints, which must be free")
    return chain


def _add_appearance(copy: Standalone) -> None:
    """Give the copy the shapes that are only drawn, and hide the solid ones that they stand for."""
    model, data = copy.model, copy.data
    solid = (model.geom_contype | model.geom_conaffinity) != 0
    drawn = (
        ~solid & (model.geom_group < _HIDDEN) & np.isin(model.geom_bodyid, list(copy.bodies)[1:])
    )
    for geom in np.flatnonzero(drawn):
        index = model.geom_bodyid[geom]
        for own in copy.bodies[index].geoms:
            own.group = _HIDDEN if own.contype else 0
        material = model.geom_matid[geom]
        added = copy.bodies[index].add_geom(
            type=mujoco.mjtGeom(model.geom_type[geom]),
            size=model.geom_size[geom],
            pos=copy.place(index, data.geom_xpos[geom]),
            quat=_quaternion(copy.rotation @ data.geom_xmat[geom].reshape(3, 3)),
            rgba=model.geom_rgba[geom] if material < 0 else model.mat_rgba[material],
            contype=0,
            conaffinity=0,
        )
        if added.type == mujoco.mjtGeom.mjGEOM_MESH:
            added.meshname = f"drawn {geom}"
            vertices, faces = _coarse_mesh(model, model.geom_dataid[geom])
            mesh = copy.spec.add_mesh(name=added.meshname, uservert=vertices, userface=faces)
            mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL


def _coarse_mesh(model: mujoco.MjModel, index: int) -> tuple[np.ndarray, np.ndarray]:
    """Flat vertices and faces, without the detail that a depth camera cannot see."""
    vertices = model.mesh_vert[model.mesh_vertadr[index] :][: model.mesh_vertnum[index]]
    faces = model.mesh_face[model.mesh_faceadr[index] :][: model.mesh_facenum[index]]
    cell_m = min(0.012, np.ptp(vertices, axis=0).max() / 8)
    _, kept, merged = np.unique(vertices // cell_m, axis=0, return_index=True, return_inverse=True)
    faces = merged[faces]
    return vertices[kept].ravel(), faces[(faces != np.roll(faces, 1, axis=1)).all(1)].ravel()
