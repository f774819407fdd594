"""A trained policy, and the folder that holds all that deploying it needs."""

from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
import torch

from adapt.cache import fingerprint
from adapt.rsr.learning.networks import Actor
from adapt.rsr.scene import Scene
from adapt.rsr.segmenters import NetworkFactory
from adapt.rsr.segmenters.fcn import FcnSegmenter
from adapt.rsr.segmenters.networks import load_weights
from adapt.rsr.simulation import Situation
from adapt.rsr.simulation.observation import ViewConfig, moves
from adapt.rsr.task import TASKS, Task
from adapt.storage import load_stored, save_stored

_KIND, _VERSION = "rsr_policy", 1


@dataclass(eq=False)
class Policy:
    """Maps synthetic images to moves.

    Attributes:
        scene: the scene whose variations it was trained in.
        curve: a row of `training.CURVE_COLUMNS` for each iteration of PPO.
        segmenter: turns camera frames into masks; None if the policy was trained without one.
    """

    task: Task
    scene: Scene
    view: ViewConfig
    actor: Actor
    curve: np.ndarray
    segmenter: FcnSegmenter | None = None

    def __call__(self, situation: Situation) -> np.ndarray:
        """The displacement (N, dims) of each agent under the Gaussian's mean action."""
        view = self.view.build()
        return moves(view, situation, self.actions(view.observe(situation)))

    def actions(self, observations: np.ndarray) -> np.ndarray:
        """The mean action for each of a batch of observations."""
        with torch.inference_mode():
            return self.actor(torch.from_numpy(observations)).mean.numpy()

    def digest(self) -> str:
        """A short name that differs between any two policies that could act differently."""
        networks = [self.actor, *([self.segmenter.network] if self.segmenter else [])]
        weights = b"".join(v.numpy().tobytes() for n in networks for v in n.state_dict().values())
        seen = self.segmenter and [self.segmenter.classes, self.segmenter.config]
        return fingerprint([sha256(weights).hexdigest(), self.task, self.scene, self.view, seen])

    def save(self, folder: Path) -> None:
        """Write `rsr_policy.json` and `.npz`, with the scene and the segmenter beside them."""
        folder = Path(folder)
        self.scene.save(folder)
        if self.segmenter:
            self.segmenter.save(folder)
        meta = {
            "task": asdict(self.task),
            "view": asdict(self.view),
            "has_segmenter": self.segmenter is not None,
        }
        weights = {name: value.numpy() for name, value in self.actor.state_dict().items()}
        save_stored(folder, _KIND, _VERSION, meta, weights | {"curve": self.curve})

    @classmethod
    def load(
        cls, folder: Path, own_network: NetworkFactory | None = None, with_segmenter: bool = True
    ) -> Policy:
        """Read what `save` wrote. `own_network` is that of `FcnSegmenter.load`."""
        folder = Path(folder)
        meta, arrays = load_stored(folder, _KIND, _VERSION)
        if not (kind := TASKS.get(str(meta.read("task", dict).get("name")))):
            raise meta.damaged("task.name", f"is none of {', '.join(TASKS)}")
        task, view, curve = meta.read("task", kind), meta.read("view", ViewConfig), arrays["curve"]
        del arrays["curve"]
        load_weights(actor := Actor(view.shape(task), task.dims), arrays)
        wanted = meta.read("has_segmenter", bool) and with_segmenter
        segmenter = FcnSegmenter.load(folder, own_network) if wanted else None
        return cls(task, Scene.load(folder), view, actor, curve, segmenter)
