"""The troubles by name, and which of them each episode has."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from adapt.errors import SimadaptError, check_choice

_CHOOSERS = ("none", "random", "all")
_SECOND_TROUBLE = 1 / 3


@dataclass(frozen=True)
class Trouble:
    """One thing that goes wrong.

    Attributes:
        robots: the kinds of robot to which it can happen.
        may_stop: whether a halt that touches nothing is a right answer to it.
        reason: what the message of such a halt must mention.
        world, camera: the least values that it gives to keys of `world` and `world.camera`. One
            that has any lasts the whole episode, and can be joined to any other.
    """

    description: str
    robots: tuple[str, ...] = ("base", "arm")
    may_stop: bool = False
    reason: str = ""
    world: dict[str, float] = field(default_factory=dict)
    camera: dict[str, float] = field(default_factory=dict)

    @property
    def lasting(self) -> bool:
        """Whether it is a state of the equipment, and not something in the room."""
        return bool(self.world or self.camera)


TROUBLES = {
    "dark_obstacle": Trouble("a black thing that returns no depth is put down in the way"),
    "new_obstacle": Trouble("a thing with the plane's own pattern is put down in the way"),
    "low_box": Trouble("a box 4 cm high lies in the way", ("base",)),
    "removed_obstacle": Trouble("a box closes the only way, and is taken away after 3 to 5 s"),
    "narrow_door": Trouble("the only way is a door of 0.45 m", ("base",)),
    "blocked_way": Trouble("a person steps into the only way, and stays for 2 to 4 s"),
    "hidden_robot": Trouble("a person hides the robot from the camera for 2 to 3 s"),
    "moved_target": Trouble("the target is moved as the robot nears it"),
    "look_alike": Trouble("a twin of the target is put down nearer to the robot"),
    "removed_target": Trouble(
        "the target is taken away, and in half of the episodes a twin stays",
        may_stop=True,
        reason="target",
    ),
    "bumped_camera": Trouble("the camera is knocked by 3 to 6 degrees and 3 cm", may_stop=True),
    "start_pose": Trouble("the arm starts upright, or with its tool not pointing down", ("arm",)),
    "wrong_frame": Trouble("the camera's pose is given half a turn off", ("arm",), may_stop=True),
    "late_frames": Trouble("frames are 400 ms old", camera={"latency_s": 0.4}),
    "late_commands": Trouble(
        "commands take effect three steps late", world={"command_delay_steps": 3}
    ),
    "wheel_slip": Trouble(
        "each wheel loses 15 to 45% of its travel", ("base",), world={"wheel_slip": 0.3}
    ),
    "miscalibration": Trouble(
        "the calibration is off by 2 cm and 1.5 degrees",
        camera={"position_error_m": 0.02, "angle_error_rad": float(np.radians(1.5))},
    ),
}


def expand(entries: Sequence[str], robot: str) -> list[str]:
    """Check the entries of `world.troubles` for this kind of robot, and spell `all` out."""
    fitting = [name for name, trouble in TROUBLES.items() if robot in trouble.robots]
    for entry in entries:
        if entry in _CHOOSERS:
            continue
        names = entry.split("+")
        for name in names:
            if name in TROUBLES and name not in fitting:
                raise SimadaptError(f"world.troubles: {name} cannot happen to this task's {robot}")
            check_choice("world.troubles", name, [*fitting, *_CHOOSERS * (name == entry)])
        if sum(not TROUBLES[name].lasting for name in names) > 1:
            lasting = ", ".join(name for name in fitting if TROUBLES[name].lasting)
            raise SimadaptError(f"world.troubles: {entry} may join one trouble only to {lasting}")
    return [name for entry in entries for name in (fitting if entry == "all" else [entry])]


def troubles_of(entry: str, robot: str, rng: np.random.Generator) -> tuple[str, ...]:
    """The troubles of an episode, for an entry that `expand` gave.

    `random` draws any one, and in a third of the episodes a lasting one besides.
    """
    if entry != "random":
        return () if entry == "none" else tuple(entry.split("+"))
    fitting = expand(["all"], robot)
    first = str(rng.choice(fitting))
    second = str(rng.choice([n for n in fitting if TROUBLES[n].lasting and n != first]))
    return (first, second) if rng.random() < _SECOND_TROUBLE else (first,)
