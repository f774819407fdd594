"""The ball in flight. A *landing* is where its centre comes down through a given height."""

import numpy as np

GRAVITY = 9.81


def advance(
    position: np.ndarray, velocity: np.ndarray, dt: np.ndarray | float, drag_per_m: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """The state (..., D), whose last coordinate is up, `dt` later: one Runge-Kutta step.

    The acceleration is gravity minus `drag_per_m * |v| v`. Without drag, any step is exact.
    """
    down = np.zeros(position.shape[-1])
    down[-1] = -GRAVITY
    if not drag_per_m:
        return position + dt * (velocity + dt / 2 * down), velocity + dt * down

    def acceleration(v: np.ndarray) -> np.ndarray:
        return down - drag_per_m * np.sqrt(np.vecdot(v, v))[..., None] * v

    a1 = acceleration(velocity)
    a2 = acceleration(velocity + dt / 2 * a1)
    a3 = acceleration(velocity + dt / 2 * a2)
    a4 = acceleration(velocity + dt * a3)
    return (
        position + dt * (velocity + dt / 6 * (a1 + a2 + a3)),
        velocity + dt / 6 * (a1 + 2 * (a2 + a3) + a4),
    )


def fly(
    position: np.ndarray, velocity: np.ndarray, heights: np.ndarray, drag_per_m: float = 0.0
) -> np.ndarray:
    """The landings (..., D) of such states; NaN for a ball that never gets as high."""
    # Each step covers a share of the time that would be left without drag, which shrinks to none.
    steps = 3 + int(40 * drag_per_m**0.8)
    shares = [*range(steps, 0, -1), *[1] * steps] if drag_per_m else [1]
    elapsed = 0.0
    with np.errstate(invalid="ignore"):
        for share in shares:
            rise, above = velocity[..., -1], position[..., -1] - heights
            dt = (rise + np.sqrt(rise**2 + 2 * GRAVITY * above))[..., None] / (GRAVITY * share)
            position, velocity = advance(position, velocity, dt, drag_per_m)
            elapsed = elapsed + dt
        position[..., -1] = heights
        return np.where(np.asarray(elapsed) >= 0, position, np.nan)


def launch_speed(position: np.ndarray, direction: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The multiple of `direction` that carries a ball from `position` to `target`, all (..., 2)."""
    ahead, up = np.moveaxis(target - position, -1, 0)
    forward, rise = np.moveaxis(direction, -1, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        flight = np.sqrt(2 * (rise * ahead / forward - up) / GRAVITY)
        return np.where(ahead * forward > 0, ahead / (forward * flight), np.nan)
