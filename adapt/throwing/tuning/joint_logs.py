"""The encoder logs that a tuning folder keeps, and the servos that were fitted to them.

Both are in the `setup` of its log, so a landing and its encoder log are stored in one write.
"""

from copy import replace
from dataclasses import asdict
from pathlib import Path

import numpy as np

from adapt.errors import SimadaptError
from adapt.storage import Stored
from adapt.throwing.kinds import AnyPolicy
from adapt.throwing.policy import Policy
from adapt.tuning.log import Entry, Log

type JointLog = Path | str | tuple[np.ndarray, np.ndarray]
"""A table with `t` and `JOINT_pos`; or the times (T,) and the positions (T, joints) themselves."""

_KEPT = 8
_LAG_DOUBT = 0.03


def with_servos(start: AnyPolicy, log: Log, path: Path) -> AnyPolicy:
    """`start` with the servos in `log`, which is stored at `path`, if it has any."""
    if isinstance(start, Policy) or "servos" not in log.setup:
        return start
    servos = Stored(log.setup, path).read("servos", type(start.servos))
    conditions = replace(start.conditions, lag_share=1.0)
    return replace(start, servos=servos, conditions=conditions, lag_doubt=_LAG_DOUBT)


def keep(start: AnyPolicy, log: Log, path: Path, entry: Entry, joints: JointLog | None) -> None:
    """Give the throw `entry` its encoder log, or with None take that away, and fit anew."""
    if joints is None and "encoders" not in log.setup:
        return
    if isinstance(start, Policy):
        raise SimadaptError("log= needs a whole arm, and in this folder three robot.joints throw")
    from adapt.throwing.whole_arm.encoders import MOST_LOGS, aligned, fit_servos, read_encoders

    arm, spline = start.workspace.arm, start.workspace.planner.spline
    stored = Stored({"encoders": {}} | log.setup, path)
    kept = stored.read("encoders", dict[str, list[list[float]]])

    def command(entry: Entry) -> np.ndarray:
        return np.reshape(entry.context[1:], (-1, len(arm.joints)))

    if kept.pop(str(entry.number), None) is None and joints is None:
        return
    if joints is not None:
        t, q = joints if isinstance(joints, tuple) else read_encoders(Path(joints), arm.joints)
        rows = aligned(spline, command(entry), np.asarray(t, float), np.asarray(q, float))
        kept[str(entry.number)] = rows.round(7).tolist()
    log.setup.pop("servos", None)
    log.setup["encoders"] = kept = dict(list(kept.items())[-_KEPT:])
    pairs = [(log.find(int(number)), np.array(rows)) for number, rows in kept.items()]
    if logs := [(command(found), rows) for found, rows in pairs if found][-MOST_LOGS:]:
        log.setup["servos"] = asdict(fit_servos(arm, spline, start.servos, logs))
