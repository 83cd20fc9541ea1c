"""The segmenter of Reul, Toepfer and Puppe (2016), section 4.3, and section 4.5's three baselines.

The paper's assumes a green leaf on white paper, and fails on coloured paper and in grey pictures.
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

_K_MEANS_SAMPLE = 20_000


@dataclass(frozen=True)
class Channels:
    """The top row of Figure 4, and the GrabCut input made from it."""

    a: Plane
    s: Plane
    marks: Plane


def _otsu_level(values: Plane) -> float:
    return cv2.threshold(values.reshape(-1, 1), 0, 255, cv2.THRESH_OTSU)[0]


def channels(rgb: Plane) -> Channels:
    a = np.ascontiguousarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2LAB)[..., 1])
    s = np.ascontiguousarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)[..., 1])
    leaf = a <= _otsu_level(a)  # green is low, and shadows hardly show
    paper = (s <= _otsu_level(s)) & ~leaf
    stretched = cv2.normalize(a, a.copy(), 0, 255, cv2.NORM_MINMAX)
    edges = cv2.Canny(cv2.GaussianBlur(stretched, (5, 5), 0), *_CANNY_THRESHOLDS) > 0
    marks = np.full(a.shape, cv2.GC_PR_FGD, np.uint8)
    if (unassigned := ~(leaf | paper | edges)).any():
        marks[unassigned & (s <= _otsu_level(s[unassigned]))] = cv2.GC_PR_BGD
    marks[paper] = cv2.GC_BGD
    marks[leaf] = cv2.GC_FGD
    return Channels(a, s, marks)


def segment_reul2016(rgb: Plane) -> Plane:
    """The largest contour of GrabCut's foreground."""
    return morphology.largest(morphology.filled(grabcut.cut(rgb, channels(rgb).marks, _ROUNDS)))


def segment_otsu(rgb: Plane) -> Plane:
    """Otsu's threshold on the grey picture."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    return _leaf_of(grey <= _otsu_level(grey))


def segment_kmeans(rgb: Plane) -> Plane:
    """Two clusters of Lab colours."""
    colours = cv2.cvtColor(rgb, cv2.COLOR_RGB2LAB).reshape(-1, 3).astype(np.float32)
    sample = np.ascontiguousarray(colours[:: len(colours) // _K_MEANS_SAMPLE + 1])
    cv2.setRNGSeed(1)
    stop = (cv2.TERM_CRITERIA_MAX_ITER + cv2.TERM_CRITERIA_EPS, 20, 0.5)
    labels = np.zeros((len(sample), 1), np.int32)
    first, second = cv2.kmeans(sample, 2, labels, stop, 3, cv2.KMEANS_PP_CENTERS)[2]
    nearer_first = (colours - (first + second) / 2) @ (first - second) > 0
    return _leaf_of(nearer_first.reshape(rgb.shape[:2]))


def segment_watershed(rgb: Plane) -> Plane:
    """The watershed between the sure leaf and the sure paper of section 4.3."""
    marks = channels(rgb).marks
    markers = np.zeros(marks.shape, np.int32)
    markers[morphology.eroded(marks == cv2.GC_BGD, 1)] = 1
    markers[morphology.eroded(marks == cv2.GC_FGD, 1)] = 2
    return morphology.largest(
        morphology.filled(cv2.watershed(np.ascontiguousarray(rgb), markers) == 2)
    )


def _leaf_of(split: Plane) -> Plane:
    """The largest contour of whichever side lies less along the frame."""
    return morphology.largest(
        morphology.filled(~split if morphology.rim(split).mean() > 0.5 else split)
    )
