"""Join what stands on the plane with what a mask or a segmenter says of it."""

from collections.abc import Sequence

import cv2
import numpy as np

from adapt.rsr.perception.roles import ClassRoles
from adapt.rsr.segmenters import UNLABELLED


def of_classes(mask: np.ndarray, classes: Sequence[str], names: Sequence[str | None]) -> np.ndarray:
    """Whether each pixel is of one of the named classes."""
    table = np.zeros(256, bool)
    table[: len(classes)] = [name in names for name in classes]
    return table.take(mask)


def merge(
    standing: np.ndarray, labels: np.ndarray, classes: Sequence[str], roles: ClassRoles
) -> np.ndarray:
    """The labels, with class ``obstacle`` added where geometry has the say.

    It has the say on unlabelled pixels, and on the background too if the labels mark no obstacle.
    Labels that do mark obstacles follow the paper: the rest is background, to be dropped.
    """
    undecided = labels == UNLABELLED
    if not of_classes(labels, classes, roles.obstacles).any():
        undecided |= labels == 0
    # No outline is exact, and the rim of the agent must not become a wall around it.
    passable = of_classes(labels, classes, [roles.agent, roles.target, *roles.ignored])
    reach = 2 * max(1, round(labels.shape[1] / 213)) + 1
    rims = cv2.dilate(passable.view(np.uint8), np.ones((reach, reach), np.uint8))
    found = (standing > 0) & (rims == 0)
    return np.where(undecided, found * np.uint8(list(classes).index("obstacle")), labels)
