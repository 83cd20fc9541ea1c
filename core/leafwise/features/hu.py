"""Hu's seven moment invariants of the leaf's shape (Reul et al. 2016, §5.4)."""

import cv2
import numpy as np

from leafwise.arrays import Floats
from leafwise.features.outline import Outline

NAMES = tuple(f"moment_{number}" for number in range(1, 8))


def hu_features(outline: Outline) -> Floats:
    return np.asarray(cv2.HuMoments(cv2.moments(outline.canvas, True)), dtype=np.float64).ravel()
