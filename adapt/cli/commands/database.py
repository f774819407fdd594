"""Generate the kinematic throw database for an arm.

  robot=pa10 tool=spoon    or robot=custom, tool=gripper
  size=3247                throws
  targets.x=[lo,hi] targets.z=[lo,hi]
  out=DIR

Example: simadapt database size=10000 out=throws
"""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from adapt.throwing.database import DatabaseConfig


@dataclass
class Config(DatabaseConfig):
    exports: ClassVar[bool] = False
    out: str | None = None


def run(config: Config, out: Path) -> None:
    if not config.robot.joints:
        from adapt.throwing.whole_arm.learning.pretraining import planned_policy, save_database

        workspace = planned_policy(config).workspace
        count = save_database(workspace, config.size, out)
        print(f"{count} throws, each a DMP for every joint")
        print(f"They serve targets at {workspace.targets}")
        return
    database = config.database()
    database.save(out)
    print(f"{len(database.targets)} throws, at {database.workspace.region}")
    print(f"They serve targets at {database.workspace.targets}")
