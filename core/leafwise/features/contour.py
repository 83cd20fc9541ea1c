"""The proportions of the leaf, its convex hull and its least rectangle (Reul et al. 2016, §5.1)."""

import cv2
import numpy as np

from leafwise.arrays import Floats, Ints
from leafwise.features.outline import Outline

NAMES = (
    "aspect_ratio",
    "rectangularity",
    "hull_area_ratio",
    "hull_perimeter_ratio",
    "perimeter_length_width_ratio",
)


def contour_features(outline: Outline) -> Floats:
    contours = [_without_steps(contour) for contour in outline.contours]
    hull = cv2.convexHull(np.concatenate(contours))
    # The floors of one pixel only matter for a mask that is a line or a dot.
    width, length = sorted(max(side, 1.0) for side in cv2.minAreaRect(hull)[1])
    area = sum(cv2.contourArea(contour) for contour in contours)
    perimeter = sum(cv2.arcLength(contour, True) for contour in contours)
    return np.array(
        [
            width / length,
            area / (width * length),
            area / max(cv2.contourArea(hull), 1.0),
            perimeter / max(cv2.arcLength(hull, True), 1.0),
            perimeter / (length + width),
        ]
    )


def _without_steps(contour: Ints) -> Floats:
    """A chain of pixels is up to 8% longer than the line it follows, depending on its direction."""
    return (sum(np.roll(contour, shift, axis=0) for shift in (-1, 0, 1)) / np.float32(3)).astype(
        np.float32
    )
