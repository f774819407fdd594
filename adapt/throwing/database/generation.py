"""The kinematic database: planned throws over an arm's region, encoded as DMPs."""

from copy import replace
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import ClassVar

import numpy as np

from adapt.cache import cached, source_fingerprint
from adapt.errors import SimadaptError, check_range
from adapt.storage import load_stored, save_stored
from adapt.throwing.arms.assembly import build_arm
from adapt.throwing.arms.config import RobotConfig, ToolConfig
from adapt.throwing.ballistics import launch_speed
from adapt.throwing.database.encoding import decode, encode, release_states
from adapt.throwing.database.releases import plan_releases
from adapt.throwing.database.workspace import Workspace, work_out
from adapt.throwing.safety import kinematic_faults
from adapt.throwing.targets import TargetsConfig

FORMAT_VERSION = 2
PAPER_SIZE = 3247
SIZE_LIMITS = (200, 500_000)
_PA10_X = [1.2, 1.9]  # the same for every tool and height, so that results can be compared
_CHUNK = 1024
_WHOLE_ARM_KEYS = {
    "targets": ("distance", "bearing_deg", "entry_deg"),
    "tool": ("release_delay_s", "release_jitter_s", "ball_radius_m"),
}


@dataclass(frozen=True)
class Database:
    """Planned throws, and the workspace that they cover."""

    workspace: Workspace
    targets: np.ndarray
    """(N, 2) x and z. Its first n rows cover the workspace's region evenly, for every n."""
    values: np.ndarray
    """(N, 67)"""

    def save(self, folder: Path) -> None:
        """Write `database.json` and `database.npz`."""
        arrays = {"targets": self.targets, "values": self.values}
        save_stored(folder, "database", FORMAT_VERSION, asdict(self.workspace), arrays)

    @classmethod
    def load(cls, folder: Path) -> Database:
        """Read what `save` wrote, in this version or an earlier one."""
        meta, arrays = load_stored(folder, "database", FORMAT_VERSION)
        return cls(Workspace.from_stored(meta), arrays["targets"], arrays["values"])


def code_version() -> str:
    """Part of the key of all that throwing caches."""
    return source_fingerprint("adapt.throwing", "adapt.arms", "dmp")


def generate_database(workspace: Workspace, size: int = PAPER_SIZE) -> Database:
    """Plan and encode `size` throws over the workspace's region."""
    arm, region = workspace.arm, workspace.region
    # The rim comes first: networks fit worst there, and the arm is nearest its limits.
    rim = region.rim(16, 8)[:-1]
    targets = np.vstack([rim, region.scattered(size - len(rim))])
    values = []
    for chunk in np.array_split(targets, -(-size // _CHUNK)):
        planned = plan_releases(arm, chunk)
        # A DMP rounds off the peak of speed, by a few millimetres of landing: make up for it.
        lacking = launch_speed(*release_states(encode(arm, planned)), chunk)
        values.append(encode(arm, replace(planned, qd=planned.qd * lacking[:, None])))
        for (x, z), fault in zip(chunk, kinematic_faults(decode(arm, values[-1])), strict=True):
            if fault:
                raise SimadaptError(f"the target x={x:.2f}, z={z:.2f} is out of reach: {fault}")
    return Database(workspace, targets, np.vstack(values))


@dataclass
class DatabaseConfig:
    """All that a database depends on."""

    exports: ClassVar[bool] = True
    """Whether the throws are for a real arm, and so must keep assumed limits as well as known."""
    robot: RobotConfig = field(default_factory=RobotConfig)
    tool: ToolConfig = field(default_factory=ToolConfig)
    targets: TargetsConfig = field(default_factory=TargetsConfig)
    size: int = PAPER_SIZE
    """Throws in the kinematic database."""

    def __post_init__(self) -> None:
        check_range("size", self.size, *SIZE_LIMITS)
        if not self.robot.joints:
            if self.tool.kind != "gripper":
                raise SimadaptError(
                    "robot.joints= is needed for a spoon; with tool=gripper the whole arm throws"
                )
            return
        for group, keys in _WHOLE_ARM_KEYS.items():
            given = getattr(self, group)
            for key in keys:
                if getattr(given, key) != getattr(type(given)(), key):
                    raise SimadaptError(
                        f"{group}.{key} needs a whole arm: robot=custom tool=gripper, and no "
                        "robot.joints"
                    )

    def database(self) -> Database:
        """From the cache, or else generated now."""
        robot, targets = self.robot, self.targets
        if not robot.joints:
            raise SimadaptError("robot.joints= is needed here; `throw` and `tune` take a whole arm")
        if robot.is_pa10:
            robot = replace(robot, yaw_joint=robot.yaw_joint or ("S1" if targets.y else None))
            targets = replace(targets, x=targets.x or _PA10_X)
        arm = build_arm(robot, self.tool)

        def build(folder: Path) -> None:
            generate_database(work_out(arm, targets, self.exports), self.size).save(folder)

        settings = [code_version(), asdict(arm), targets, self.size, self.exports]
        return cached("databases", settings, build, Database.load)
