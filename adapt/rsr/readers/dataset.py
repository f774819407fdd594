"""A folder of labelled images."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from adapt.cameras.calibration import Calibration
from adapt.cameras.depth import SensorConfig
from adapt.cameras.images import check_same_size, read_rgb
from adapt.errors import SimadaptError
from adapt.rsr.camera import Camera, Frame
from adapt.rsr.readers.frames import read_frame
from adapt.rsr.readers.labelme import LabelMe, labelme_classes
from adapt.rsr.readers.labels import find_classes, read_classes, read_labels

MAX_FRAMES = 5000
_COLOUR = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm")
_DEPTH = (".png", ".tif", ".tiff", ".pgm", ".pfm", ".exr", ".npy")
_LABEL = (".png", ".json")


@dataclass(frozen=True)
class LabelledFolder:
    """``rgb/``, ``label/`` and perhaps ``depth/``, whose files are paired by their stems.

    LabelMe files may instead lie in the folder itself, as LabelMe saves them, and need no
    ``classes.txt``. CVAT's ``JPEGImages/``, ``SegmentationClass/`` and ``labelmap.txt`` are read
    too. Images that have no label are left out.

    Attributes:
        classes: the names of the ids, from the background.
        labels, rgb, depth: each frame's file, by the frame's name.
    """

    classes: tuple[str, ...]
    labels: dict[str, Path]
    rgb: dict[str, Path]
    depth: dict[str, Path]

    @classmethod
    def open(cls, folder: str | Path) -> LabelledFolder:
        """List the files, and read none but the class names."""
        folder = Path(folder)
        if not folder.is_dir():
            raise SimadaptError(f"{folder} is not a folder")
        labels = _first(folder, ("label", "SegmentationClass"), _LABEL)
        labels = labels or _by_stem(folder, (".json",))
        labels = {stem: path for stem, path in labels.items() if path != folder / "camera.json"}
        if not 0 < len(labels) <= MAX_FRAMES:
            raise SimadaptError(
                f"{folder / 'label'} must hold from 1 to {MAX_FRAMES} PNG or LabelMe files, "
                f"and it holds {len(labels)}"
            )
        rgb = _first(folder, ("rgb", "JPEGImages", "."), _COLOUR)
        pictures = [path for path in labels.values() if path.suffix.lower() != ".json"]
        for path in pictures:
            if path.stem not in rgb:
                raise SimadaptError(f"{path} has no image of the same name in {folder / 'rgb'}")
        if names := find_classes(folder):
            classes: tuple[str, ...] = read_classes(names)
        elif pictures:
            raise SimadaptError(f"{folder} needs classes.txt: a name a line, the background first")
        else:
            classes = labelme_classes(labels.values())
        return cls(classes, labels, rgb, _by_stem(folder / "depth", _DEPTH))

    def read(
        self, name: str, calibration: Calibration | None, sensor: SensorConfig
    ) -> tuple[Frame, np.ndarray, Camera | None]:
        """A frame, its labels and its camera. With no ``calibration``, depth is not read."""
        path, camera = self.labels[name], None
        if calibration is None:
            rgb = read_rgb(self.rgb[name]) if name in self.rgb else LabelMe(path).rgb()
            frame = Frame(rgb, np.zeros(rgb.shape[:2], np.float32))
        elif name in self.rgb and name in self.depth:
            frame, camera = read_frame(self.rgb[name], self.depth[name], calibration, sensor)
        else:
            raise SimadaptError(f"{path} needs a file of the same name in both rgb/ and depth/")
        labels = read_labels(path, self.classes)
        check_same_size(path, labels, "its image", frame.rgb)
        return frame, labels, camera


def _first(folder: Path, names: tuple[str, ...], suffixes: tuple[str, ...]) -> dict[str, Path]:
    """The files in the first of these subfolders that has any."""
    return next(filter(None, (_by_stem(folder / name, suffixes) for name in names)), {})


def _by_stem(folder: Path, suffixes: tuple[str, ...]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix.lower() in suffixes and files.setdefault(path.stem, path) != path:
            raise SimadaptError(f"{files[path.stem]} and {path.name} are of one frame; keep one")
    return files
