"""The FCN on real frames: python benchmarks/bench_segmenter.py TABLETOP [--network vgg16 ...]

It trains on 35 frames and is scored on the other ten, which played no part in choosing the
network or its settings.
"""

import argparse
import time
import timeit
from copy import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch

from adapt.cameras.calibration import read_calibration
from adapt.cameras.depth import SensorConfig
from adapt.report import format_table
from adapt.rsr.perception.support import find_support
from adapt.rsr.readers.dataset import LabelledFolder
from adapt.rsr.segmenters import SegmenterConfig
from adapt.rsr.segmenters.metrics import class_iou
from adapt.rsr.segmenters.training import train_segmenter
from adapt.rsr.survey.segmenter_training import FolderConfig

SCORED = (1, 5, 10, 14, 20, 23, 28, 35, 40, 44)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tabletop", type=Path)
    parser.add_argument("--network", default="small")
    parser.add_argument("--steps", type=int, default=SegmenterConfig.steps)
    parser.add_argument("--batch-size", type=int, default=SegmenterConfig.batch_size)
    parser.add_argument(
        "--inputs", nargs="+", default=["depth", "colour"], choices=["depth", "colour"]
    )
    options = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    folder = LabelledFolder.open(options.tabletop)
    calibration, training, scored = read_calibration(options.tabletop / "camera.json"), [], []
    for index, name in enumerate(folder.labels):
        frame, labels, camera = folder.read(name, calibration, SensorConfig())
        placed = find_support(frame.depth, camera).camera
        (scored if index in SCORED else training).append((frame, labels, placed))

    table = [("input", "IoU", "mean of frames", "worst frame", "training, CPU s", "a frame, ms")]
    for inputs in options.inputs:
        config = replace(
            FolderConfig().model,
            network=options.network,
            use_depth=inputs == "depth",
            steps=options.steps,
            batch_size=options.batch_size,
        )
        started = time.process_time()
        segmenter = train_segmenter(*zip(*training, strict=True), folder.classes, config)
        training_s = time.process_time() - started
        pairs = [(segmenter(frame, camera), labels) for frame, labels, camera in scored]
        each = [class_iou(*pair, 2)[1] for pair in pairs]
        ious = class_iou(*zip(*pairs, strict=True), 2)[1], np.mean(each), min(each)
        frame_s = np.median(timeit.repeat(partial(segmenter, frame, placed), number=1, repeat=21))
        table.append(
            (inputs, *(f"{x:.3f}" for x in ious), f"{training_s:.0f}", f"{1000 * frame_s:.1f}")
        )
    print(format_table(table))


if __name__ == "__main__":
    main()
