"""An arm with its tool, ready to throw."""

import functools
from copy import replace
from dataclasses import dataclass, field
from xml.etree import ElementTree

import mujoco
import numpy as np

from adapt.arms.kinematics import joints_above
from adapt.arms.limits import Limits
from adapt.arms.model_file import ranges
from adapt.arms.ratings import CAUTIOUS
from adapt.throwing.arms.kinematics import Chain

TOOL = "tool"
"""The body at the ball's centre: z points along the tool, and x the way that a spoon opens."""

# No maker's figures were found. These leave room for any throw within the arm's speed limits.
_PA10_ASSUMED = {"acceleration": [20.0, 40.0, 120.0], "jerk": [10_000.0, 20_000.0, 60_000.0]}


@functools.lru_cache(maxsize=8)
def compiled(xml: str) -> mujoco.MjModel:
    """The model of `xml`, which all callers share."""
    return mujoco.MjModel.from_xml_string(xml)


class ArmModel:
    """What any arm's self-contained MJCF, `xml`, says of all its joints, fingers included."""

    xml: str

    @property
    def model(self) -> mujoco.MjModel:
        """Shared between arms with the same `xml`: read it, do not change it."""
        return compiled(self.xml)

    @functools.cached_property
    def joint_names(self) -> list[str]:
        return [self.model.joint(index).name for index in range(self.model.njnt)]

    @functools.cached_property
    def ranges(self) -> np.ndarray:
        """(joints, 2) position limits, infinite for a joint that turns freely."""
        return ranges(self.model)

    @functools.cached_property
    def torque_limits(self) -> np.ndarray:
        """(joints,), infinite where the model gives none."""
        return np.where(self.model.jnt_actfrclimited, self.model.jnt_actfrcrange[:, 1], np.inf)


