"""Play one episode with an image network, by the same rules as the product's own."""

from copy import replace
from dataclasses import dataclass

import numpy as np

from adapt.rsr.baselines.driving import ActorDriver, Driver, ImageController, KeypointDriver
from adapt.rsr.baselines.training import Network
from adapt.rsr.baselines.training_worlds import TrainingWorld, target_number
from adapt.rsr.controller import ControlConfig, Controller
from adapt.rsr.deployment import Decider
from adapt.rsr.evaluation.episode import play
from adapt.rsr.evaluation.scores import Outcome
from adapt.rsr.learning.networks import Actor
from adapt.rsr.learning.policy import Policy
from adapt.rsr.planning import FreeSpace
from adapt.rsr.worlds.episode import Episode


@dataclass(frozen=True, eq=False)
class Player:
    """A network, and the world in which it plays the evaluation's episodes.

    Attributes:
        perception: the policy whose segmenter makes synthetic images of real frames.
    """

    network: Network
    sense: str
    place: TrainingWorld
    control: ControlConfig
    perception: Policy | None = None

    def __call__(self, index: int) -> Outcome:
        world = self.place.world
        episode = self.place.dressed(world.episode(index), world.rng(7, index))
        return play(episode, self._controller(episode), must_claim=False)

    def _controller(self, episode: Episode) -> Decider:
        world, canvas, task = self.place.world, self.place.canvas, episode.task
        target, camera = target_number(world, episode), episode.calibration
        driver: Driver = (
            ActorDriver(self.network, task, target, len(world.targets))
            if isinstance(self.network, Actor)
            else KeypointDriver(self.network, target)
        )
        if self.perception is None:
            heading = getattr(episode.machine, "heading", 0.0)
            return ImageController(
                task, driver, lambda f: canvas.image(self.sense, f, camera), self.control, heading
            )

        def pilot(space: FreeSpace, position: np.ndarray, goal: np.ndarray) -> np.ndarray:
            # The image shows the agent where its move will begin.
            return driver(canvas.synthetic(space, position, goal), position * task.knows_position)

        unaided = replace(self.control, guard=False)
        return Controller(self.perception, camera, episode.roles, unaided, pilot)
