"""Assisted segmentation (section 4.2): GrabCut from a rectangle and strokes.

The paper cuts the whole photo. Here a small copy of the rectangle is cut first, and then only a
band along that edge at a larger size, which is several times faster.
"""

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.assisted import grabcut
from leafwise.segmentation.assisted.marks import Marks
from leafwise.segmentation.morphology import Plane
from leafwise.segmentation.result import Trace
from leafwise.segmentation.tuning import Hints, Segmenter


def agrees(marks: Marks, leaf: Plane, tuned: Hints) -> bool:
    """Whether a mask already does what the strokes ask."""
    on, off = marks.leaf(leaf.shape), marks.background(leaf.shape)
    missed = np.count_nonzero(on & ~morphology.grown(leaf, 2))
    crossed = np.count_nonzero(off & morphology.eroded(leaf, 1))
    most = tuned.most_disobeyed
    return bool(leaf.any() and missed <= most * on.sum() and crossed <= most * off.sum())


def _input_marks(rgb: Plane, marks: Marks, guess: Plane | None, tuned: Hints) -> Plane:
    on, inside = marks.leaf(rgb.shape), marks.rect(rgb.shape)
    painted = np.where(inside, cv2.GC_PR_BGD, cv2.GC_BGD).astype(np.uint8)
    if marks.hint.rect is not None:
        # Learn the leaf's colours from the middle: it seldom fills its rectangle.
        box = morphology.window(inside)
        height, width = inside[box].shape
        y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
        painted[box][x * x + y * y <= tuned.middle] = cv2.GC_PR_FGD
    elif guess is not None:
        painted[guess] = cv2.GC_PR_FGD
    painted[marks.background(rgb.shape)] = cv2.GC_BGD
    painted[on] = cv2.GC_FGD
    return painted


def segment_assisted(
    rgb: Plane, marks: Marks, guess: Plane | None, segmenter: Segmenter
) -> Trace | None:
    """Cut out the marked leaf. `guess` is where it is thought to be, if no rectangle says."""
    tuned = segmenter.hints
    painted, boxed = _input_marks(rgb, marks, guess, tuned), marks.hint.rect is not None
    if not grabcut.foreground(painted).any():
        return None
    possible = painted != cv2.GC_BGD
    window = morphology.window(possible, max(possible[morphology.window(possible)].shape) // 10 + 2)
    picture, painted = rgb[window], painted[window]
    small = morphology.shrunk(picture, tuned.coarse_side)
    start = _resized_marks(painted, small.shape)
    leaf = _rough_cut(small, start, boxed, segmenter)
    crossed = morphology.resized_mask(
        marks.background(rgb.shape)[window], small.shape, tuned.stroke_cover
    )
    leaf = _without_neighbours(small, leaf, start, crossed, segmenter)

    large = morphology.shrunk(picture, tuned.fine_side)
    start = _resized_marks(painted, large.shape)
    leaf = morphology.resized_mask(leaf, large.shape)
    band = 2 * large.shape[0] / small.shape[0]
    near = np.full(leaf.shape, cv2.GC_BGD, np.uint8)
    near[morphology.grown(leaf, band)] = cv2.GC_PR_BGD
    near[leaf] = cv2.GC_PR_FGD
    near[morphology.eroded(leaf, 2 * band)] = cv2.GC_FGD
    sure = (start == cv2.GC_FGD) | (start == cv2.GC_BGD)
    near[sure] = start[sure]
    refined = grabcut.cut(large, near, rounds=1)
    return Trace(_tidy(refined if refined.any() else leaf, start), window)


def _rough_cut(rgb: Plane, start: Plane, boxed: bool, segmenter: Segmenter) -> Plane:
    tuned = segmenter.hints
    if boxed:
        leaf = _tidy(grabcut.cut(rgb, start, tuned.rounds), start)
        stroked = morphology.grown(start == cv2.GC_FGD, 3)
        found = np.count_nonzero(leaf & ~stroked)
        if found > tuned.least_found * np.count_nonzero(grabcut.foreground(start)):
            return leaf
    # Colour does not tell this leaf from the rest, or there is no rectangle. Go by edges.
    seeded = start.copy()
    if not (start == cv2.GC_FGD).any():
        depth = morphology.distance_inside(np.pad(grabcut.foreground(start), 1))[1:-1, 1:-1]
        seeded[depth > tuned.sure_depth * depth.max()] = cv2.GC_FGD
    seeded[morphology.frame(start.shape) & ~morphology.grown(seeded == cv2.GC_FGD, 8)] = cv2.GC_BGD
    return _tidy(grabcut.cut_along_edges(rgb, seeded, segmenter.walks), seeded)


def _without_neighbours(
    rgb: Plane, leaf: Plane, start: Plane, crossed: Plane, segmenter: Segmenter
) -> Plane:
    """Drop what a background stroke lies on. If it has the leaf's colour, GrabCut keeps it."""
    tuned = segmenter.hints
    beside = morphology.grown(crossed, 3) & ~morphology.grown(crossed, 1)
    if not beside.any() or leaf[beside].mean() < tuned.neighbour_contact:
        return leaf
    wanted = start == cv2.GC_FGD
    if not wanted.any():
        clear = morphology.distance_inside(np.pad(leaf & ~crossed, 1))[1:-1, 1:-1]
        wanted = clear >= tuned.clear_depth * clear.max()
    kept = leaf & (grabcut.walk(rgb, wanted, crossed & ~wanted, segmenter.walks) > 0.5)
    marks = np.where(leaf & ~kept, cv2.GC_BGD, np.where(kept, cv2.GC_PR_FGD, cv2.GC_PR_BGD))
    marks[start == cv2.GC_BGD], marks[wanted] = cv2.GC_BGD, cv2.GC_FGD
    again = grabcut.cut(rgb, marks.astype(np.uint8), rounds=1) & kept
    return _tidy(again if again.sum() > tuned.least_recut * kept.sum() else kept, marks)


def _resized_marks(painted: Plane, shape: tuple[int, ...]) -> Plane:
    """Resample so that no stroke, however thin, is lost."""
    small = cv2.resize(painted, shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    for mark in (cv2.GC_BGD, cv2.GC_FGD):
        cover = morphology.binary(painted == mark) * np.uint8(255)
        small[cv2.resize(cover, shape[1::-1], interpolation=cv2.INTER_AREA) > 24] = mark
    return small


def _tidy(leaf: Plane, marks: Plane) -> Plane:
    """The pieces that were stroked, or else the largest, with no holes but those asked for."""
    stroked = leaf & (marks == cv2.GC_FGD)
    leaf = morphology.touching(leaf, stroked) if stroked.any() else morphology.largest(leaf)
    holes = morphology.filled(leaf) & ~leaf
    return np.asarray(leaf | (holes & ~morphology.touching(holes, holes & (marks == cv2.GC_BGD))))
