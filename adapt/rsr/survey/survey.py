"""Lines 2 and 3 of Algorithm 1 on a frame of a real camera."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from adapt.rsr.camera import Camera, Frame
from adapt.rsr.perception import Roles, of_classes
from adapt.rsr.perception.denoising import despeckle
from adapt.rsr.perception.support import Support, find_support
from adapt.rsr.scene import Scene
from adapt.rsr.segmenters import UNLABELLED, Segmenter
from adapt.rsr.segmenters.geometric import StandingSegmenter, with_rim
from adapt.rsr.survey.abstraction import abstract_scene
from adapt.rsr.survey.config import SurveyConfig


@dataclass(frozen=True, eq=False)
class Survey:
    """A scene with what it was made from: the cleaned frame, the mask and the placed camera."""

    scene: Scene
    frame: Frame
    mask: np.ndarray
    support: Support
    roles: Roles
    warnings: list[str] = field(default_factory=list)

    @property
    def placement(self) -> str:
        """Where the camera is, in terms that a tape measure can check."""
        pose, support = self.support.camera.camera_to_robot, self.support
        down_deg = np.degrees(np.arcsin(np.clip(-pose[2, 2], -1, 1)))
        text = (
            f"The camera is {pose[2, 3]:.3f} m above the plane, tilted {down_deg:.0f} degrees down."
        )
        if support.pose is not None and not support.warning:
            offset_mm = 1000 * abs(support.offset_m)
            text += f" The pose agrees to {support.tilt_deg:.1f} degrees and {offset_mm:.0f} mm."
        return text


@dataclass(frozen=True, eq=False)
class FixedMask:
    """A mask that is already made, as a segmenter. Its 255 leaves a pixel to geometry."""

    mask: np.ndarray
    classes: tuple[str, ...]

    def __call__(self, frame: Frame, camera: Camera) -> np.ndarray:
        """The mask, whatever the frame."""
        return self.mask


def survey_frame(
    frame: Frame,
    camera: Camera,
    pose: np.ndarray | None = None,
    segmenter: Segmenter | None = None,
    config: SurveyConfig | None = None,
) -> Survey:
    """The scene in a frame. `rsr scene` and `rsr run` both build theirs here.

    Args:
        pose: (4, 4) camera-to-robot; the camera's own is not used. With none, the scene's origin
            is under the camera.
        segmenter: finds the agent, the target and obstacles. With none, whatever stands on the
            plane is an obstacle.
    """
    config = config or SurveyConfig()
    clean = Frame(frame.rgb, despeckle(frame.depth), frame.time_s)
    support = find_support(clean.depth, camera, pose, config.support)
    camera, geometry = support.camera, StandingSegmenter(config.min_height_m)
    mask = standing = geometry(clean, camera)
    classes = tuple(dict.fromkeys([*(segmenter or geometry).classes, "obstacle"]))
    roles = config.roles(classes)
    if segmenter:
        mask = _merge(standing, segmenter(frame, camera), classes, roles)
    scene = abstract_scene(clean.depth, camera, mask, standing > 0, classes, config)
    warnings = [support.warning] if support.warning else []
    for key, name, ball in (
        ("agent", roles.agent, scene.agent),
        ("target", roles.target, scene.target),
    ):
        if name and not ball and (getattr(config, key) or of_classes(mask, classes, [name]).any()):
            warnings.append(f"The {key} ({name}) has too few pixels with depth, and is left out.")
    return Survey(scene, clean, mask, support, roles, warnings)


def _merge(
    standing: np.ndarray, labels: np.ndarray, classes: Sequence[str], roles: Roles
) -> np.ndarray:
    """The labels, with class ``obstacle`` added where geometry has the say.

    It has the say on unlabelled pixels, and on the background too if the labels mark no obstacle.
    Labels that do mark obstacles follow the paper: the rest is background, to be dropped.
    """
    undecided = labels == UNLABELLED
    if not of_classes(labels, classes, roles.obstacles).any():
        undecided |= labels == 0
    # No outline is exact, and the rim of the agent must not become a wall around it.
    passable = of_classes(labels, classes, [n for n in classes[1:] if n not in roles.obstacles])
    found = (standing > 0) & ~with_rim(passable)
    return np.where(undecided, found * np.uint8(list(classes).index("obstacle")), labels)
