"""The kinematic database: throws planned without dynamics, and encoded as DMPs.

`releases` plans a throw at a target, and `encoding` turns it into the paper's 67 values and back.
`release_pose` chooses how an arm throws, overarm or with one of `swings`; `workspace` says where it
can throw to, and `generation` fills that region with throws. Others may use the names below, and
those of `encoding`.
"""

from adapt.throwing.database.generation import Database, DatabaseConfig, code_version
from adapt.throwing.database.workspace import Workspace

__all__ = ["Database", "DatabaseConfig", "Workspace", "code_version"]
