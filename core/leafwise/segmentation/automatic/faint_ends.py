"""Following a pale petiole, or a needle's end, where it fades into a dotted line."""

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.morphology import Plane
from leafwise.segmentation.tuning import FaintEnds


def faint_ends(
    solid: Plane, seed: Plane, lines: Plane, heights: Plane, pixel: float, tuned: FaintEnds
) -> Plane | None:
    """Lines through the rows of dots that lead straight away from the leaf, if there are any.

    That rules out a stalk's shadow, which runs beside it. Lines that leave the blade on two sides
    are a crease in the paper, and are ruled out too.
    """
    leaf = _under(solid, seed)
    extent = max(cv2.boundingRect(morphology.binary(leaf))[2:])
    gap = round(tuned.gap * pixel)
    shortest = max(tuned.shortest * extent, tuned.shortest_in_gaps * gap)
    dots = lines & (heights > tuned.least_dot) & ~morphology.grown(leaf, 1)
    rows = [
        row for row in morphology.outlines(morphology.grown(dots, gap)) if len(row) > 2 * shortest
    ]
    if not rows or not extent:
        return None
    away, ends = morphology.distance_inside(~leaf), np.zeros(leaf.shape, np.uint8)
    by_blade = morphology.grown(morphology.eroded(leaf, gap), 2 * gap)
    from_blade = 0
    for row in rows:
        around = cv2.fillPoly(np.zeros_like(ends), [row], 1).view(bool)
        y, x = np.nonzero(around & dots)
        distance, length = away[y, x], float(np.hypot(np.ptp(x), np.ptp(y))) + 1
        if (
            distance.min() <= 2 * gap + 1
            and distance.max() >= max(shortest, tuned.outward * length)
            and 2 < len(x) <= tuned.widest * pixel * length
            and np.linalg.eigvalsh(np.cov(x, y))[0] <= (tuned.most_scatter * length) ** 2
            and morphology.quantile(heights[y, x], 0.5) >= tuned.least_height
        ):
            weights = heights[y, x] ** 2
            line = _middle_line(x, y, distance / (2 * gap), weights)
            root = _nearest(leaf, line[0])
            last = np.where(heights[y, x] >= tuned.least_height, distance, 0).argmax()
            tip = x[last], y[last]
            width = max(int(weights.sum() / weights.max() / length), 1)
            cv2.polylines(ends, [np.array([root, *line, tip], np.int32)], False, 1, width)
            from_blade += int(by_blade[root[1], root[0]])
    return ends.view(bool) & ~leaf if ends.any() and from_blade < 2 else None


def _under(solid: Plane, seed: Plane) -> Plane:
    """The solid pieces whose edges touch the seed, filled. Labelling them takes far longer."""
    near, pieces = morphology.grown(seed, 1), np.zeros(solid.shape, np.uint8)
    edges = [
        edge for edge in morphology.outlines(solid) if near[edge[:, 0, 1], edge[:, 0, 0]].any()
    ]
    cv2.drawContours(pieces, edges, -1, 1, cv2.FILLED)
    return pieces.view(bool)


def _middle_line(x: Plane, y: Plane, steps: Plane, weights: Plane) -> Plane:
    """The mean point at each whole number of steps from the leaf."""
    step = np.unique(steps.astype(int), return_inverse=True)[1]
    totals = np.bincount(step, weights)
    return np.column_stack(
        [np.bincount(step, along * weights) / totals for along in (x, y)]
    ).round()


def _nearest(leaf: Plane, point: Plane) -> Plane:
    edge = np.concatenate(morphology.outlines(leaf))[:, 0]
    return np.asarray(edge[((edge - point) ** 2).sum(axis=1).argmin()])
