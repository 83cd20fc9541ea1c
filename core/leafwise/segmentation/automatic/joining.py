"""Putting one leaf together from its pieces: leaflets, needles and the faint stalks between."""

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.morphology import Plane
from leafwise.segmentation.tuning import Assembly, Gloss


def assemble(
    solid: Plane, faint: Plane, seed: Plane, pixel: float, reach: float, tuned: Assembly
) -> Plane:
    """The solid piece under the seed, and those that it reaches, joined into one region.

    A chain may cross gaps of `reach` and run along `faint` lines. A faint line stays only where it
    leads to something solid: the others are creases and the shadows of stalks.
    """
    edges = morphology.outlines(solid)
    if len(edges) == 1:
        return solid
    labels, stats = morphology.components(solid)
    overlap = np.bincount(labels[seed & solid], minlength=len(stats) + 1)
    if not overlap.any():
        return seed
    main = int(overlap.argmax())
    leaf = morphology.binary(labels == main)
    areas = stats[:, cv2.CC_STAT_AREA]
    worthy = areas >= max(tuned.dirt * pixel**2, tuned.dirt_share * areas[main])
    if worthy[1:].sum() <= 1:
        return leaf.view(bool)
    pieces = [(edge[:, 0], int(labels[edge[0, 0, 1], edge[0, 0, 0]])) for edge in edges]
    pieces += [(edge[:, 0], 0) for edge in morphology.outlines(faint & ~solid)]
    pieces.sort(key=lambda piece: (piece[1] != main, -len(piece[0])))
    pieces = pieces[: tuned.most_pieces]
    kept = np.zeros(len(stats), np.uint8)
    wanted = {number for number, (_, label) in enumerate(pieces) if label and worthy[label]}
    for child, parent, gap in reversed(_chains([edge for edge, _ in pieces], reach)):
        if child in wanted:
            wanted.add(parent)
            edge, label = pieces[child]
            cv2.line(leaf, *gap, 1, max(round(tuned.bridge_width * pixel), 1))
            if label:
                kept[label] = 1
            else:
                cv2.fillPoly(leaf, [edge], 1)
    return np.asarray((leaf | kept.take(labels)) > 0)


Gap = tuple[list[int], list[int]]


def _chains(edges: list[Plane], reach: float) -> list[tuple[int, int, Gap]]:
    """Each piece that the first one reaches, its parent, and the gap between; parents first."""
    low = np.array([edge.min(axis=0) for edge in edges]) - reach / 2
    high = np.array([edge.max(axis=0) for edge in edges]) + reach / 2
    near = ((low[:, None] <= high) & (high[:, None] >= low)).all(axis=2)
    free = np.arange(len(edges)) > 0
    order, links = [0], []
    for parent in order:
        for child in np.flatnonzero(near[parent] & free).tolist():
            if gap := _gap(edges[parent], edges[child], reach):
                free[child] = False
                order.append(child)
                links.append((child, parent, gap))
    return links


def _gap(first: Plane, second: Plane, reach: float) -> Gap | None:
    """The nearest points of two edges, if they are within reach."""
    for _ in range(2):
        close = (first >= second.min(axis=0) - reach) & (first <= second.max(axis=0) + reach)
        first, second = second, first[close[:, 0] & close[:, 1]]
        if not len(second):
            return None
    first, second = first[:: len(first) // 200 + 1], second[:: len(second) // 200 + 1]
    squared = (first[:, :1] - second[:, 0]) ** 2 + (first[:, 1:] - second[:, 1]) ** 2
    here, there = divmod(int(squared.argmin()), len(second))
    if squared[here, there] > reach**2:
        return None
    return first[here].tolist(), second[there].tolist()


def without_false_holes(leaf: Plane, strength: Plane, tuned: Assembly) -> Plane:
    """Fill gloss, veins and pale patches. Keep the gaps that paper shows through."""
    solid = morphology.filled(leaf)
    holes = solid & ~leaf
    at, smallest = np.flatnonzero(holes), tuned.least_hole * np.count_nonzero(leaf)
    if len(at) > smallest:
        labels = morphology.labelled(holes, connectivity=4).take(at)
        areas = np.bincount(labels)
        paper = np.bincount(labels, strength.take(at) < tuned.hole_strength)
        true = (paper > tuned.hole_paper * areas) & (areas > smallest)
        solid.put(at[true[labels]], False)
    return solid


def with_gloss(leaf: Plane, strength: Plane, pixel: float, tuned: Gloss) -> Plane:
    """Fill the broad holes, and bays with a narrow mouth, that are too rough to be paper."""
    rim = tuned.rim * pixel
    sealed = morphology.grown(leaf, rim)
    cores = morphology.filled(sealed) & ~sealed
    least = tuned.least_area * np.count_nonzero(leaf)
    if np.count_nonzero(cores) <= least:
        return leaf
    steps = cv2.morphologyEx(strength, cv2.MORPH_GRADIENT, morphology.square(1))[cores]
    labels = morphology.labelled(cores)[cores]
    areas = np.bincount(labels)
    rough = np.bincount(
        labels, (steps > tuned.roughness) & (strength[cores] > tuned.least_strength)
    )
    cores[cores] = ((2 * rough > areas) & (areas > least))[labels]
    if not cores.any():
        return leaf
    around = morphology.grown(cores, 2 * rim) & morphology.eroded(sealed | cores, rim)
    return np.asarray(leaf | around)
