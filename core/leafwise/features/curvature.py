"""The distances from the margin to its centre of gravity (Reul et al. 2016, §5.2)."""

import numpy as np

from leafwise.arrays import Floats
from leafwise.features.outline import Outline

NAMES = (
    "min_distance_ratio",
    "max_distance_ratio",
    "standard_dev_ratio",
    "zero_crossing_rate",
    "top_peaks",
)


def relative_distances(outline: Outline) -> Floats:
    """Each contour point's distance from the centre, over the mean of those distances."""
    points = outline.points
    distances: Floats = np.hypot(*(points - points.mean(axis=0)).T)
    return distances / distances.mean() if distances.any() else np.ones(len(points))


def curvature_features(outline: Outline) -> Floats:
    distances = relative_distances(outline)
    above = distances > 1
    ends = np.cumsum([len(contour) for contour in outline.contours])
    crossings = sum(np.count_nonzero(run != np.roll(run, 1)) for run in np.split(above, ends[:-1]))
    return np.array(
        [distances.min(), distances.max(), distances.std(), crossings / len(above), above.mean()]
    )
