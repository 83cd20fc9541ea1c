"""Automatic segmentation on paper as published: section 4.3 of Reul, Toepfer and Puppe (2016).

It assumes a green leaf on white paper, and fails on coloured paper and in grey pictures.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.assisted import grabcut
from leafwise.segmentation.morphology import Plane

# The paper names neither the edge detector nor the number of rounds.
_CANNY_THRESHOLDS = (40, 100)
_ROUNDS = 2


@dataclass(frozen=True)
class Channels:
    """The top row of Figure 4, and the GrabCut input made from it."""

    a: Plane
    s: Plane
    marks: Plane


def otsu_level(values: Plane) -> float:
    return cv2.threshold(values.reshape(-1, 1), 0, 255, cv2.THRESH_OTSU)[0]


def channels(rgb: Plane) -> Channels:
    a = np.ascontiguousarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2LAB)[..., 1])
    s = np.ascontiguousarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)[..., 1])
    leaf = a <= otsu_level(a)  # green is low, and shadows hardly show
    paper = (s <= otsu_level(s)) & ~leaf
    stretched = cv2.normalize(a, a.copy(), 0, 255, cv2.NORM_MINMAX)
    edges = cv2.Canny(cv2.GaussianBlur(stretched, (5, 5), 0), *_CANNY_THRESHOLDS) > 0
    marks = np.full(a.shape, cv2.GC_PR_FGD, np.uint8)
    if (unassigned := ~(leaf | paper | edges)).any():
        marks[unassigned & (s <= otsu_level(s[unassigned]))] = cv2.GC_PR_BGD
    marks[paper] = cv2.GC_BGD
    marks[leaf] = cv2.GC_FGD
    return Channels(a, s, marks)


def segment_reul2016(rgb: Plane) -> Plane:
    """The largest contour of GrabCut's foreground."""
    return morphology.largest(morphology.filled(grabcut.cut(rgb, channels(rgb).marks, _ROUNDS)))
