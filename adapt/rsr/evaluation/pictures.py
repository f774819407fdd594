"""What the controller saw in an episode, as pictures for people."""

from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from adapt.rsr import painting
from adapt.rsr.controller import Decision
from adapt.rsr.perception import Roles
from adapt.rsr.robots import Reading
from adapt.rsr.simulation.synthetic import synthetic_picture

_PANEL_PX = 240
_STEPS_BACK = 10


def panels(
    reading: Reading, decision: Decision, classes: Sequence[str], roles: Roles, caption: str
) -> np.ndarray:
    """The camera's image, its mask and the synthetic image, side by side and equally turned."""
    size = (round(_PANEL_PX * decision.mask.shape[1] / decision.mask.shape[0]), _PANEL_PX)
    synthetic: np.ndarray = np.zeros((_PANEL_PX, _PANEL_PX, 3), np.uint8)
    if situation := decision.situation:
        picture = np.rot90(
            synthetic_picture(situation, 2 * _PANEL_PX), 2 - situation.space.task.dims
        )
        shape = (round(_PANEL_PX * picture.shape[1] / picture.shape[0]), _PANEL_PX)
        synthetic = cv2.resize(picture, shape, interpolation=cv2.INTER_AREA)
    images = {
        caption: cv2.resize(reading.frame.rgb, size, interpolation=cv2.INTER_LINEAR),
        "mask": cv2.resize(
            roles.colours(classes)[decision.mask], size, interpolation=cv2.INTER_NEAREST
        ),
        "synthetic image": synthetic,
    }
    return painting.side_by_side(
        [painting.captioned(image, [(title, painting.WHITE)]) for title, image in images.items()]
    )


class Storyboard:
    """An `on_step` that keeps an episode's first step, its last, and the tenth before that."""

    def __init__(self, classes: Sequence[str], roles: Roles, caption: str) -> None:
        self._classes, self._roles, self._caption = classes, roles, caption
        self._first: list[tuple[int, Reading, Decision]] = []
        self._last: deque[tuple[int, Reading, Decision]] = deque(maxlen=_STEPS_BACK + 1)

    def __call__(self, reading: Reading, decision: Decision) -> None:
        self._last.append((self._last[-1][0] + 1 if self._last else 0, reading, decision))
        self._first = self._first or [self._last[0]]

    def jpeg(self) -> bytes:
        """The `panels` of those steps, one under another; empty if there was no step."""
        if not self._first:
            return b""
        steps = {n: (a, b) for n, a, b in (*self._first, self._last[0], self._last[-1])}
        rows = [
            panels(seen, decided, self._classes, self._roles, f"{self._caption}, step {n}")
            for n, (seen, decided) in steps.items()
        ]
        width = max(row.shape[1] for row in rows)
        image = np.vstack(
            [np.pad(row, ((0, 0), (0, width - row.shape[1]), (0, 0))) for row in rows]
        )
        return cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
