"""Intersection over union."""

import numpy as np

from adapt.rsr.segmenters import UNLABELLED


def class_iou(predicted: np.ndarray, true: np.ndarray, n_classes: int) -> np.ndarray:
    """Each class's IoU over the labelled pixels of one mask or a stack of them.

    A class that is in neither the prediction nor the truth gets NaN.
    """
    return confusion_iou(confusion(predicted, true, n_classes))


def confusion(predicted: np.ndarray, true: np.ndarray, n_classes: int) -> np.ndarray:
    """Pixel counts, with a row for each true class and a column for each predicted one."""
    predicted, true = np.asarray(predicted), np.asarray(true)
    labelled = true != UNLABELLED
    pairs = true[labelled].astype(np.uint16) * n_classes + predicted[labelled].astype(np.uint16)
    return np.bincount(pairs, minlength=n_classes**2).reshape(n_classes, n_classes)


def confusion_iou(counts: np.ndarray) -> np.ndarray:
    """Each class's IoU from ``(..., C, C)`` confusion counts."""
    both = np.diagonal(counts, axis1=-2, axis2=-1)
    either = counts.sum(axis=-1) + counts.sum(axis=-2) - both
    return both / np.where(either > 0, either, np.nan)
