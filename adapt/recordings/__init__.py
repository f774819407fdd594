"""From recordings on disk to primitives and back: `simadapt dmp fit` and `dmp play`."""

from adapt.recordings.fitting import Reproduction, fit_recordings
from adapt.recordings.playing import Trajectory, play
from adapt.recordings.reading import ReadOptions, Recording, read_recordings
from adapt.recordings.skill import Skill

__all__ = [
    "ReadOptions",
    "Recording",
    "Reproduction",
    "Skill",
    "Trajectory",
    "fit_recordings",
    "play",
    "read_recordings",
]
