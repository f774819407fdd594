"""From recordings on disk to primitives and back: `simadapt dmp fit` and `dmp play`.

`read_recordings` gives a `Recording` for each demonstration, `fit_recordings` fits a `Skill` to
them, and `play` turns a skill into a `Trajectory` that keeps its limits.
"""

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
