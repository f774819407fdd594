"""Scenes from real frames with no labels and no pose: python benchmarks/bench_scene.py TABLETOP

TABLETOP holds rgb/, depth/, label/ and camera.json. Every third frame was used to choose the
thresholds, and is left out. The reference height comes from the dataset's labels: the 99.9th
percentile of the objects' points above a least-squares plane through the table's.
"""

import argparse
import timeit
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from adapt.cameras.calibration import read_calibration
from adapt.cameras.depth import SensorConfig
from adapt.rsr.camera import Camera, Frame
from adapt.rsr.readers.dataset import LabelledFolder
from adapt.rsr.scene import scene_to_mjcf
from adapt.rsr.segmenters.metrics import class_iou
from adapt.rsr.survey.survey import survey_frame


def labelled_height(points: np.ndarray, labels: np.ndarray) -> float:
    table = points[labels == 0].astype(float)
    centre = table.mean(axis=0)
    normal = np.linalg.svd(table[::5] - centre, full_matrices=False)[2][2]
    return float(np.percentile(np.abs((points[labels == 1] - centre) @ normal), 99.9))


def frame_to_mjcf(frame: Frame, camera: Camera) -> str:
    return scene_to_mjcf(survey_frame(frame, camera).scene)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tabletop", type=Path)
    path = parser.parse_args().tabletop
    folder, calibration = LabelledFolder.open(path), read_calibration(path / "camera.json")
    ious, errors_mm = [], []
    for name in (name for index, name in enumerate(folder.labels) if index % 3):
        frame, labels, camera = folder.read(name, calibration, SensorConfig())
        survey = survey_frame(frame, camera)
        ious.append(class_iou(survey.mask, labels, 2)[1])
        true_m = labelled_height(camera.back_project(frame.depth), labels)
        errors_mm.append(1000 * abs(survey.scene.obstacles[0].height_m - true_m))
    print(f"Obstacle IoU on {len(ious)} frames: mean {np.mean(ious):.3f}, worst {min(ious):.3f}")
    print(
        f"Tallest obstacle's error: mean {np.mean(errors_mm):.1f} mm, worst {max(errors_mm):.1f} mm"
    )

    cv2.setNumThreads(1)
    per_pixel = []
    for size in ((640, 480), (1280, 720)):
        build = partial(frame_to_mjcf, frame.resized(*size), camera.resized(*size))
        seconds = min(timeit.repeat(build, number=1, repeat=15))
        per_pixel.append(seconds / np.prod(size))
        print(f"{size[0]} x {size[1]} to a scene and its MJCF: {1000 * seconds:.0f} ms")
    print(f"Time per pixel, 1280 x 720 over 640 x 480: {per_pixel[1] / per_pixel[0]:.2f}")


if __name__ == "__main__":
    main()
