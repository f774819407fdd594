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
    database = config.database()
    database.save(out)
    print(f"{len(database.targets)} throws, at {database.workspace.region}")
    print(f"They serve targets at {database.workspace.targets}")
