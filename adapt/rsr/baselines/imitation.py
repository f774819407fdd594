"""The default learner: the soft-argmax network copies the expert."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch

from adapt.rsr.baselines.checkpoints import Checkpoints
from adapt.rsr.baselines.config import LearnerConfig
from adapt.rsr.baselines.demonstrations import FRAMES_A_LAYOUT, Demonstrations
from adapt.rsr.baselines.keypoints import KeypointNetwork
from adapt.training import fit

_EPOCHS = 8  # the steps of the progress bar
_LABELS_A_FRAME = 16


def imitate(
    network: KeypointNetwork, demos: Demonstrations, sense: str, config: LearnerConfig, seed: int
) -> Checkpoints:
    """Train `network`, and give its weights at each of `SHARES`."""
    batches = _Batches(demos, sense, config, np.random.default_rng(seed))
    learner = _Imitator(network.train(), config.learning_rate, _EPOCHS * batches.count)
    fit(learner, batches, epochs=_EPOCHS, label="Imitating", accelerator=config.accelerator)
    return learner.checkpoints


class _Batches:
    def __init__(
        self, demos: Demonstrations, sense: str, config: LearnerConfig, rng: np.random.Generator
    ) -> None:
        self._lessons, self._images, self._rng = demos, demos.images[sense], rng
        self._size, self.count = config.batch_size, config.updates // _EPOCHS

    def __iter__(self) -> Iterator[list[torch.Tensor]]:
        demos, rng = self._lessons, self._rng
        for _ in range(self.count):
            frames = rng.integers(len(self._images), size=self._size)
            layouts, own = np.divmod(frames, FRAMES_A_LAYOUT)
            # The agent's own position comes first; the frame also teaches about other places.
            asked = rng.integers(demos.positions.shape[1], size=(self._size, _LABELS_A_FRAME))
            asked[:, 0] = own
            expert = (a[layouts[:, None], asked] for a in (demos.positions, demos.directions))
            labels = (torch.tensor(a, dtype=torch.float32) for a in (demos.goals[layouts], *expert))
            yield [
                *map(torch.from_numpy, (self._images[frames], demos.targets[layouts])),
                *labels,
            ]


class _Imitator(pl.LightningModule):
    def __init__(self, network: KeypointNetwork, learning_rate: float, updates: int) -> None:
        super().__init__()
        self.network, self._learning_rate, self._updates = network, learning_rate, updates
        self.checkpoints = Checkpoints()

    def training_step(self, batch: list[torch.Tensor]) -> torch.Tensor:
        images, targets, goals, positions, directions = batch
        detection, task = self.network.look(images, targets), self.network.task
        points = torch.stack([positions[:, 0], goals], 1)
        # As a mixture's likelihood, this finds a small marker far sooner than the mean's error.
        misses = (detection.votes - points[:, :, None]).norm(dim=-1) / task.tolerance_m
        finding = -(detection.logits.log_softmax(-1) - misses).logsumexp(-1)
        finding = finding[:, int(task.knows_position) :].mean()  # then only the goal is sought
        # Unsquared, the error takes a side where the expert goes now left and now right.
        steered = self.network.steer(detection.features, positions, goals)
        return (steered - directions).norm(dim=-1).mean() + 0.1 * finding

    def on_train_batch_end(self, *_: object) -> None:
        self.checkpoints.keep(self.network, self.global_step / self._updates)

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.AdamW(self.parameters(), weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, self._learning_rate, self._updates, pct_start=0.05, anneal_strategy="linear"
        )
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]
