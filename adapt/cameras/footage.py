"""What a still camera recorded: images in time, which are read one by one as they are needed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import replace
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from adapt.cameras.calibration import Calibration
from adapt.cameras.camera import Camera, Frame
from adapt.cameras.images import check_size, silenced
from adapt.errors import SimadaptError

MAX_VIDEO_FRAMES = 100_000

type Images = Iterable[tuple[float, np.ndarray]]
"""Each with its time in seconds, in order."""


@dataclass(frozen=True, eq=False)
class DepthFootage:
    """Depth images, which need not be registered to the colour nor taken at the same instants.

    Attributes:
        between: Gives the ``(H, W)`` images from one time to another.
        camera: Posed in the colour camera's frame.
        scale: Metres per unit.
    """

    between: Callable[[float, float], Images]
    camera: Camera
    scale: float = 1.0


@dataclass(frozen=True, eq=False)
class Footage:
    """Colour images ``(H, W, 3)``, which may be read only once, with their camera and any depth.

    Attributes:
        from_video: The channels are blue first, and the times may hide a dropped frame.
    """

    images: Images
    camera: Camera
    depth: DepthFootage | None = None
    from_video: bool = False

    @classmethod
    def of_frames(cls, frames: Sequence[Frame], camera: Camera) -> Footage:
        """That of a live RGB-D camera."""

        def between(start_s: float, end_s: float) -> Images:
            return ((f.time_s, f.depth) for f in frames if start_s <= f.time_s <= end_s)

        depth = DepthFootage(between, camera.placed(np.eye(4)))
        return cls([(frame.time_s, frame.rgb) for frame in frames], camera, depth)

    def placed(self, camera_to_robot: np.ndarray) -> Footage:
        """The same with its camera at this pose."""
        return replace(self, camera=self.camera.placed(camera_to_robot))


def read_video(path: str | Path, calibration: Calibration, fps: float | None = None) -> Footage:
    """A video file, on its own time stamps; or with `fps`, at so many frames in a true second."""
    images = _decoded(Path(path), fps)
    if not (first := next(images, None)):
        raise SimadaptError(f"cannot read {path}: it is damaged, or no video")
    return Footage(
        chain([first], images), calibration.camera(*first[1].shape[1::-1]), from_video=True
    )


def _decoded(path: Path, fps: float | None) -> Iterator[tuple[float, np.ndarray]]:
    if not path.is_file():
        raise SimadaptError(f"the video {path} does not exist")
    with silenced():
        # An absolute path, since FFmpeg would take a name such as `rtp:1.mp4` for an address.
        video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    try:
        if video.isOpened():
            size = (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
            check_size(path, *(int(video.get(side)) for side in size))
        if video.get(cv2.CAP_PROP_FRAME_COUNT) > MAX_VIDEO_FRAMES:
            raise SimadaptError(f"{path} is past the limit of {MAX_VIDEO_FRAMES:,} frames")
        for index in range(MAX_VIDEO_FRAMES):
            with silenced():
                read, image = video.read()
            if not read:
                break
            yield index / fps if fps else video.get(cv2.CAP_PROP_POS_MSEC) / 1000, image
    finally:
        video.release()
