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
    """

    def __init__(self, space: FreeSpace, goal: np.ndarray, layout: int = 0) -> None:
        self.space, self.goal = space, np.asarray(goal, float)
        self._spacing = space.grid.cell_m * (space.task.dims - 1)
        axes = [
            np.arange(low + self._spacing / 2, high, self._spacing)
            for low, high in zip(space.low, space.high, strict=True)
        ]
        lattice = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        clearance = space.clearance(lattice, layout)
        free = clearance >= 0
        self._nodes = lattice[free]
        self._next = np.full(len(self._nodes), -1)
        self._last = self._nearest(self.goal)
        if self._last is not None:
            # In space, clearance is vertical, and the lattice measures the room to the side.
            room = np.minimum(clearance, ndimage.distance_transform_edt(free) * self._spacing)[free]
            cost = 1 + 40 * np.clip(1 - room / space.radius_m, 0, 1) ** 6
            graph = _lattice_graph(free, cost)
            _, self._next = dijkstra(graph, False, self._last, return_predecessors=True)

    def route(self, start: np.ndarray) -> np.ndarray | None:
        """Points (K, dims) from near `start` to the goal, or None if there is no way."""
        node = self._nearest(start)
        if node is None:
            return None
        nodes = [node]
        while self._next[nodes[-1]] >= 0:
            nodes.append(self._next[nodes[-1]])
        return np.vstack([self._nodes[nodes], self.goal]) if nodes[-1] == self._last else None

    def routes(self, starts: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
        """The first `length` points from each of (N, dims) starts, and whether each has a route.

        A shorter route repeats the goal.
        """
        if self._last is None:
            return np.repeat(starts[:, None], length, 1), np.zeros(len(starts), bool)
        onward = np.where(self._next < 0, np.arange(len(self._next)), self._next)
        nodes = [distance.cdist(starts, self._nodes).argmin(axis=1)]
        while len(nodes) < length:
            nodes.append(onward[nodes[-1]])
        path = np.stack(nodes, axis=1)
        points = np.where(path[..., None] == self._last, self.goal, self._nodes[path])
        return points, (self._next[nodes[0]] >= 0) | (nodes[0] == self._last)

    def _nearest(self, point: np.ndarray) -> int | None:
        distances = np.linalg.norm(self._nodes - point, axis=-1)
        reach = self.space.radius_m + self._spacing
        return int(distances.argmin()) if distances.min(initial=np.inf) <= reach else None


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
