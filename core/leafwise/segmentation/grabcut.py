"""GrabCut (section 4.1), as OpenCV implements it."""

import cv2
import numpy as np

from leafwise.segmentation.regions import Plane

_COMPONENTS = 5  # of each of OpenCV's two Gaussian mixtures


def foreground(marks: Plane) -> Plane:
    return np.asarray((marks == cv2.GC_FGD) | (marks == cv2.GC_PR_FGD))


def cut(rgb: Plane, marks: Plane, rounds: int) -> Plane:
    """The foreground, given one of OpenCV's four `GC_` marks for each pixel."""
    start = foreground(marks)
    if min(np.count_nonzero(start), np.count_nonzero(~start)) < _COMPONENTS:
        return start  # too few pixels to learn a colour from
    cv2.setRNGSeed(1)  # the mixtures start from k-means, and one photo must give one answer
    marks, models = marks.copy(), np.zeros((2, 1, 13 * _COMPONENTS))
    picture = np.ascontiguousarray(rgb)
    cv2.grabCut(picture, marks, (0, 0, 0, 0), models[0], models[1], rounds, cv2.GC_INIT_WITH_MASK)
    return foreground(marks)
