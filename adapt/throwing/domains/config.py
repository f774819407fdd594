"""The physics of a simulated domain, the named domains, and `domain.json`."""

from copy import replace
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from adapt.errors import SimadaptError, check_choice, check_range
from adapt.storage import load_stored, save_stored

FORMAT_VERSION = 2


@dataclass
class DomainConfig:
    """The defaults are the domain `dynamic`."""

    engine: str = "mujoco"
    """`mujoco`, `drake` or `kinematic`. The last follows the motion exactly, and has only the drag,
    the delays, the jitter and the noise."""
    servo_hz: float = 10.0
    ball_mass_kg: float = 0.05
    ball_friction: float = 0.3
    drag_per_m: float = 0.007
    """k in the acceleration -k |v| v. The default is a smooth 40 mm ball of 50 g in air."""
    landing_noise_m: float = 0.0
    """Standard deviation of the horizontal error in what a method is told."""
    release_delay_s: float = 0.0
    """From the command to open a gripper until the ball is free, on average."""
    outer_wall_deg: float = 45.0
    """Between the spoon's outer wall and the direction of its opening."""
    timestep_s: float = 0.001
    contact: str = "smooth"
    """MuJoCo's contact of ball and spoon: its own `default`, or one whose force starts at zero, so
    that the landing is a `smooth` function of the motion. Drake has only its default."""
    joint_friction_share: float = 0.0
    """Dry friction in each joint, as a share of its torque limit; none where there is no limit."""
    command_delay_s: float = 0.0
    """How late the joints' commands reach the servos."""
    loading_error_m: float = 0.0
    """Each ball is put into the tool up to this far from its place."""
    release_jitter_s: float = 0.0
    """Standard deviation of a gripper's delay, from throw to throw."""

    def __post_init__(self) -> None:
        check_choice("domain.contact", self.contact, ("smooth", "default"))
        for key, (low, high) in _RANGES.items():
            check_range(f"domain.{key}", getattr(self, key), low, high)
        if self.servo_hz * self.timestep_s > 0.1:
            raise SimadaptError("domain.timestep_s must be at most a tenth of 1 / domain.servo_hz")

    def for_tool(self, tool: str) -> DomainConfig:
        """As it applies to `tool`: a spoon has no trigger, and so none of a gripper's timing.

        The timing that comes with `realistic` is left out. Any other was asked for, and is refused.
        """
        if tool == "gripper":
            return self
        for key in ("release_delay_s", "release_jitter_s"):
            if getattr(self, key) not in (0, getattr(REALISTIC, key)):
                raise SimadaptError(f"domain.{key} needs tool=gripper: a spoon has no trigger")
        return replace(self, release_delay_s=0.0, release_jitter_s=0.0)


_RANGES = {
    "servo_hz": (1, 100),
    "ball_mass_kg": (0.001, 5),
    "ball_friction": (0, 2),
    "drag_per_m": (0, 1),
    "landing_noise_m": (0, 0.5),
    "release_delay_s": (0, 0.3),
    "outer_wall_deg": (5, 70),
    "timestep_s": (0.00005, 0.01),
    "joint_friction_share": (0, 0.5),
    "command_delay_s": (0, 0.1),
    "loading_error_m": (0, 0.01),
    "release_jitter_s": (0, 0.05),
}
_SINCE_VERSION_2 = {
    "contact": "smooth",
    "joint_friction_share": 0.0,
    "command_delay_s": 0.0,
    "loading_error_m": 0.0,
    "release_jitter_s": 0.0,
}

HARD = DomainConfig(outer_wall_deg=20.0, servo_hz=7.0, drag_per_m=0.03)
KINEMATIC = DomainConfig(engine="kinematic", drag_per_m=0.0)
REALISTIC = DomainConfig(
    contact="default",
    servo_hz=7.0,
    joint_friction_share=0.02,
    command_delay_s=0.008,
    loading_error_m=0.002,
    drag_per_m=0.02,
    landing_noise_m=0.005,
    release_delay_s=0.068,
    release_jitter_s=0.0064,
)
# Its step is longer because one of Drake's costs about as much as twenty of MuJoCo's.
DRAKE = replace(REALISTIC, engine="drake", timestep_s=0.002)
NAMED = {
    "kinematic": KINEMATIC,
    "dynamic": DomainConfig(),
    "hard": HARD,
    "realistic": REALISTIC,
    "drake": DRAKE,
}
"""The domains of `conf/domain`, for use from Python."""


def drawn_at_random(base: DomainConfig, seed: int) -> DomainConfig:
    """`base` with another bandwidth, ball and drag, each drawn uniformly."""
    servo_hz, mass, friction, drag = (
        np.random.default_rng([seed, 3]).uniform([6, 0.02, 0.1, 0], [14, 0.15, 0.6, 0.05]).tolist()
    )
    return replace(
        base, servo_hz=servo_hz, ball_mass_kg=mass, ball_friction=friction, drag_per_m=drag
    )


def save_domain(config: DomainConfig, folder: Path) -> None:
    """Write `domain.json`, which says where the policy in `folder` was adapted."""
    save_stored(folder, "domain", FORMAT_VERSION, {"config": asdict(config)})


def load_domain(folder: Path) -> DomainConfig | None:
    """The domain that is stored in `folder`, if there is one."""
    if not (folder / "domain.json").exists():
        return None
    meta, _ = load_stored(folder, "domain", FORMAT_VERSION)
    if meta["version"] == 1:
        meta["config"] = _SINCE_VERSION_2 | meta.read("config", dict)
    return meta.read("config", DomainConfig)
