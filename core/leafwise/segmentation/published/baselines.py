"""The three standard methods that section 4.5 measures the paper's segmenter against."""

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.morphology import Plane
from leafwise.segmentation.published.reul2016 import channels, otsu_level

_K_MEANS_SAMPLE = 20_000


def segment_otsu(rgb: Plane) -> Plane:
    """Otsu's threshold on the grey picture."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    return _leaf_of(grey <= otsu_level(grey))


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