@dataclass(frozen=True)
class Arm(ArmModel):
    """All that a policy needs to know of its robot, as plain values that can be stored.

    Positions are in the *base frame*, which is that of `xml`, with z up. The *plane's frame* is the
    base frame turned about `pivot` until throws go along +x.
    """

    xml: str
    """Self-contained MJCF with the tool, whose `qpos0` holds the joints that do not throw."""
    joints: list[str]
    """The three that throw. Each list of three below follows their order."""
    speed_limits: list[float]
    yaw_joint: str | None
    tool: str
    release_pose: list[float]
    """The joint positions that releases stay near."""
    pace: float = 1.0
    """Scales the duration of throws. Above 1, they need less torque and more room."""
    swing: list[float] | None = None
    """The joint speeds, with their signs, at the fastest release. None is overarm at the limits."""
    acceleration_limits: list[float | None] = field(default_factory=lambda: [None] * 3)
    jerk_limits: list[float | None] = field(default_factory=lambda: [None] * 3)
    """None where it is not known; see `assumed`."""
    approach_gains: list[float | None] = field(default_factory=lambda: [None] * 3)
    """A URDF's `k_position`: the speed allowed for each radian left before an end of the range."""
    followers: dict[str, tuple[str, float]] = field(default_factory=dict)
    """Each joint that mimics one that moves: its leader, and the ratio of their speeds."""
    heading: float = 0.0
    """The direction of throws at zero yaw, in radians anticlockwise from +x."""
    middle_yaw: float = 0.0
    """Yaws are given within half a turn of this, so that they are continuous over the targets."""
    frame_turn: float | None = 0.0
    """From the model file's frame to the base frame, in radians about z; None if not recorded."""
    built_in: bool = False
    """Whether this is the PA-10 that ships with simadapt."""
    unweighed: list[str] = field(default_factory=list)
    """The throwing joints whose links have no mass in the model."""
    remarks: list[str] = field(default_factory=list)
    """Sentences on how the model was read."""

    @functools.cached_property
    def throwing(self) -> list[int]:
        """Where the throwing joints stand among all joints."""
        return [self.joint_names.index(name) for name in self.joints]

    @functools.cached_property
    def commanded(self) -> list[int]:
        """Where the joints stand that carry the tool, or mimic one that moves. No finger does."""
        carrying = joints_above(self.model, self.model.body(TOOL).id)
        return sorted({*carrying, *map(self.joint_names.index, self.followers)})

    def assumed(self, kind: str) -> dict[str, float]:
        """The limits of `acceleration` or `jerk` that stand in for unknown ones, by joint."""
        values = _PA10_ASSUMED[kind] if self.built_in else [CAUTIOUS[kind]] * 3
        found = {}
        for name, known, value in zip(
            self.joints, getattr(self, f"{kind}_limits"), values, strict=True
        ):
            if known is None:
                ratios = [abs(ratio) for leader, ratio in self.followers.values() if leader == name]
                found[name] = value / max([1, *ratios])
        return found

    def limits(self, assume: bool = True) -> Limits:
        """Of the throwing joints. Unknown limits are `assumed`, or else infinite."""

        def filled(kind: str) -> np.ndarray:
            assumed = self.assumed(kind) if assume else {}
            known = zip(self.joints, getattr(self, f"{kind}_limits"), strict=True)
            return np.array([value or assumed.get(name, np.inf) for name, value in known])

        low, high = self.ranges[self.throwing].T
        speed = np.array(self.speed_limits)
        return Limits(self.joints, low, high, speed, filled("acceleration"), filled("jerk"))

    @property
    def full_swing(self) -> np.ndarray:
        """(3,) the joint speeds at the fastest release; slower ones keep their proportions."""
        return self.chain.signs * self.speed_limits if self.swing is None else np.array(self.swing)

    def reversed(self) -> Arm:
        """The arm throwing the opposite way, with its tool turned to face that way."""
        root = ElementTree.fromstring(self.xml)
        (tool,) = root.iterfind(f".//body[@name='{TOOL}']")
        w, x, y, z = map(float, tool.get("quat", "1 0 0 0").split())
        tool.set("quat", f"{-z} {y} {-x} {w}")  # half a turn about its own z
        heading = self.heading + (np.pi if self.heading <= 0 else -np.pi)
        return replace(self, xml=ElementTree.tostring(root, "unicode"), heading=heading)

    @functools.cached_property
    def _at_reference(self) -> mujoco.MjData:
        data = mujoco.MjData(self.model)
        mujoco.mj_kinematics(self.model, data)
        return data

    @functools.cached_property
    def chain(self) -> Chain:
        """The throwing joints, in the plane's frame."""
        data, still = self._at_reference, np.zeros(())
        points = self.turned(np.vstack([data.xanchor[self.throwing], data.body(TOOL).xpos]), still)
        links = np.diff(points[:, ::2], axis=0)
        signs = np.sign(
            data.xaxis[self.throwing] @ [-np.sin(self.heading), np.cos(self.heading), 0]
        )
        bends = np.diff(np.arctan2(*links.T), prepend=0.0)
        offsets = bends - signs * self.model.qpos0[self.throwing]
        return Chain(points[0, ::2], np.hypot(*links.T), signs, offsets)

    @functools.cached_property
    def tool_bend(self) -> float:
        """The pitch of the tool, less that of the line from the third joint to the ball."""
        x, y, z = self._at_reference.body(TOOL).xmat[2::3]
        pitch = np.arctan2(x * np.cos(self.heading) + y * np.sin(self.heading), z)
        bend = pitch - self.chain.pitches(self.model.qpos0[self.throwing])[2]
        return float((bend + np.pi) % (2 * np.pi) - np.pi)

    @functools.cached_property
    def plane_y(self) -> float:
        """The y of the ball, and so of the plane of the throw, in the plane's frame."""
        return float(self.turned(self._at_reference.body(TOOL).xpos, np.zeros(()))[1])

    @property
    def pivot(self) -> np.ndarray:
        """(3,) the point of the floor that the plane turns about."""
        if self.yaw_joint is None:
            return np.zeros(3)
        return self._at_reference.joint(self.yaw_joint).xanchor * [1, 1, 0]

    @property
    def yaw_range(self) -> np.ndarray:
        """(2,) the least and the greatest yaw that the yaw joint allows."""
        if self.yaw_joint is None:
            return np.zeros(2)
        index = self.joint_names.index(self.yaw_joint)
        travel = self.ranges[index] - self.model.qpos0[index]
        return np.sort(np.sign(self._at_reference.xaxis[index, 2]) * travel)

    def turned(self, points: np.ndarray, yaw: np.ndarray) -> np.ndarray:
        """`points` (..., 3) of the base frame, turned by `yaw` (...), in the plane's frame.

        So `turned(points, -yaw)` gives them as a throw with that yaw sees them.
        """
        return self._rotated(points, yaw - self.heading)

    def _rotated(self, points: np.ndarray, angle: np.ndarray) -> np.ndarray:
        x, y, z = np.moveaxis(points - self.pivot, -1, 0)
        cos, sin = np.cos(angle), np.sin(angle)
        return np.stack([cos * x - sin * y, sin * x + cos * y, z], -1) + self.pivot

    def facing(
        self, targets: np.ndarray, sideways: np.ndarray | float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The (x, z) in the plane, and its yaw, for `targets` (N, 3).

        `sideways` is how far to the left of the plane the ball is known to land.
        """
        if self.yaw_joint is None:
            return self.turned(targets, np.zeros(()))[:, ::2], np.zeros(len(targets))
        x, y, z = (targets - self.pivot).T
        beside = self.plane_y - self.pivot[1] + sideways
        ahead = np.sqrt(np.maximum(x * x + y * y - beside**2, 0))
        yaw = np.arctan2(y, x) - np.arctan2(beside, ahead) - self.heading
        yaw -= 2 * np.pi * np.round((yaw - self.middle_yaw) / (2 * np.pi))
        return np.stack([ahead + self.pivot[0], z], -1), yaw

    def in_space(self, planar: np.ndarray, yaw: np.ndarray) -> np.ndarray:
        """The points (..., 3) of the base frame that are at (x, z) in a plane turned by `yaw`."""
        return self._rotated(np.insert(planar, 1, self.plane_y, axis=-1), yaw + self.heading)

    def all_joints(
        self, q: np.ndarray, qd: np.ndarray, yaw: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Positions and speeds (N, T, joints), from the throwing joints' (N, T, 3) and yaw (N,)."""
        positions = np.tile(self.model.qpos0, (*q.shape[:2], 1))
        speeds = np.zeros_like(positions)
        positions[..., self.throwing], speeds[..., self.throwing] = q, qd
        if self.yaw_joint is not None:
            index = self.joint_names.index(self.yaw_joint)
            positions[..., index] += np.sign(self._at_reference.xaxis[index, 2]) * yaw[:, None]
        for name, (leader, ratio) in self.followers.items():
            follows, leads = self.joint_names.index(name), self.joint_names.index(leader)
            positions[..., follows] += ratio * (positions[..., leads] - self.model.qpos0[leads])
            speeds[..., follows] = ratio * speeds[..., leads]
        return positions, speeds
