"""The keys that name a recorded flight, for `measure` and `tune tell`."""

from dataclasses import dataclass, field
from typing import Any

from adapt.cameras.bags import BagTopics, read_bag_footage
from adapt.cameras.calibration import read_calibration
from adapt.cameras.depth import SensorConfig
from adapt.cameras.footage import read_video
from adapt.cameras.poses import read_pose
from adapt.errors import SimadaptError, check_range
from adapt.throwing.measuring.filming import measure_footage
from adapt.throwing.measuring.landing import Landing, PlannedRelease
from adapt.throwing.measuring.tracks import measure_track, read_track

_MOST_CAMERAS = 8


@dataclass
class SourceConfig(SensorConfig):
    """See `measure --help`. `video`, `camera` and `pose` are each a file, or a list of files."""

    track: str | None = None
    video: Any = None
    bag: str | None = None
    camera: Any = None
    pose: Any = None
    topics: BagTopics = field(default_factory=BagTopics)
    floor: float | None = None
    radius: float | None = None
    fps: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        videos, cameras, poses = map(_files, (self.video, self.camera, self.pose))
        if bool(self.track) + bool(videos) + bool(self.bag) > 1:
            raise SimadaptError("give one of track=, video= and bag=")
        views = len(videos) or 1
        check_range("the number of videos", views, 1, _MOST_CAMERAS)
        if len(poses) > views or ((videos or self.bag) and len(poses) < views):
            raise SimadaptError("give one pose= for each camera; `simadapt calibrate` finds it")
        if len(cameras) not in (1, views) and (videos or cameras):
            raise SimadaptError("give camera=, the calibration: one for each video, or one for all")
        ranges = {"floor": (-100, 100), "radius": (0.001, 0.5), "fps": (1, 100_000)}
        for key, (low, high) in ranges.items():
            if getattr(self, key) is not None:
                check_range(key, getattr(self, key), low, high)
        if self.fps and not videos:
            raise SimadaptError("fps= is for video=: tracks and bags have their own times")

    @property
    def names_a_flight(self) -> bool:
        """Whether any of `track`, `video` and `bag` is given."""
        return bool(self.track or _files(self.video) or self.bag)

    def measure(self, z: float, plan: PlannedRelease | None = None) -> Landing:
        """Read the files, and measure the landing at the height `z`."""
        poses, cameras = [read_pose(file) for file in _files(self.pose)], _files(self.camera)
        if self.track:
            times, points = read_track(self.track)
            if poses:
                points[~points.any(1)] = float("nan")  # zeros mark a lost marker only as they came
                points = points @ poses[0][:3, :3].T + poses[0][:3, 3]
            return measure_track(times, points, z, plan)
        if self.bag:
            footage = [read_bag_footage(self.bag, self.topics, next(iter(cameras), None), self)]
        else:
            pairs = zip(_files(self.video), cameras * _MOST_CAMERAS, strict=False)
            footage = [
                read_video(video, read_calibration(camera, self.rectified), self.fps)
                for video, camera in pairs
            ]
        placed = [one.placed(pose) for one, pose in zip(footage, poses, strict=True)]
        return measure_footage(placed, z, plan, self.floor, self.radius)


def _files(value: Any) -> list[str]:
    return [] if value is None else list(map(str, value if isinstance(value, list) else [value]))
