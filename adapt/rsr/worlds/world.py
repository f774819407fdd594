"""The test world, which stands in for the real one: labelled images, and scored episodes."""

import contextlib
from collections.abc import Callable, Iterator
from copy import replace

import mujoco
import numpy as np

from adapt.errors import SimadaptError
from adapt.rsr.camera import Frame
from adapt.rsr.perception import RoleConfig
from adapt.rsr.task import Task
from adapt.rsr.worlds.config import CameraConfig, WorldConfig
from adapt.rsr.worlds.episode import Episode
from adapt.rsr.worlds.labs.room import Room
from adapt.rsr.worlds.labs.table import Table
from adapt.rsr.worlds.layouts import try_layout
from adapt.rsr.worlds.machine import Lab, OutOfReach
from adapt.rsr.worlds.model import build_assets
from adapt.rsr.worlds.physics import Physics
from adapt.rsr.worlds.sensor import Mount, Sensor, displaced
from adapt.rsr.worlds.troubles import expand, troubles_of
from adapt.rsr.worlds.troubles.staging import troubled_calibration, troubled_config

SPLITS = ("training", "validation", "evaluation")
_ATTEMPTS = 500
_LABS: dict[str, Callable[[WorldConfig], Lab]] = {
    "base": lambda _: Room(),
    "arm": lambda config: Table(config.arm),
}


class World:
    """Each of `SPLITS` has textures and layouts of its own. All share one calibration error.

    Only the evaluation split has troubles.
    """

    def __init__(self, task: Task, config: WorldConfig, seed: int) -> None:
        self.task, self.config, self.seed = task, config, seed
        self.lab: Lab = _LABS[task.robot](config)
        self.classes, self.targets = self.lab.classes, self.lab.classes[3:]
        self.turns = expand(config.troubles or ["none"], task.robot)
        camera, self.mount = config.camera, _mount(self.lab, config.camera)
        self._camera = true = self.mount.camera(camera.width, camera.height)
        errors = camera.position_error_m, camera.angle_error_rad
        self.calibration = true.placed(displaced(true.camera_to_robot, *errors, self.rng(0)))
        self._sensors: dict[str, Sensor] = {}

    @property
    def settings(self) -> tuple[Task, WorldConfig, int]:
        """All that its episodes depend on."""
        return self.task, self.config, self.seed

    def __reduce__(self) -> tuple:
        # A renderer cannot go to another process, so a worker builds the world again.
        return World, self.settings

    def episode(self, index: int, split: str = "evaluation") -> Episode:
        """The same episode for the same arguments.

        Episodes take the entries of `config.troubles` in turn. Every other one of an entry is
        blocked, beginning with the first.
        """
        task, turns = self.task, self.turns if split == "evaluation" else ["none"]
        rng, fate = self.rng(2, SPLITS.index(split), index), self.rng(8, index)
        lap, turn = divmod(index, len(turns))
        troubles = troubles_of(turns[turn], task.robot, fate)
        config = troubled_config(troubles, self.config)
        layout = None
        for _ in range(_ATTEMPTS):
            with contextlib.suppress(OutOfReach):
                layout = try_layout(task, self.lab, self.mount, config, troubles, lap % 2 == 0, rng)
            if layout:
                break
        else:
            raise SimadaptError(
                f"no episode{' with ' * bool(troubles)}{'+'.join(troubles)} fits the test world: "
                "check task.x, y, z and horizon, and that world.camera can see the workspace"
            )
        return Episode(
            **vars(layout),
            index=index,
            task=task,
            config=config,
            troubles=troubles,
            sensor=self._sensor(split),
            calibration=troubled_calibration(
                troubles, self.calibration, self._camera, config, fate
            ),
            roles=RoleConfig(self.classes[1], layout.target).roles(self.classes),
            noise_seed=int(rng.integers(2**63)),
        )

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

    def assets(self, rng: np.random.Generator) -> mujoco.MjModel:
        """What a `Sensor` of this world keeps, with textures drawn from `rng`."""
        return build_assets(self.mount, self.lab.machine(self.rng(1)).mjcf()[2], rng)

    def _sensor(self, split: str) -> Sensor:
        if split not in self._sensors:
            rng = self.rng(1, SPLITS.index(split))
            self._sensors[split] = Sensor(self.assets(rng), self.config.camera, rng)
        return self._sensors[split]

    def rng(self, *stream: int) -> np.random.Generator:
        """Independent for each `stream`. Those that begin with 0 to 8 are taken."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=stream))


def _mount(lab: Lab, camera: CameraConfig) -> Mount:
    given = {key: value for key in vars(lab.mount) if (value := getattr(camera, key)) is not None}
    mount = replace(lab.mount, **given)
    if mount.looks_at[2] >= mount.position[2]:
        raise SimadaptError("world.camera.looks_at must be lower than world.camera.position")
    return mount
