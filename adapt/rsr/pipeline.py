"""The Real-Sim-Real method from end to end (Liu et al., 2020, Algorithm 1)."""

from copy import replace
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import numpy as np

from adapt.errors import SimadaptError
from adapt.progress import progress
from adapt.rsr.cache import cached_stage
from adapt.rsr.config import RunConfig
from adapt.rsr.evaluation.in_simulation import evaluate_in_simulation
from adapt.rsr.evaluation.in_world import evaluate
from adapt.rsr.evaluation.scores import Score
from adapt.rsr.learning.policy import Policy
from adapt.rsr.learning.training import train_policy
from adapt.rsr.scene import Scene
from adapt.rsr.segmenters import NetworkFactory
from adapt.rsr.segmenters.fcn import FcnSegmenter
from adapt.rsr.segmenters.metrics import class_iou
from adapt.rsr.survey.config import SurveyConfig
from adapt.rsr.survey.survey import survey_frame
from adapt.rsr.worlds.world import World


@dataclass(frozen=True, eq=False)
class Run:
    """What a run gives. One for a user's own scene has no test `world`, and no `iou`.

    Attributes:
        iou: of each class, on the validation images.
    """

    policy: Policy
    scores: list[Score]
    world: World | None = None
    iou: dict[str, float] = field(default_factory=dict)

    @property
    def own_score(self) -> Score:
        """The policy's score in the test world, or failing that in the simulation."""
        return next(score for score in self.scores if score.method == "rsr")


def real_sim_real(config: RunConfig, own_network: NetworkFactory | None = None) -> Run:
    """Algorithm 1 in the test world, or its training phase alone for `config.scene`.

    `own_network` takes the place of the segmenter's network, in training or in loading it.
    """
    segmenter = FcnSegmenter.load(Path(config.segmenter), own_network) if config.segmenter else None
    if config.scene:
        policy = _train(Scene.load(Path(config.scene)), segmenter, config)
        return Run(policy, [_training_score(policy, config)])

    world = World(config.task, config.world, config.seed)
    if config.policy:
        policy = _stored_policy(world, config.policy, segmenter, own_network)
    else:
        policy = _real_to_sim(world, segmenter or _segmenter(world, config, own_network), config)

    # Sim-to-real inference phase: `deploy` runs lines 12 to 17 in every episode
    scores = evaluate(policy, world, config.methods, config.episodes, config.control)
    return Run(policy, [*scores, _training_score(policy, config)], world, _iou(policy, world))


def _real_to_sim(world: World, segmenter: FcnSegmenter, config: RunConfig) -> Policy:
    """The training phase."""
    example = world.episode(0, "training")
    robot, _ = example.begin()
    frame = robot.read().frame  # line 1
    camera, roles = robot.camera, example.roles
    keys = SurveyConfig(roles.agent, roles.target, x=config.task.x, y=config.task.y)
    scene = survey_frame(frame, camera, camera.camera_to_robot, segmenter, keys).scene  # 2 and 3
    return _train(scene, segmenter, config)  # 4 to 11


def _stored_policy(
    world: World, folder: str, segmenter: FcnSegmenter | None, own: NetworkFactory | None
) -> Policy:
    policy = Policy.load(Path(folder), own, with_segmenter=not segmenter)
    if (name := policy.task.name) != world.task.name:
        raise SimadaptError(f"{folder} is a policy for {name}: add task={name}")
    if not np.allclose(policy.scene.grid.bounds, world.task.grid.bounds, atol=world.task.cell_m):
        raise SimadaptError(f"{folder} was trained for another workspace than task.x by task.y")
    if not (segmenter := segmenter or policy.segmenter):
        raise SimadaptError(f"{folder} has no segmenter: give segmenter=")
    return replace(policy, task=world.task, segmenter=segmenter)


def _segmenter(world: World, config: RunConfig, own: NetworkFactory | None) -> FcnSegmenter:
    def train() -> FcnSegmenter:
        from adapt.rsr.segmenters.training import train_segmenter  # Lightning is slow to import

        count = config.world.training_images
        labelled = progress(world.labelled("training", count), "Taking labelled images", count)
        frames, masks = zip(*labelled, strict=True)
        camera, classes = world.calibration, world.classes
        return train_segmenter(frames, masks, camera, classes, config.fcn, config.seed, own)

    if own:  # the cache would not know when a user's code has changed
        return train()
    # Troubles change no labelled image.
    settings = [world.task, world.seed, replace(config.world, troubles=[]), config.fcn]
    return cached_stage("segmenters", settings, lambda to: train().save(to), FcnSegmenter.load)


def _train(scene: Scene, segmenter: FcnSegmenter | None, config: RunConfig) -> Policy:
    settings = (scene, config.task, config.simulation, config.ppo, config.seed)
    policy = cached_stage(
        "policies", settings, lambda to: train_policy(*settings).save(to), Policy.load
    )
    return replace(policy, segmenter=segmenter)


def _training_score(policy: Policy, config: RunConfig) -> Score:
    outcomes = evaluate_in_simulation(policy, config.simulation, config.episodes, config.seed)
    return Score("rsr", config.seed, "training", outcomes)


def _iou(policy: Policy, world: World) -> dict[str, float]:
    segmenter = cast(FcnSegmenter, policy.segmenter)
    frames, masks = zip(*world.labelled("validation", world.config.validation_images), strict=True)
    # A segmenter from elsewhere may number its classes differently.
    ids = np.array([world.classes.index(n) if n in world.classes else 0 for n in segmenter.classes])
    predicted = ids[np.stack([segmenter(frame, world.calibration) for frame in frames])]
    iou = class_iou(predicted, np.stack(masks), len(world.classes))
    return dict(zip(world.classes, iou.tolist(), strict=True))
