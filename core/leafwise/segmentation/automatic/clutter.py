"""Noticing that a background is not plain, and guessing the likeliest leaf in it."""

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.assisted import grabcut
from leafwise.segmentation.automatic.background import Background
from leafwise.segmentation.automatic.locate import Location
from leafwise.segmentation.automatic.paper_contrast import is_green, opponents
from leafwise.segmentation.automatic.trace import Trace
from leafwise.segmentation.morphology import Plane

_LIKE_PAPER = 0.2
_GUESS_SIDE = 128


def is_plain(background: Background, location: Location | None) -> bool:
    """Whether paper surrounds the leaf: out to the frame, or on a sheet of its own."""
    visible = background.visible
    paper = background.away < _LIKE_PAPER
    leaf = np.zeros_like(visible)
    if location is not None:
        leaf = morphology.resized_mask(location.leaf, visible.shape, 0.1)
    elif np.mean(background.away[background.sheet] > 0.5) > 0.03:
        return False  # the page is not blank, though nothing on it passed for a leaf
    around = ~morphology.grown(morphology.hull(leaf), 2)
    shown, on_frame = _share(visible, around), morphology.rim(paper).mean()
    if is_green(background.colour, visible):  # more often a large leaf than green paper
        return bool(shown > 0.75 and on_frame > 0.8)
    if morphology.rim(leaf).mean() > 0.35:
        return False
    if on_frame > 0.5 and shown > 0.45 and (visible.mean() > 0.35 or shown > 0.85):
        return True
    if on_frame > 0.85 and _share(paper, around) > 0.9:
        return True
    on_sheet = _share(visible, background.sheet & around) > 0.85
    if location is None:
        return bool(on_sheet and visible.mean() > 0.3 and _share(paper, background.sheet) > 0.97)
    return bool(on_sheet and visible.mean() > 0.1 and _paper_beside(background, location) > 0.8)


def stands_out(rgb: Plane, background: Background, location: Location) -> bool:
    """Whether the located thing is a green leaf all the same, as one held against the sky is."""
    return (
        morphology.rim(location.leaf).mean() < 0.2
        and location.leaf.mean() > 0.04
        and background.visible.mean() > 0.2
        and _paper_beside(background, location) > 0.7
        and not is_green(background.colour, background.visible)
        and is_green(opponents(rgb), location.leaf)
    )


def _paper_beside(background: Background, location: Location) -> float:
    leaf = morphology.resized_mask(location.leaf, background.away.shape, 0.1)
    near = morphology.grown(morphology.hull(leaf), 2)
    return _share(background.away < _LIKE_PAPER, morphology.grown(near, 4) & ~near)


def _share(mask: Plane, within: Plane) -> float:
    return float(mask[within].mean()) if within.any() else 0.0


def likeliest_leaf(rgb: Plane) -> Trace:
    """A guess: the largest even, green patch near the middle, grown to its edges by GrabCut."""
    small = morphology.shrunk(rgb, _GUESS_SIDE)
    height, width = small.shape[:2]
    light, red, yellow = opponents(cv2.medianBlur(small, 3))
    green = ((yellow - 2 * red) / (light + 30) / 0.25).clip(0.03, 1) * (light / 70).clip(0, 1)
    steps = cv2.morphologyEx(light, cv2.MORPH_GRADIENT, morphology.disc(1)) / (light + 30)
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    appeal = green * np.exp(-2.5 * (x * x + y * y))
    greenest = green >= 0.5 * morphology.quantile(green, 0.97)
    even = morphology.eroded(
        greenest & (steps <= max(morphology.quantile(steps[greenest], 0.6), 0.08)), 1
    )
    labels = morphology.labelled(even, connectivity=4)
    patch = labels == np.bincount(labels[even], appeal[even], minlength=2)[1:].argmax() + 1
    if not patch.any():
        patch = x * x + y * y <= max(0.1, (x * x + y * y).min())
    # An even patch may run on into the next leaf, so only the part nearest the middle is sure.
    off_centre = x * x + y * y
    patch &= off_centre <= max(morphology.quantile(off_centre[patch], 0.25), 0.15)
    marks = np.where(morphology.frame(patch.shape), cv2.GC_BGD, cv2.GC_PR_BGD).astype(np.uint8)
    marks[patch] = cv2.GC_FGD
    leaf = grabcut.cut_along_edges(small, marks)
    trimmed = cv2.morphologyEx(
        morphology.binary(morphology.filled(leaf)), cv2.MORPH_OPEN, morphology.disc(2)
    )
    leaf = morphology.largest((trimmed > 0) | patch)
    shape = morphology.scaled_shape(small.shape, min(3, max(rgb.shape[:2]) / max(height, width)))
    return Trace(
        morphology.resized_mask(leaf, shape), (slice(0, rgb.shape[0]), slice(0, rgb.shape[1]))
    )
