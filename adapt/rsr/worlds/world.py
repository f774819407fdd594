"""The stand-in for the real world: it gives labelled images, and episodes to be scored on."""

import itertools
from collections.abc import Iterator

import mujoco
import numpy as np

from adapt.errors import SimadaptError
from adapt.rsr.camera import Frame
from adapt.rsr.perception import Roles
from adapt.rsr.problems import joined_pairs
from adapt.rsr.space import FreeSpace
from adapt.rsr.task import Task
from adapt.rsr.worlds.config import WorldConfig
from adapt.rsr.worlds.episode import Episode, Physics
from adapt.rsr.worlds.machine import Setting
from adapt.rsr.worlds.props import Prop
from adapt.rsr.worlds.room import Room
from adapt.rsr.worlds.sensor import Sensor, miscalibrated
from adapt.rsr.worlds.stage import build_assets, build_model
from adapt.rsr.worlds.table import Table

SPLITS = ("training", "validation", "evaluation")
_ATTEMPTS = 500
_LEAST_VISIBLE = 0.5


class World:
    """Each of `SPLITS` has textures and layouts of its own. All share one calibration error."""

    def __init__(self, task: Task, config: WorldConfig, seed: int) -> None:
        self.task, self.config, self.seed = task, config, seed
        self._setting: Setting = Room() if task.dims == 2 else Table()
        self.classes = self._setting.classes
        true_camera = self._setting.mount.camera(config.camera.width, config.camera.height)
        self.calibration = miscalibrated(true_camera, config.camera, self._rng(0))
        self._sensors: dict[str, Sensor] = {}

    @property
    def settings(self) -> tuple[Task, WorldConfig, int]:
        """All that its episodes depend on."""
        return self.task, self.config, self.seed

    def __reduce__(self) -> tuple:
        # A renderer cannot go to another process, so a worker builds the world again.
        return World, self.settings

    def episode(self, index: int, split: str = "evaluation") -> Episode:
        """The same episode for the same arguments. Those of even index are blocked."""
        rng = self._rng(2, SPLITS.index(split), index)
        for _ in range(_ATTEMPTS):
            if episode := self._attempt(index, split, rng):
                return episode
        raise SimadaptError("no episode fits the stand-in world: check task.x, task.y and task.z")

    def labelled(self, split: str, count: int) -> Iterator[tuple[Frame, np.ndarray]]:
        """Frames with their true masks, each of a new layout."""
        for index in range(count):
            episode = self.episode(index, split)
            robot, physics = episode.begin()
            yield robot.read().frame, self.true_mask(episode, physics)

    def true_mask(self, episode: Episode, physics: Physics) -> np.ndarray:
        """The class of each pixel, as the episode now stands."""
        labels = [physics.label(geom) for geom in range(physics.model.ngeom)] + ["no geom"]
        ids = [self.classes.index(label) if label in self.classes else 0 for label in labels]
        return np.array(ids, np.uint8)[episode.sensor.geoms(physics.model, physics.data)]

    def _attempt(self, index: int, split: str, rng: np.random.Generator) -> Episode | None:
        task, setting, must_block = self.task, self._setting, index % 2 == 0
        props = setting.surroundings(task, rng)
        heights = np.max([p.height_map(task.grid) for p in props if p.label == "obstacle"], axis=0)
        roomy = FreeSpace(task, task.grid, heights, task.agent_radius_m + setting.room_m)
        starts, places = joined_pairs(roomy, 0, rng)
        if task.dims == 3:  # a toy needs room all the way down
            places[:, 2] = roomy.radius_m + 1e-3
        usable = roomy.clearance(places) >= 0
        usable &= np.linalg.norm((places - starts)[:, :2], axis=-1) > 5 * task.tolerance_m
        others = places[usable, :2]
        if must_block:  # a cheap first sieve; MuJoCo has the last word
            places[:, 2:] = task.goal_height_m
            bare = FreeSpace(task, task.grid, heights, task.agent_radius_m)
            usable &= bare.clearance_along(starts, places) < 0
        if not usable.any():
            return None
        start, xy = starts[usable][0], places[usable][0, :2]
        targets = setting.targets(task, xy, others, rng)
        if len(targets) < len(self.classes) - 3:
            return None
        top = max(part.pos[2] + part.size[2] for part in targets[0].parts)
        goal = np.append(xy, top / 2 + task.goal_height_m)[: task.dims]

        machine = setting.machine(rng)
        model = build_model(setting.mount, machine.mjcf(), props + targets, rng)
        physics = Physics(model, machine, start)
        if physics.place(goal) or physics.place(start) or not self._in_view(physics, targets[0]):
            return None
        steps = int(np.linalg.norm(goal - start) / (task.cell_m / 2))
        blocked = any(physics.place(point) for point in np.linspace(start, goal, steps + 2))
        if must_block and not blocked:
            return None
        roles = Roles(self.classes[1], targets[0].label)
        sensor, noise_seed = self._sensor(split), int(rng.integers(2**63))
        return Episode(
            index,
            task,
            model,
            machine,
            sensor,
            self.calibration,
            roles,
            start,
            goal,
            blocked,
            noise_seed,
        )

    def _in_view(self, physics: Physics, target: Prop) -> bool:
        """Whether enough of the target can be seen at the start."""
        eye, body = np.array(self._setting.mount.position), target.parts[0]
        offsets = np.array(list(itertools.product((-0.6, -0.2, 0.2, 0.6), repeat=2))) @ [1, 1j]
        spots = (offsets.real * body.size[0] + 1j * offsets.imag * body.size[1]) * np.exp(
            1j * target.yaw
        )
        drawn, hit, seen = np.array([1, 1, 1, 0, 0, 0], np.uint8), np.zeros(1, np.int32), 0
        for spot in spots + complex(*target.xy):
            ray = np.array([spot.real, spot.imag, body.pos[2]]) - eye
            reach = mujoco.mj_ray(physics.model, physics.data, eye, ray, drawn, True, -1, hit)
            seen += reach >= 1 or physics.label(hit[0]) == target.label
        return seen >= _LEAST_VISIBLE * len(spots)

    def _sensor(self, split: str) -> Sensor:
        if split not in self._sensors:
            rng = self._rng(1, SPLITS.index(split))
            assets = build_assets(self._setting.mount, rng)
            self._sensors[split] = Sensor(assets, self.config.camera, rng)
        return self._sensors[split]

    def _rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=stream))
