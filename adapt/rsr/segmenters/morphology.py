"""The dilation and erosion with which the paper cleans a semantic image."""

import cv2
import numpy as np


def clean_mask(mask: np.ndarray, size_px: int) -> np.ndarray:
    """Close each class's holes, then drop its specks, where narrower than ``size_px``.

    Closing claims background pixels only, so no class grows over another. A dropped speck
    becomes background, unless another class closes over it.
    """
    if size_px < 2:
        return mask
    kernel = np.ones((size_px, size_px), np.uint8)
    # With an even kernel the second pass needs the mirrored anchor, or every shape shifts.
    first, second = (size_px // 2,) * 2, ((size_px - 1) // 2,) * 2
    regions = []
    for class_id in range(1, int(mask.max()) + 1):
        region = (mask == class_id).view(np.uint8)
        closed = cv2.erode(cv2.dilate(region, kernel, anchor=first), kernel, anchor=second)
        opened = cv2.dilate(cv2.erode(closed, kernel, anchor=first), kernel, anchor=second)
        regions.append((class_id, region, opened))
    cleaned = np.zeros_like(mask)
    for class_id, _, opened in regions:
        cleaned[opened.view(bool)] = class_id
    for class_id, region, opened in regions:
        cleaned[(opened & region).view(bool)] = class_id
    return cleaned
