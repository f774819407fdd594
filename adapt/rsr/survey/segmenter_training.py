"""Train a segmenter on a user's labelled folder, and score it on frames that it did not see."""

from copy import replace
from dataclasses import dataclass, field
from itertools import tee
from pathlib import Path

import numpy as np

from adapt.cameras.calibration import read_calibration
from adapt.cameras.depth import SensorConfig
from adapt.cameras.poses import read_pose
from adapt.errors import SimadaptError, check_choice, check_range
from adapt.progress import progress
from adapt.rsr.camera import Camera, Frame
from adapt.rsr.perception.denoising import despeckle
from adapt.rsr.perception.support import SUPPORTS, find_support
from adapt.rsr.readers.dataset import LabelledFolder
from adapt.rsr.segmenters import NetworkFactory, SegmenterConfig
from adapt.rsr.survey.segmenter_report import Review, review_segmenter


@dataclass
class FolderConfig(SensorConfig):
    """What to train on.

    Attributes:
        camera: a calibration. With it and ``depth/``, the network sees height as well as colour.
        pose, support: as for a scene; the support plane is fitted in each frame.
        holdout: the fraction of the frames that is kept out of training, for the score.
    """

    data: str = "???"
    camera: str | None = None
    pose: str | None = None
    support: str = "largest"
    holdout: float = 0.2
    seed: int = 0
    model: SegmenterConfig = field(default_factory=lambda: SegmenterConfig(shadows=0.45))

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("support", self.support, SUPPORTS)
        check_range("holdout", self.holdout, 0, 0.9)
        check_range("seed", self.seed, 0, 2**32)


def train_from_folder(
    config: FolderConfig, out: Path, own_network: NetworkFactory | None = None
) -> Review:
    """Write the segmenter, its scores and its worst frames to ``out``."""
    folder = LabelledFolder.open(config.data)
    calibration = read_calibration(config.camera, config.rectified) if config.camera else None
    if not (folder.depth and config.model.use_depth):
        calibration = None
    pose = read_pose(config.pose) if config.pose else None

    def read(name: str) -> tuple[Frame, np.ndarray, Camera | None]:
        frame, labels, camera = folder.read(name, calibration, config)
        if camera is not None:
            try:
                camera = find_support(despeckle(frame.depth), camera, pose, config.support).camera
            except SimadaptError as error:
                raise SimadaptError(f"{folder.depth[name]}: {error}") from error
        return frame, labels, camera

    names = np.random.default_rng(config.seed).permutation(list(folder.labels)).tolist()
    count = min(int(np.ceil(config.holdout * len(names) - 1e-9)), len(names) - 1)
    held_out, training = sorted(names[:count]), sorted(names[count:])
    for name in held_out or training[:1]:
        read(name)  # a bad file is to be found before training, not after it

    from adapt.rsr.segmenters.training import train_segmenter

    frames, masks, cameras = tee(map(read, progress(training, "Reading frames")), 3)
    segmenter = train_segmenter(
        (frame for frame, _, _ in frames),
        (mask for _, mask, _ in masks),
        (camera for _, _, camera in cameras),
        folder.classes,
        config.model if calibration else replace(config.model, use_depth=False),
        config.seed,
        own_network,
    )
    segmenter.save(out)
    inputs = "colour and depth" if calibration else "colour alone"
    if folder.depth and not config.camera:
        inputs += " (give camera= to use depth/)"
    scored = f"{count} held-out frames" if count else "the same frames, as none is held out"
    summary = (
        f"Trained on {len(training)} of {len(names)} frames, from {inputs}, and scored on {scored}."
    )
    return review_segmenter(segmenter, held_out or training, read, summary, out)
