"""GrabCut (section 4.1), as OpenCV implements it."""

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.morphology import Plane
from leafwise.segmentation.tuning import Walks

_COMPONENTS = 5  # of each of OpenCV's two Gaussian mixtures


def foreground(marks: Plane) -> Plane:
    return np.asarray((marks == cv2.GC_FGD) | (marks == cv2.GC_PR_FGD))


def cut(rgb: Plane, marks: Plane, rounds: int) -> Plane:
    """The foreground, given one of OpenCV's four `GC_` marks for each pixel."""
    start = foreground(marks)
    if min(np.count_nonzero(start), np.count_nonzero(~start)) < _COMPONENTS:
        return start  # too few pixels to learn a colour from
    cv2.setRNGSeed(1)  # the mixtures start from k-means, and one photo must give one answer
    marks, models = marks.copy(), np.zeros((2, 1, 13 * _COMPONENTS))
    picture = np.ascontiguousarray(rgb)
    cv2.grabCut(picture, marks, (0, 0, 0, 0), models[0], models[1], rounds, cv2.GC_INIT_WITH_MASK)
    return foreground(marks)


def cut_along_edges(rgb: Plane, marks: Plane, tuned: Walks) -> Plane:
    """GrabCut for a leaf among other leaves, where by colour alone the cut shrinks or spreads.

    A random walk from the sure marks, slowed by edges, first settles all but the doubtful pixels.
    """
    leaf, other = marks == cv2.GC_FGD, marks == cv2.GC_BGD
    if not leaf.any() or not other.any():
        return cut(rgb, marks, rounds=2)
    lab, chance = _colours(rgb, tuned), walk(rgb, leaf, other, tuned)
    usual = np.median(lab[morphology.grown(leaf, 1)], axis=0)
    alike = np.linalg.norm(lab - usual, axis=2) < tuned.alike
    settled = np.select(
        [
            leaf | (alike & (chance > tuned.sure)),
            alike & (chance > tuned.likely),
            chance > tuned.possible,
        ],
        [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD],
        cv2.GC_BGD,
    )
    return cut(rgb, settled.astype(np.uint8), rounds=2)


def _colours(rgb: Plane, tuned: Walks) -> Plane:
    return np.asarray(
        cv2.cvtColor(cv2.medianBlur(rgb, 3), cv2.COLOR_RGB2LAB) * np.array(tuned.lab_weights)
    )


def walk(rgb: Plane, leaf: Plane, other: Plane, tuned: Walks) -> Plane:
    """The chance that a walker from each pixel meets `leaf` before `other` (Grady, 2006)."""
    from scipy import sparse  # slow to import, and a photo on paper never needs it
    from scipy.sparse.linalg import splu

    colours, index = _colours(rgb, tuned).reshape(-1, 3), np.arange(leaf.size).reshape(leaf.shape)
    here = np.concatenate([index[:, :-1].ravel(), index[:-1].ravel()])
    there = np.concatenate([index[:, 1:].ravel(), index[1:].ravel()])
    steps = np.linalg.norm(colours[here] - colours[there], axis=1)
    edge = tuned.edge_in_steps * max(morphology.quantile(steps, 0.5), tuned.vein) + tuned.least_edge
    weights = np.exp(-steps / edge) + tuned.leak
    links = sparse.coo_array((weights, (here, there)), (leaf.size, leaf.size)).tocsr()
    links = links + links.T
    chance, free = leaf.ravel().astype(np.float64), np.flatnonzero(~(leaf | other))
    if len(free):
        rows = links[free]
        laplacian = sparse.diags_array(rows.sum(axis=1)) - rows[:, free]
        chance[free] = splu(laplacian.tocsc(), permc_spec="MMD_AT_PLUS_A").solve(rows @ chance)
    return np.asarray(chance.reshape(leaf.shape))
