"""A planner that knows a layout, and says which way to go from many places in it."""

import numpy as np

from adapt.rsr.planning import FreeSpace, Planner, waypoint
from adapt.rsr.worlds.episode import Episode

_CANDIDATES, _ROUTE_NODES = 4, 12


def advice(episode: Episode, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Positions (count, dims) that are clear of obstacles, and the unit direction from each.

    The first is the episode's start. The others favour blocked lines and narrow room, where
    there is most to learn; they reach into the teacher's margin, so that a pupil learns to recover.
    """
    task, goal = episode.task, episode.goal
    # A pupil misjudges, so the teacher keeps more room than a robot that follows it would need.
    space = FreeSpace(task, task.grid, episode.heights, task.agent_radius_m + 2 * task.margin_m)
    bare = FreeSpace(task, task.grid, episode.heights, task.agent_radius_m)
    points = rng.uniform(bare.low, bare.high, (_CANDIDATES * count, task.dims))
    points[:count] = bare.clip(goal + rng.normal(0, task.view_m / 3, (count, task.dims)))
    points = np.vstack([episode.start, points[bare.clearance(points) > 0]])

    room = space.clearance(np.vstack([points, goal]))
    wanted = 0.7 * np.minimum(room[:-1], min(room[-1], task.step_m))
    in_sight = space.clearance_along(points, goal) >= np.maximum(wanted, min(room[-1], 0) - 1e-3)
    routes, joined = Planner(space, goal).routes(points, _ROUTE_NODES)
    weights = (joined | in_sight) * (1 + 2 * ~in_sight) * (1 + (room[:-1] < 2 * task.step_m)) + 1e-9
    chosen = np.append(0, rng.choice(len(points), count - 1, p=weights / weights.sum()))

    points = points[chosen]
    ahead = waypoint(space, points, routes[chosen], task.view_m / 2)
    offsets = np.where((in_sight | ~joined)[chosen, None], goal, ahead) - points
    return points, offsets / (np.linalg.norm(offsets, axis=-1, keepdims=True) + 1e-9)
