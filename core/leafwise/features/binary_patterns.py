"""Binary patterns: eight points on a circle around each contour pixel (Reul et al. 2016, §5.6).

The points keep their compass directions, so these features change when a leaf is turned by anything
but a multiple of 45°. The paper finds the same (§8.2), and drops them from its final system.
"""

import numpy as np

from leafwise.arrays import Floats, Ints
from leafwise.features.outline import Outline

RADII = (1, 4, 6, 7, 9, 12, 17, 20, 22, 25, 30, 32, 35, 37, 40, 42, 45)  # §5.6
POINTS = 8
SEVERAL_RUNS = POINTS + 1  # bins 0 to 8 are the length of a single run of leaf points
BINS = SEVERAL_RUNS + 1
NAMES = tuple(
    f"r{radius}_{'several' if run == SEVERAL_RUNS else f'run{run}'}"
    for radius in RADII
    for run in range(BINS)
)


def circle_points(radius: int) -> Ints:
    """The (x, y) offsets of the points, in order around the circle."""
    angles = np.arange(POINTS) * 2 * np.pi / POINTS
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.asarray(np.rint(radius * directions), dtype=np.intp)


_OFFSETS = np.stack([circle_points(radius) for radius in RADII])


def binary_pattern_features(outline: Outline) -> Floats:
    flatten = np.array([1, outline.canvas.shape[1]])
    on_leaf = outline.canvas.take((_OFFSETS @ flatten)[..., None] + outline.points @ flatten)
    runs = (on_leaf > np.roll(on_leaf, 1, axis=1)).sum(axis=1)
    patterns = np.where(runs > 1, SEVERAL_RUNS, on_leaf.sum(axis=1, dtype=np.intp))
    counts = np.concatenate([np.bincount(row, minlength=BINS) for row in patterns])
    return np.asarray(counts / patterns.shape[1])
