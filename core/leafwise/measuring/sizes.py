"""A leaf's area, length, width and perimeter."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from leafwise.arrays import Floats, Mask
from leafwise.segmentation import Segmentation, morphology

_STAIRCASE_SIGMA = 1.5  # pixels along the edge; unsmoothed, a circle's edge is 5% too long
_DIGITS = 5


@dataclass(frozen=True)
class LeafSize:
    """The sizes are None where no scale is known."""

    outline: list[list[float]]
    cut_off: bool  # by the frame, so that the leaf is larger than its sizes say
    area_mm2: float | None = None  # without holes
    length_mm: float | None = None  # along the blade's long axis
    width_mm: float | None = None
    perimeter_mm: float | None = None  # of the outer edge


def leaf_size(leaf: Segmentation, pixel_mm: float | None) -> LeafSize:
    """Measure a leaf as finely as it was traced. `pixel_mm` is the side of a pixel of its mask."""
    outline, cut_off = leaf.outline(), bool(morphology.rim(leaf.mask).any())
    if pixel_mm is None:
        return LeafSize(outline, cut_off)
    blade, window = leaf.traced_blade, leaf.window
    assert blade is not None and window is not None
    step = np.divide(leaf.mask[window].shape, blade.shape)[::-1] * pixel_mm
    edge, side = max(morphology.outlines(blade), key=len)[:, 0], float(step.mean())
    # The edge runs through the middles of its pixels, half a pixel inside the leaf's own.
    width, length = np.sort(np.ptp(edge * step @ _axes(blade), axis=0)) + side
    perimeter = _path_length(edge, step) + np.pi * side
    sizes = np.count_nonzero(blade) * step.prod(), length, width, perimeter
    return LeafSize(outline, cut_off, *(float(f"{size:.{_DIGITS}g}") for size in sizes))


def _axes(blade: Mask) -> Floats:
    moments = cv2.moments(morphology.binary(blade), binaryImage=True)
    spread = [[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]
    return np.asarray(np.linalg.eigh(spread)[1])


def _path_length(edge: Floats, step: Floats) -> float:
    smooth = gaussian_filter1d(edge * step, _STAIRCASE_SIGMA, axis=0, mode="wrap")
    return float(np.linalg.norm(smooth - np.roll(smooth, 1, axis=0), axis=1).sum())
