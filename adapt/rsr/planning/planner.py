"""A grid planner for the agent's ball, on the plane or in space."""

import itertools

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import distance

from adapt.rsr.planning.free_space import FreeSpace


class Planner:
    """Shortest routes to one goal from everywhere, which keep off obstacles where there is room.

    Dijkstra's algorithm runs once, on a lattice with diagonal moves. A start or a goal that is
    not free is joined to the nearest free node, if that is within the ball's radius.

    Args:
        goal: (dims,) in metres.
        layout: which of the layouts of `space` to plan in.
        cell_m: the size of the lattice's cells, if not that of the grid's.
    """

    def __init__(
        self, space: FreeSpace, goal: np.ndarray, layout: int = 0, cell_m: float = 0
    ) -> None:
        self.space, self.goal = space, np.asarray(goal, float)
        self._spacing = (cell_m or space.grid.cell_m) * (space.task.dims - 1)  # coarser in space
        axes = [
            np.arange(low + self._spacing / 2, high, self._spacing)
            for low, high in zip(space.low, space.high, strict=True)
        ]
        lattice = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        clearance = space.clearance(lattice, layout)
        free = clearance >= 0
        # The goal is the last node. Each node leads to the next on its route, or else to itself.
        self._nodes = np.vstack([lattice[free], self.goal])
        self._next = np.arange(len(self._nodes))
        (last,), (joined,) = self._nearest(self.goal[None])
        if joined:
            # In space, clearance is vertical, and the lattice measures the room to the side.
            room = np.minimum(clearance, ndimage.distance_transform_edt(free) * self._spacing)[free]
            cost = 1 + 40 * np.clip(1 - room / space.radius_m, 0, 1) ** 6
            _, onward = dijkstra(_lattice_graph(free, cost), False, last, return_predecessors=True)
            self._next[:-1] = np.where(onward < 0, self._next[:-1], onward)
            self._next[last] = self._next[-1]

    def routes(self, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points (N, K, dims) from near each of (N, dims) starts, and whether each has a route.

        A route that is shorter than the longest repeats the goal.
        """
        nodes, joined = self._nearest(starts)
        path = [nodes]
        while ((nodes := self._next[nodes]) != path[-1]).any():
            path.append(nodes)
        return self._nodes[np.stack(path, axis=1)], joined & (nodes == len(self._nodes) - 1)

    def route(self, start: np.ndarray) -> np.ndarray | None:
        """The points (K, dims) that `routes` gives for one start, or None if there is no way."""
        (points,), (found,) = self.routes(start[None])
        return points if found else None

    def _nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        distances = distance.cdist(points, self._nodes)
        distances[:, -1] = np.inf
        reach_m = self.space.radius_m + self._spacing
        return distances.argmin(axis=1), distances.min(axis=1) <= reach_m


def waypoint(
    space: FreeSpace, position: np.ndarray, route: np.ndarray, lookahead_m: float
) -> np.ndarray:
    """The farthest point of `route` within `lookahead_m` that a straight move reaches.

    Positions (..., dims) and routes (..., K, dims) may be batches.
    """
    position = position[..., None, :]
    travelled = np.linalg.norm(np.diff(route, axis=-2, prepend=position), axis=-1).cumsum(-1)
    counts = np.maximum(2, (travelled < lookahead_m).sum(-1, keepdims=True))
    ahead, order = route[..., : counts.max(), :], np.arange(counts.max())
    # A short cut must keep most of the room that the route has, or it would graze every corner.
    room = np.minimum.accumulate(np.minimum(space.clearance(ahead), space.task.step_m), axis=-1)
    reached = (order < counts) & (space.clearance_along(position, ahead) >= 0.7 * room)
    farthest = np.max(order * reached, axis=-1, keepdims=True, initial=1)
    return np.take_along_axis(ahead, farthest[..., None], axis=-2)[..., 0, :]


def _lattice_graph(free: np.ndarray, cost: np.ndarray) -> sparse.csr_array:
    """Edges between neighbouring free nodes, weighted by length times the mean of their costs."""
    numbers = np.full(np.add(free.shape, 2), -1, np.int32)
    numbers[(slice(1, -1),) * free.ndim][free] = np.arange(len(cost))
    offsets = np.array(
        [o for o in itertools.product((-1, 0, 1), repeat=free.ndim) if o > (0,) * free.ndim]
    )
    jumps = offsets @ numbers.strides // numbers.itemsize
    neighbours = numbers.take(np.flatnonzero(numbers >= 0)[:, None] + jumps)
    sources, directions = np.nonzero(neighbours >= 0)
    ends = neighbours[sources, directions]
    weights = np.linalg.norm(offsets, axis=1)[directions] * (cost[sources] + cost[ends]) / 2
    return sparse.csr_array((weights, (sources.astype(np.int32), ends)), shape=(len(cost),) * 2)
