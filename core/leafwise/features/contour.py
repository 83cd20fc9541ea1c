"""The proportions of the leaf, its convex hull and bounding rectangle (Reul et al. 2016, §5.1)."""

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
    corners = bounding_rectangle(np.asarray(hull, dtype=np.float64).reshape(-1, 2))
    # The floors of one pixel only matter for a mask that is a line or a dot.
    width, length = np.hypot(*np.diff(corners[:3], axis=0).T).clip(min=1)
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


def bounding_rectangle(hull: Floats) -> Floats:
    """The corners, in order, of the narrowest rectangle around a convex polygon.

    The rectangle of least *area* jumps to the diagonal of a leaf that is pointed at both ends,
    and then calls it square: about one leaf in eleven of Flavia.
    """
    edges = np.roll(hull, 1, axis=0) - hull
    angles = np.arctan2(edges[:, 1], edges[:, 0])
    normals = np.stack([-np.sin(angles), np.cos(angles)])
    across = normals[:, np.ptp(hull @ normals, axis=0).argmin()]
    axes = np.array([across, [across[1], -across[0]]])
    turned = hull @ axes.T
    (left, top), (right, bottom) = turned.min(axis=0), turned.max(axis=0)
    return np.asarray([[left, top], [right, top], [right, bottom], [left, bottom]] @ axes)


def _without_steps(contour: Ints) -> Floats:
    """A chain of pixels is up to 8% longer than the line it follows, depending on its direction."""
    neighbours = np.roll(contour, 1, axis=0) + np.roll(contour, -1, axis=0)
    return np.asarray((contour + neighbours) / 3, dtype=np.float32)
