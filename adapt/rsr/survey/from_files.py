"""Survey a frame from a user's files or bag, and write the scene's folder."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adapt.cameras.bags import BagTopics, read_bag_frame
from adapt.cameras.depth import SensorConfig
from adapt.cameras.images import check_same_size
from adapt.cameras.poses import read_pose, write_pose
from adapt.errors import SimadaptError, check_range
from adapt.rsr.camera import Frame
from adapt.rsr.painting import save_png
from adapt.rsr.readers.frames import read_frame
from adapt.rsr.readers.labelme import labelme_classes
from adapt.rsr.readers.labels import checked_classes, find_classes, read_classes, read_labels
from adapt.rsr.scene import scene_to_mjcf
from adapt.rsr.segmenters import NetworkFactory, Segmenter
from adapt.rsr.survey.config import SurveyConfig
from adapt.rsr.survey.overlay import draw_overlay
from adapt.rsr.survey.survey import FixedMask, Survey, survey_frame
from adapt.storage import write_atomically

_DEFAULT_CLASSES = ("background", "obstacle", "agent", "target", "ignore")


@dataclass
class FilesConfig(SurveyConfig, SensorConfig):
    """Where the frame is: in ``rgb``, ``depth`` and ``camera``, or ``time_s`` into a ``bag``.

    Attributes:
        pose: a text file of camera-to-robot.
        mask: a label image or a LabelMe file for this frame.
        classes: the names of its ids, or a file of them; by default classes.txt beside or above it.
        segmenter: a folder that `rsr segmenter` wrote, in place of ``mask``.
    """

    rgb: str | None = None
    depth: str | None = None
    camera: str | None = None
    pose: str | None = None
    mask: str | None = None
    classes: Any = None
    segmenter: str | None = None
    bag: str | None = None
    topics: BagTopics = field(default_factory=BagTopics)
    time_s: float = 0.0

    def __post_init__(self) -> None:
        SurveyConfig.__post_init__(self)
        SensorConfig.__post_init__(self)
        check_range("time_s", self.time_s, 0, 1e7)
        if self.mask and self.segmenter:
            raise SimadaptError("give mask= or segmenter=, not both")
        if self.bag and (self.rgb or self.depth):
            raise SimadaptError("with bag=, name the images by topics.rgb= and topics.depth=")
        missing = [f"{key}=" for key in ("rgb", "depth", "camera") if not getattr(self, key)]
        if missing and not self.bag:
            raise SimadaptError(f"give {' and '.join(missing)}, or take the frame from a bag=")


def survey_files(config: FilesConfig, own_network: NetworkFactory | None = None) -> Survey:
    """Read the frame, its calibration, and any pose and labels, and build the scene."""
    if config.bag:
        frame, camera = read_bag_frame(
            config.bag, config.topics, config.time_s, config.camera, config
        )
    else:
        frame, camera = read_frame(str(config.rgb), str(config.depth), str(config.camera), config)
    pose = read_pose(config.pose) if config.pose else None
    return survey_frame(frame, camera, pose, _segmenter(config, frame, own_network), config)


def write_survey(survey: Survey, out: Path) -> None:
    """Write the scene, its MJCF, the mask, the overlay, and the camera's pose in the scene."""
    survey.scene.save(out)
    write_atomically(out / "scene.xml", scene_to_mjcf(survey.scene))
    write_pose(out / "pose.txt", survey.support.camera.camera_to_robot)
    save_png(out / "mask.png", survey.mask)
    save_png(out / "overlay.png", draw_overlay(survey))


def _segmenter(config: FilesConfig, frame: Frame, own: NetworkFactory | None) -> Segmenter | None:
    if config.segmenter:
        from adapt.rsr.segmenters.fcn import FcnSegmenter

        return FcnSegmenter.load(Path(config.segmenter), own)
    if not config.mask:
        return None
    path = Path(config.mask).absolute()
    if isinstance(config.classes, list):
        classes = checked_classes(map(str, config.classes), "classes=")
    elif names := config.classes or find_classes(path.parent, path.parent.parent):
        classes = read_classes(str(names))
    else:
        classes = labelme_classes([path]) if path.suffix.lower() == ".json" else _DEFAULT_CLASSES
    labels = read_labels(config.mask, classes)
    check_same_size(config.mask, labels, "the colour image", frame.rgb)
    return FixedMask(labels, classes)
