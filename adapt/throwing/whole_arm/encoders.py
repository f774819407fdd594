"""Learn how the joints lag, from logs of their encoders.

A log may be on any clock, so a delay that all joints share cannot be told from the clock's offset.
It needs no telling: to the ball, an arm that is late is a gripper that is early.
"""

from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import least_squares

from adapt.errors import SimadaptError
from adapt.tables import TIME_NAME, read_table
from adapt.throwing.whole_arm.arm import WholeArm
from adapt.throwing.whole_arm.planning.spline import Spline
from adapt.throwing.whole_arm.servos import Lag, Servos

MOST_LOGS = 4
"""A fit uses so many of the latest logs."""
_LONGEST_GAP_S = 0.06
_STILL_S = 0.05  # of a throw's start and end, in which it has hardly moved
_WRONG_THROW = 0.015  # rad, root mean square: no lag is left this large by the fit
_TRAIL_S = 0.02


def read_encoders(path: Path, joints: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The times (T,) and the positions (T, J) in a table with the columns `t` and `JOINT_pos`."""
    table = read_table(path, text=True)
    names = [name.strip().lower() for name in table.names or ()]
    clocks = [index for index, name in enumerate(names) if TIME_NAME.fullmatch(name)]
    wanted = [f"{joint}_pos" for joint in joints]
    for column in ["t"] * (not clocks) + wanted:
        if names.count(column.lower()) != 1:
            raise SimadaptError(
                f"log: {path} needs one column {column}; it takes t in seconds, and JOINT_pos in "
                "radians for each joint, as throw.csv has them"
            )
    clock = names.index("t") if "t" in names else clocks[0]
    values = table.numbers([clock, *(names.index(column.lower()) for column in wanted)])
    return values[:, 0], values[:, 1:]


def aligned(spline: Spline, points: np.ndarray, t: np.ndarray, q: np.ndarray) -> np.ndarray:
    """(STEPS + 1, J) the stretch of a log that follows the command `points`, on the spline's grid.

    The log is `t` (T,) seconds on any clock, and `q` (T, J). It may go on before and after.
    """
    if q.shape != (len(t), points.shape[1]) or not (np.isfinite(q).all() and np.isfinite(t).all()):
        raise SimadaptError("log: it needs a time, and a position of each joint, in every row")
    t, first = np.unique(t, return_index=True)
    t, q, step, command = t - t[0], q[first], spline.times[1], spline.grid[0] @ points
    if len(t) < 20 or t[-1] < spline.free_s or np.median(np.diff(t)) > _LONGEST_GAP_S / 2:
        raise SimadaptError(
            f"log: it has {len(t)} rows over {t[-1]:.4g} s; it must cover the throw of "
            f"{spline.duration_s:.2f} s at 50 Hz or more, with t in seconds"
        )
    # Only where the log comes near the pose of the release can the throw be.
    release = spline.basis(np.array([spline.free_s]))[0, 0] @ points
    apart = np.linalg.norm(q - release, axis=1)
    near = t[apart <= apart.min() + 0.1]
    starts = np.unique((near - spline.free_s) // (step / 4)) * step / 4
    starts = starts[:: 1 + len(starts) // 2000]
    places = starts[:, None] + spline.times
    costs = sum(
        ((np.interp(places, t, q[:, j]) - command[:, j]) ** 2).mean(1) for j in range(q.shape[1])
    )
    times = places[np.argmin(costs)]
    if np.sqrt(np.min(costs) / q.shape[1]) > 0.1:
        raise SimadaptError("log: it does not follow this throw; positions are in radians")
    inside = t[(t > times[0]) & (t < times[-1])]
    ends = np.r_[times[0] + _STILL_S, inside, times[-1] - 4 * _STILL_S]
    if np.diff(ends).max() > _LONGEST_GAP_S:
        raise SimadaptError(f"log: {np.diff(ends).max():.2f} s of the throw are missing from it")
    # Each value is the mean over its step, less the mean's own bias, so all rows count.
    rows = (t > times[0] - 1) & (t < times[-1] + 1)
    fine = (times[:, None] + step * np.linspace(-0.5, 0.5, 25)).clip(t[0], t[-1])
    means = CubicSpline(t[rows], q[rows])(fine.clip(t[rows][0], t[rows][-1])).mean(1)
    return means - np.var(step * np.linspace(-0.5, 0.5, 25)) / 2 * (spline.grid[2] @ points)


def fit_servos(
    arm: WholeArm, spline: Spline, guess: Servos, logs: list[tuple[np.ndarray, np.ndarray]]
) -> Servos:
    """The servos that best explain `logs`: pairs of a command and what `aligned` gave for it.

    Raises:
        SimadaptError: The last log fits no servos, as that of another throw does not.
    """
    logs, size = logs[-MOST_LOGS:], len(arm.joints)
    torque = 0.01 * np.minimum(arm.torque_limits[arm.throwing], 100)
    scales = np.r_[np.full(2 * size, 1.5), np.full(size, _TRAIL_S), torque, [0.05] * len(logs)]
    centre = np.r_[
        np.log([guess.stiffness, np.maximum(guess.damping, 1e-3)]).ravel(),
        guess.trail_s,
        guess.friction,
        [0] * len(logs),
    ]

    def servos_at(z: np.ndarray) -> tuple[Servos, np.ndarray]:
        values = centre + scales * z
        stiffness, damping, trail, friction = values[: 4 * size].reshape(4, size)
        kp, kv = np.exp([stiffness, damping]).tolist()
        return Servos(kp, kv, trail.tolist(), friction.tolist(), len(logs)), values[4 * size :]

    def errors(z: np.ndarray, with_slopes: bool = False) -> np.ndarray:
        """(logs, T, J), or their slopes (logs, T, J, parameters)."""
        servos, shifts = servos_at(z)
        found = []
        for index, ((points, measured), shift) in enumerate(zip(logs, shifts, strict=True)):
            command = spline.basis(spline.times + shift) @ points
            lag = Lag(arm, servos, command, spline.times[1])
            value = command[0] - lag.states[0] - measured
            if with_slopes:
                stiffness, (e, speed, _) = np.array(servos.stiffness), lag.states
                loads = [
                    stiffness * (np.multiply(servos.trail_s, command[1]) - e),
                    -speed * servos.damping,
                    stiffness * command[1],
                    lag.sliding,
                ]
                moved = lag.response(np.dstack([load[..., None] * np.eye(size) for load in loads]))
                by_shift = (command[1] - speed)[..., None] * np.eye(len(logs))[index]
                value = np.dstack([-moved[0], by_shift]) * scales
            # An encoder's offset, or a sag under a load that the controller does not know.
            found.append((value - value.mean(0))[:-16])
        return np.array(found)

    z, noise = np.zeros(len(centre)), 1e-3
    for _ in range(2):  # the first round shows how closely the logs can be followed
        z = least_squares(
            lambda z, noise=noise: np.r_[errors(z).ravel() / noise, z],
            z,
            lambda z, noise=noise: np.vstack(
                [errors(z, True).reshape(-1, len(z)) / noise, np.eye(len(z))]
            ),
            bounds=(-6, 6),
            ftol=1e-2,
            max_nfev=15,
        ).x
        left = errors(z)
        noise = max(2 * float(np.sqrt(np.mean(left**2))), 2e-5)
    points, measured = logs[-1]
    offset = np.abs((spline.grid[0] @ points - measured)[:4].mean(0)).max()
    if np.sqrt(np.mean(left[-1] ** 2)) > _WRONG_THROW or offset > 3 * _WRONG_THROW:
        raise SimadaptError("log: it does not follow this throw; it may be that of another")
    return servos_at(z)[0]
