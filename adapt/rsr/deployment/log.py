"""A log of frames and commands that is complete at every step, however the episode ends."""

import csv
from pathlib import Path

import cv2
import numpy as np

from adapt.rsr.camera import resize_nearest
from adapt.rsr.controller import Controller, Decision
from adapt.rsr.robots import Reading

_PROVENANCE = "The masks in label/ and mask/ are model-labelled: no person drew or checked them.\n"


class EpisodeLog:
    """``log.csv``, and each step's images in ``rgb/``, ``depth/`` (millimetres) and ``mask/``.

    ``label/`` has the masks at the frames' size, with ``classes.txt``, as `rsr segmenter` reads
    them. A step has none if the robot was not seen, or no new mask was needed.
    """

    def __init__(self, folder: Path, controller: Controller) -> None:
        self._folder, self._senses, self.steps = folder, controller.senses, 0
        self._axes = "xyz"[: controller.task.dims]

    def __call__(self, reading: Reading, decision: Decision) -> None:
        """Add a step. A stop, and a place that is not known yet, leave their cells empty."""
        frame, situation, axes = reading.frame, decision.situation, self._axes
        drive = self._senses.drive
        row: dict[str, object] = {"step": self.steps, "t": reading.time_s, "frame_t": frame.time_s}
        for names, values in (
            (drive.state_names, reading.state),
            (tuple(axes), situation.positions[0] if situation else None),
            (tuple(f"goal_{axis}" for axis in axes), situation.goals[0] if situation else None),
            (drive.command_names, decision.command),
        ):
            cells = [None] * len(names) if values is None else values.round(6).tolist()
            row |= dict(zip(names, cells, strict=True))
        row["waiting"] = decision.waiting
        with (self._folder / "log.csv").open("a", newline="") as file:
            writer = csv.DictWriter(file, list(row), lineterminator="\n")
            if not self.steps:
                writer.writeheader()
            writer.writerow(row)

        millimetres = np.nan_to_num(frame.depth * 1000).round().clip(0, 65535).astype(np.uint16)
        self._save("rgb", ".jpg", cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2BGR))
        self._save("depth", ".png", millimetres)
        self._save("mask", ".png", decision.mask)
        if drive.confirmed and (view := self._senses.view) and view.mask is not None:
            self._save("label", ".png", resize_nearest(view.mask, *frame.depth.shape[::-1]))
        if not self.steps:
            (self._folder / "classes.txt").write_text("\n".join([*self._senses.classes, ""]))
            (self._folder / "README.txt").write_text(_PROVENANCE)
        self.steps += 1

    def _save(self, kind: str, suffix: str, image: np.ndarray) -> None:
        (self._folder / kind).mkdir(exist_ok=True)
        _, content = cv2.imencode(suffix, image)
        (self._folder / kind / f"{self.steps:05}{suffix}").write_bytes(content.tobytes())
