"""First guesses for a throw: release postures drawn at random, and the best of them kept."""

import numpy as np

from adapt.throwing.ballistics import GRAVITY, fly
from adapt.throwing.whole_arm.planning.planner import Planner

_DRAWS = 20_000
_USUAL_SHARE = 0.9  # of the speed limits


def first_guesses(
    planner: Planner, bearing: float, height: float, entry_deg: float, count: int
) -> tuple[list[np.ndarray], np.ndarray]:
    """Up to `count` commands that swing through promising postures, and how far each throws.

    They throw along `bearing`, in radians from +x, and land at `height`.
    """
    arm, limits, spline = planner.arm, planner.limits, planner.spline
    rng, chain = np.random.default_rng(0), arm.chain
    low, high, top = limits["low"], limits["high"], _USUAL_SHARE * limits["speed"]
    middle = (low.clip(-1e3) + high.clip(max=1e3)) / 2
    q = rng.uniform(
        np.maximum(low, middle - np.pi), np.minimum(high, middle + np.pi), (_DRAWS, len(low))
    )
    pose = chain.pose(q)
    slopes = chain.slopes(pose.axes, pose.anchors, pose.position)
    heading = rng.uniform(-np.pi, np.pi, _DRAWS) if arm.turning.any() else np.full(_DRAWS, bearing)
    rise = np.tan(rng.uniform(0.3, 0.8 + np.radians(entry_deg) / 2, _DRAWS))
    wanted = np.column_stack([np.cos(heading), np.sin(heading), rise])
    qd = np.tanh(10 * np.matvec(slopes, wanted)) * top
    # A joint needs room to gather its speed and to lose it again.
    room = np.minimum(q - low, high - q)
    qd = np.sign(qd) * np.minimum(np.abs(qd), np.sqrt(1.2 * limits["acceleration"] * room))
    _, velocity, acceleration = chain.motion(q, qd, 0 * q)
    landing = fly(pose.position, velocity, np.array(height)) - arm.pivot
    reach, turn = np.hypot(*landing.T[:2]), bearing - np.arctan2(landing[:, 1], landing[:, 0])
    turn = (turn + np.pi) % (2 * np.pi) - np.pi
    q += np.outer(turn, arm.turning)
    whole_turns = np.round((q - middle) / (2 * np.pi)) * np.abs(arm.turning)
    q -= 2 * np.pi * whole_turns

    # Steady landings need a hand that falls with the ball, and the ball must be able to leave it.
    falling = np.abs(slopes[..., 2]) @ limits["acceleration"] * 0.7 - acceleration[:, 2]
    open_ = np.vecdot(pose.direction, velocity) / np.linalg.norm(velocity, axis=1).clip(1e-9)
    fall = np.sqrt((velocity[:, 2] ** 2 + 2 * GRAVITY * (pose.position[:, 2] - height)).clip(0))
    entry = np.degrees(np.arctan2(fall, np.hypot(*velocity.T[:2])))
    score = reach * (falling / GRAVITY).clip(0.1, 1) ** 0.3 * (1 + 0.1 * open_)
    score *= 1 - 0.03 * (entry_deg - entry).clip(0)
    score *= (pose.position[:, 2] > 0.2) & (
        np.minimum(q - low, high - q) > room.clip(max=1) / 2
    ).all(1)
    score *= 1 if arm.turning.any() else np.cos(turn).clip(0) ** 4
    swing = np.tanh((spline.times - spline.free_s) / (0.2 * spline.duration_s / 1.5))
    swing *= 0.2 * spline.duration_s / 1.5
    guesses, kept = [], []
    for row in np.argsort(-np.nan_to_num(score))[:300]:
        positions = (q[row] + np.outer(swing, qd[row])).clip(low, high)
        gaps = planner.clearance.gaps(
            positions[np.searchsorted(spline.times, spline.free_s) + np.array([-16, 0, 16])]
        )
        if score[row] > 0 and gaps.sizes.min(initial=1) > 0:
            guesses.append(spline.fitted(positions))
            kept.append(row)
        if len(kept) == count:
            break
    return guesses, reach[kept]
