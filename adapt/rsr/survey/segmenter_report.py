"""Score a segmenter on labelled frames, and show where it is worst."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from adapt.progress import progress
from adapt.report import Section, write_report
from adapt.rsr.camera import Camera, Frame, resize_nearest
from adapt.rsr.painting import CLASS_COLOURS, WHITE, captioned, save_png, side_by_side, tint
from adapt.rsr.segmenters import UNLABELLED
from adapt.rsr.segmenters.metrics import confusion, confusion_iou
from adapt.storage import write_csv

if TYPE_CHECKING:
    from adapt.rsr.segmenters.fcn import FcnSegmenter

_WORST, _PANEL_PX = 4, 400


@dataclass(frozen=True)
class Review:
    """The IoU of each class over all scored pixels, and its mean without the background."""

    summary: str
    iou: dict[str, float]
    mean_iou: float

    @property
    def table(self) -> list[tuple[str, str]]:
        """Rows for a terminal or a report."""
        rows = [(n, "absent" if np.isnan(x) else f"{x:.3f}") for n, x in self.iou.items()]
        return [("class", "IoU"), *rows]


def review_segmenter(
    segmenter: FcnSegmenter,
    names: Sequence[str],
    read: Callable[[str], tuple[Frame, np.ndarray, Camera | None]],
    summary: str,
    out: Path,
) -> Review:
    """Write ``iou.csv``, ``frames.csv``, ``worst.png`` and ``report.html``."""
    classes, scores = segmenter.classes, {}
    total = np.zeros((len(classes),) * 2, np.int64)
    for name in progress(names, "Scoring"):
        frame, labels, camera = read(name)
        counts = confusion(segmenter(frame, camera), labels, len(classes))
        total += counts
        scores[name] = _mean_iou(counts)
    iou = dict(zip(classes, confusion_iou(total).tolist(), strict=True))
    review = Review(summary, iou, _mean_iou(total))
    ranked = sorted(scores, key=lambda name: np.nan_to_num(scores[name], nan=2))
    write_csv(out / "iou.csv", ("class", "iou"), iou.items())
    write_csv(out / "frames.csv", ("frame", "mean_iou"), ((n, scores[n]) for n in ranked))

    rows = []
    for name in ranked[:_WORST]:
        frame, labels, camera = read(name)
        rows.append(_compare(frame, labels, segmenter(frame, camera), name, scores[name]))
    legend = [(name, tuple(CLASS_COLOURS[i])) for i, name in enumerate(classes) if i]
    save_png(out / "worst.png", captioned(np.vstack(rows), [*legend, ("ignored", (150,) * 3)]))
    worst = [("frame", "mean IoU"), *((name, f"{scores[name]:.3f}") for name in ranked[:_WORST])]
    sections = [
        Section("Classes", table=review.table),
        Section("The worst frames", table=worst, images=[out / "worst.png"]),
    ]
    finding = f"{summary} The mean IoU without the background is {review.mean_iou:.3f}."
    write_report(out / "report.html", "Segmenter", finding, sections)
    return review


def _mean_iou(counts: np.ndarray) -> float:
    iou = confusion_iou(counts)[1:]
    return float(np.nanmean(iou)) if np.isfinite(iou).any() else np.nan


def _compare(
    frame: Frame, labels: np.ndarray, predicted: np.ndarray, name: str, score: float
) -> np.ndarray:
    size = _PANEL_PX, max(1, _PANEL_PX * labels.shape[0] // labels.shape[1])
    rgb = frame.resized(*size).rgb
    labels, predicted = resize_nearest(labels, *size), resize_nearest(predicted, *size)
    errors = rgb // 3
    errors[(labels != predicted) & (labels != UNLABELLED)] = (255, 230, 0)
    panels = {
        f"labels of {name}": tint(rgb, labels),
        f"prediction, mean IoU {score:.3f}": tint(rgb, predicted),
        "wrong pixels": errors,
    }
    return side_by_side([captioned(image, [(text, WHITE)]) for text, image in panels.items()])
