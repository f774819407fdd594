"""Find the range that an arm can cover, and fill it with throws."""

from copy import replace

import numpy as np

from adapt.errors import SimadaptError
from adapt.throwing.targets import Box, TargetsConfig
from adapt.throwing.whole_arm.arm import WholeArm
from adapt.throwing.whole_arm.planning.planner import Planner, Task
from adapt.throwing.whole_arm.planning.postures import first_guesses
from adapt.throwing.whole_arm.planning.release import Conditions
from adapt.throwing.whole_arm.planning.repertoire import Repertoire, cold_solve, settle
from adapt.throwing.whole_arm.sector import Targets, polar
from adapt.throwing.whole_arm.servos import Servos

_SCATTER_M = 0.003  # a throw that scatters by more than this, and than twice the best, is too far
_ROOM = 0.04  # of the distance: what is kept in hand, for a ball with more drag
_SIDE = 0.2  # of the distance: how far to either side the default targets reach
_MOST_LEVELS = 5


def work_out(arm: WholeArm, wanted: TargetsConfig, conditions: Conditions) -> Repertoire:
    """Plan the arm's throws, fill in the targets that are left open, and refuse those too far."""
    planner, entry_deg = Planner(arm), wanted.entry_deg or 0.0
    z = np.array(wanted.z or [0, min(0.3, round(0.25 * arm.chain.length, 1))], float)
    heights = np.linspace(*z, min(1 + int(np.ceil(np.ptp(z) / 0.2)), _MOST_LEVELS))
    # Only the directions matter here, so any likely range stands in for one that is left open.
    likely = _targets(arm, wanted, np.array([1, 1.5]) * arm.chain.length, z)
    points = likely.points(likely.goals.grid(5, 5, 1).reshape(-1, 3))
    _, (middle,) = polar(likely.points(likely.goals.centre[None]), arm.pivot, 0)
    turns = polar(points, arm.pivot, middle)[1] - middle
    sweep = _Sweep(planner, conditions, entry_deg, middle, heights, (turns.min(), turns.max()))
    distances, commands = sweep.run()

    near, far = np.ceil(100 * distances[0]) / 100, np.floor(100 * distances[-1] / (1 + _ROOM)) / 100
    usual = np.array([max(near, np.ceil(13 * far) / 20), np.floor(18 * far) / 20])
    targets = _targets(arm, wanted, np.sort(usual), z)
    reach = (float(near), float(far))
    found = Repertoire(arm, targets, entry_deg, float(middle), reach, distances, heights, commands)
    asked = polar(targets.points(targets.goals.grid(9, 9, 1).reshape(-1, 3)), arm.pivot, middle)[0]
    if asked.min() < near - 1e-6 or asked.max() > far + 1e-6:
        raise SimadaptError(
            f"targets: they lie from {asked.min():.2f} to {asked.max():.2f} m from the base, and "
            f"this arm covers {found.coverage}; targets.distance=[{near:g},{far:g}] takes it all"
        )
    for aim in np.unique(targets.points(targets.goals.grid(2, 3, 2).reshape(-1, 3)), axis=0):
        try:
            found.throw(Task(aim, conditions), sweep.servos)
        except SimadaptError as error:
            raise SimadaptError(
                f"targets: {error}. Along the bearing of {np.degrees(middle):.0f} degrees, this "
                f"arm covers {found.coverage}"
            ) from error
    return found


def _targets(arm: WholeArm, wanted: TargetsConfig, distance: np.ndarray, z: np.ndarray) -> Targets:
    """The targets that are `wanted`, with the range `distance` if they state none."""
    if wanted.is_sector:
        bearing = np.radians(wanted.bearing_deg or [-12, 12])
        return Targets.sector(arm.pivot, np.array(wanted.distance or distance), bearing, z)
    x = np.array(wanted.x or (arm.pivot[0] + distance).round(2))
    side = np.floor(20 * _SIDE * np.abs(x - arm.pivot[0]).min()) / 20
    y = wanted.y or (arm.pivot[1] + np.array([-side, side])).round(2)
    box = Box(*np.array([x, y, z], float).T)
    return Targets(tuple(box.low.tolist()), tuple(box.high.tolist()))


class _Sweep:
    """From one good throw, step outwards and inwards for as long as its neighbours are good."""

    def __init__(
        self,
        planner: Planner,
        conditions: Conditions,
        entry_deg: float,
        bearing: float,
        heights: np.ndarray,
        turns: tuple[float, float],
    ) -> None:
        self.planner, self.bearing, self.heights, self.turns = planner, bearing, heights, turns
        self.servos, self._task = Servos.of(planner.arm), Task(np.zeros(3), conditions, entry_deg)
        self._scatter_m = np.inf

    def run(self) -> tuple[np.ndarray, np.ndarray]:
        """The distances (D,), and the commands (D, H, POINTS, J)."""
        first, row = self._first_row()
        rows = {first: row}
        for step, end in ((0.07 * first, 3 * first), (-0.07 * first, 0.3 * first)):
            distance, halvings = first, 0
            while halvings < 3 and (end - distance) / step > 1:
                if (row := self._row(distance + step, rows[distance])) is None:
                    step, halvings = step / 2, halvings + 1
                else:
                    distance += step
                    rows[distance] = row
        return np.array(sorted(rows)), np.array([rows[distance] for distance in sorted(rows)])

    def _first_row(self) -> tuple[float, np.ndarray]:
        """Postures are compared near the end of their reach, where they differ most."""
        top, entry_deg = self.heights[-1], self._task.entry_deg
        _, bounds = first_guesses(self.planner, self.bearing, top, entry_deg, 1)
        for distance in np.outer(bounds, [0.7, 0.6, 0.45, 0.33]).ravel().tolist():
            task = self._task_at(distance, top)
            for attempt in cold_solve(self.planner, task, self.servos, self.turns)[:3]:
                scatter = attempt.motion.scatter(top, task.conditions)
                if scatter > _SCATTER_M and distance > 0.5 * bounds[0]:
                    continue
                self._scatter_m = max(_SCATTER_M, 2 * scatter)
                guesses = np.tile(attempt.points, (len(self.heights), 1, 1))
                if (row := self._row(distance, guesses)) is not None:
                    return distance, row
        steeply = f", coming down at {entry_deg:g} degrees," if entry_deg else ""
        raise SimadaptError(
            f"targets: no throw to z={top:g}{steeply} was found along the bearing of "
            f"{np.degrees(self.bearing):.0f} degrees, within this arm's limits and clear of its "
            "model's obstacles; lower targets.z, or narrow the directions"
        )

    def _row(self, distance: float, neighbours: np.ndarray) -> np.ndarray | None:
        """The throws to all heights at `distance`, from the top down; None if any is bad."""
        row, change = neighbours.copy(), 0.0
        for level in reversed(range(len(self.heights))):
            task = self._task_at(distance, self.heights[level])
            found, cause = settle(self.planner, task, self.servos, row[level] + change, self.turns)
            if cause or found.motion.scatter(task.aim[2], task.conditions) > self._scatter_m:
                return None
            row[level], change = found.points, found.points - neighbours[level]
        return row

    def _task_at(self, distance: float, height: float) -> Task:
        offset = [distance * np.cos(self.bearing), distance * np.sin(self.bearing), height]
        return replace(self._task, aim=self.planner.arm.pivot + offset)
