"""A leaf brought to the common size at which every shape feature is measured."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafwise.arrays import Floats, Ints, Mask, Pixels
from leafwise.errors import InputError

COMMON_AREA = 30_000  # pixels; Reul et al. 2016, §5.5
MARGIN = 72  # background on every side, so that the largest HOCS circle stays on the canvas
LONGEST_SIDE = 2000  # a hair-thin leaf stays below the common area rather than fill memory
SPECK_AREA = 60  # smaller pieces, at the common size, are not part of the leaf
STAIRCASE_SIGMA = 0.8  # in pixels of the given mask
CERTAINTY = 0.08  # smoothing keeps each pixel at least this far from the threshold of a half


@dataclass(frozen=True)
class Outline:
    """`canvas` is 1 on the leaf; `contours` holds the (x, y) pixels around each of its pieces."""

    canvas: Pixels
    contours: tuple[Ints, ...]

    @property
    def points(self) -> Ints:
        return np.concatenate(self.contours)


def trace_outline(mask: Mask) -> Outline:
    """Resize the leaf to the common area and follow its outer margin."""
    mask = np.asarray(mask)
    if mask.ndim != 2:
        raise InputError(f"A mask has two dimensions, not {mask.ndim}.", "invalid_mask")
    binary = np.ascontiguousarray(mask, dtype=bool).view(np.uint8)
    x, y, width, height = cv2.boundingRect(binary) if binary.size else (0, 0, 0, 0)
    if not width:
        raise InputError("The mask is empty: there is no leaf to measure.", "no_leaf")
    canvas = np.pad(_resize(binary[y : y + height, x : x + width]), MARGIN)
    contours, _ = cv2.findContours(canvas, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    areas = [cv2.contourArea(contour) for contour in contours]
    least = min(SPECK_AREA, max(areas))
    kept = (contour for contour, area in zip(contours, areas, strict=True) if area >= least)
    return Outline(canvas, tuple(contour.reshape(-1, 2).astype(np.intp) for contour in kept))


def _resize(leaf: Pixels) -> Pixels:
    scale = min((COMMON_AREA / cv2.countNonZero(leaf)) ** 0.5, LONGEST_SIDE / max(leaf.shape))
    padded = np.pad(leaf * np.uint8(255), 2 + int(1 / scale))
    if scale < 1:
        cover = cv2.resize(padded, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    else:
        cover = cv2.resize(_smooth(padded), None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    # Scattered single pixels reach half cover nowhere, but must still give a shape.
    return np.asarray(cover >= min(127.5, cover.max())).view(np.uint8)


def _smooth(leaf: Pixels) -> Floats:
    """Smooth the pixel steps of a small mask, which would look like teeth once enlarged.

    Every pixel centre stays on its own side of the margin, so needles and real teeth survive.
    """
    soft = cv2.GaussianBlur(leaf.astype(np.float32), (0, 0), STAIRCASE_SIGMA)
    inside, outside = 255 * (0.5 + CERTAINTY), 255 * (0.5 - CERTAINTY)
    return np.where(leaf > 0, np.maximum(soft, inside), np.minimum(soft, outside))
