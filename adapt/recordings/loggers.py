"""What the columns mean in the exports of Motive, PlotJuggler and `rostopic echo -p`."""

import re
from copy import replace
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np

from adapt.tables import Table

_ROS_BOOKKEEPING = re.compile(r"header[./](seq|stamp)|covariance")
_ROS_RATE = re.compile(r"[./](velocity|effort)\d*$|[./]twist[./]")
_ROS_PLACE = re.compile(r"[./]position(\d*$|[./])")
_ROS_EULER = re.compile(r"(orientation|rotation)/(rpy/)?(roll|pitch|yaw)(_deg)?$")


@dataclass(frozen=True)
class Logger:
    """What the tool that wrote a table says of it. The defaults are those of a plain table.

    Attributes:
        time: The index of the column of times.
        time_unit: Its unit.
        left_out: The columns that are not part of the motion.
        sparse: Whether an empty cell means that the column was not sampled in that row.
    """

    time: int | None = None
    time_unit: str | None = None
    left_out: list[int] = field(default_factory=list)
    sparse: bool = False


def recognise(table: Table) -> tuple[Table, Logger]:
    """The table with a full name for each column, and what its header tells of its source."""
    names = table.names or [""]
    stacked = [row for row in table.preamble if not row[0]]
    if names[0] == "Frame" and len(stacked) > 2 and {"Position", "Rotation"} & {*stacked[-1]}:
        return _motive(table, stacked)
    if names[0] == "__time":
        return table, Logger(0, "s", _ros_extras(names), sparse=True)
    if names[0] == "time" and len(names) > 1 and all(n.startswith("field") for n in names[1:]):
        # A message's own stamp is when it was measured. Column 0 is when it arrived.
        time = names.index("field.header.stamp") if "field.header.stamp" in names else 0
        usable = (np.diff(table.values[:, time]) > 0).all()
        return table, Logger(time if usable else 0, "ns", _ros_extras(names))
    return table, Logger()


def _motive(table: Table, stacked: list[list[str]]) -> tuple[Table, Logger]:
    """Motive stacks a column's kind, body, quantity and axis in the rows of its header."""
    kinds, bodies, *_, quantities = stacked
    stacks = zip_longest(table.names or (), kinds, bodies, quantities, fillvalue="")
    names, left_out = ["Frame", "Time (Seconds)"], [0]
    has_bodies = bool({"Rigid Body", "Bone"} & set(kinds))
    for k, (axis, kind, body, quantity) in list(enumerate(stacks))[2 : table.values.shape[1]]:
        names.append(re.sub(r"\W+", "_", f"{body} {quantity.lower()} {axis.lower()}".strip()))
        if quantity not in ("Position", "Rotation") or (has_bodies and "Marker" in kind):
            left_out.append(k)
    return replace(table, names=names), Logger(1, "s", left_out, sparse=True)


def _ros_extras(names: list[str]) -> list[int]:
    """Headers and covariances; the rates of positions; the angles that repeat a quaternion."""
    patterns = [_ROS_BOOKKEEPING]
    if any(name.endswith("/w") for name in names):
        patterns.append(_ROS_EULER)
    if any(map(_ROS_PLACE.search, names)):
        patterns.append(_ROS_RATE)
    return [k for k, name in enumerate(names) if any(each.search(name) for each in patterns)]
