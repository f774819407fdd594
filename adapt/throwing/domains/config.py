"""The physics of a simulated domain."""

from copy import replace
from dataclasses import dataclass

import numpy as np

from adapt.errors import SimadaptError, check_choice, check_range


@dataclass
class DomainConfig:
    """The defaults are the domain `dynamic`."""

    engine: str = "mujoco"
    """`kinematic` follows the motion exactly, and has only the drag, the delay and the noise."""
    servo_hz: float = 10.0
    ball_mass_kg: float = 0.05
    ball_friction: float = 0.3
    drag_per_m: float = 0.007
    """k in the acceleration -k |v| v. The default is a smooth 40 mm ball of 50 g in air."""
    landing_noise_m: float = 0.0
    """Standard deviation of the horizontal error in what a method is told."""
    release_delay_s: float = 0.0
    """How late a gripper opens."""
    outer_wall_deg: float = 45.0
    """Between the spoon's outer wall and the direction of its opening."""
    timestep_s: float = 0.001

    def __post_init__(self) -> None:
        check_choice("domain.engine", self.engine, ("mujoco", "kinematic"))
        for key, (low, high) in _RANGES.items():
            check_range(f"domain.{key}", getattr(self, key), low, high)
        if self.servo_hz * self.timestep_s > 0.1:
            raise SimadaptError("domain.timestep_s must be at most a tenth of 1 / domain.servo_hz")


_RANGES = {
    "servo_hz": (1, 100),
    "ball_mass_kg": (0.001, 5),
    "ball_friction": (0, 2),
    "drag_per_m": (0, 1),
    "landing_noise_m": (0, 0.5),
    "release_delay_s": (0, 0.1),
    "outer_wall_deg": (5, 70),
    "timestep_s": (0.00005, 0.01),
}

HARD = DomainConfig(outer_wall_deg=20.0, servo_hz=7.0, drag_per_m=0.03)
KINEMATIC = DomainConfig(engine="kinematic", drag_per_m=0.0)


def drawn_at_random(base: DomainConfig, seed: int) -> DomainConfig:
    """`base` with another bandwidth, ball and drag, each drawn uniformly."""
    servo_hz, mass, friction, drag = (
        np.random.default_rng([seed, 3]).uniform([6, 0.02, 0.1, 0], [14, 0.15, 0.6, 0.05]).tolist()
    )
    return replace(
        base, servo_hz=servo_hz, ball_mass_kg=mass, ball_friction=friction, drag_per_m=drag
    )
