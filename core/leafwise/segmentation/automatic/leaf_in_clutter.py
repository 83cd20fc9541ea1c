"""Guessing at the likeliest leaf in a cluttered photo."""

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.assisted import grabcut
from leafwise.segmentation.automatic.background import Background
from leafwise.segmentation.automatic.locate import Location
from leafwise.segmentation.automatic.paper_contrast import Colour, is_green, opponents
from leafwise.segmentation.automatic.paper_or_clutter import paper_beside
from leafwise.segmentation.morphology import Plane
from leafwise.segmentation.result import Trace
from leafwise.segmentation.tuning import Segmenter


def stands_out(
    colour: Colour, background: Background, location: Location, segmenter: Segmenter
) -> bool:
    """Whether a green leaf stands clear of a ground that is not paper, such as the sky."""
    tuned = segmenter.guessing
    return (
        morphology.rim(location.leaf).mean() < tuned.most_on_frame
        and location.leaf.mean() > tuned.least_area
        and background.visible.mean() > tuned.least_ground
        and paper_beside(background, location, segmenter.plainness) > tuned.ground_beside
        and not is_green(background.colour, background.visible)
        and is_green(colour, location.leaf)
    )


def likeliest_leaf(rgb: Plane, segmenter: Segmenter) -> Trace:
    """A guess: the largest even, green patch near the middle, grown to its edges by GrabCut."""
    tuned = segmenter.guessing
    small = morphology.shrunk(rgb, tuned.side)
    height, width = small.shape[:2]
    light, red, yellow = opponents(cv2.medianBlur(small, 3))
    green = ((yellow - 2 * red) / (light + tuned.lift) / tuned.full_green).clip(
        tuned.least_green, 1
    )
    green *= (light / tuned.well_lit).clip(0, 1)
    steps = cv2.morphologyEx(light, cv2.MORPH_GRADIENT, morphology.disc(1)) / (light + tuned.lift)
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    off_centre = x * x + y * y
    appeal = green * np.exp(-tuned.off_centre_penalty * off_centre)
    greenest = green >= tuned.of_greenest * morphology.quantile(green, tuned.greenest_rank)
    even = morphology.eroded(
        greenest
        & (steps <= max(morphology.quantile(steps[greenest], tuned.even_rank), tuned.even)),
        1,
    )
    labels = morphology.labelled(even, connectivity=4)
    patch = labels == np.bincount(labels[even], appeal[even], minlength=2)[1:].argmax() + 1
    if not patch.any():
        patch = off_centre <= max(tuned.middle, off_centre.min())
    # An even patch may run on into the next leaf, so only the part nearest the middle is sure.
    patch &= off_centre <= max(
        morphology.quantile(off_centre[patch], tuned.sure_rank), tuned.sure_middle
    )
    marks = np.where(morphology.frame(patch.shape), cv2.GC_BGD, cv2.GC_PR_BGD).astype(np.uint8)
    marks[patch] = cv2.GC_FGD
    leaf = grabcut.cut_along_edges(small, marks, segmenter.walks)
    trimmed = cv2.morphologyEx(
        morphology.binary(morphology.filled(leaf)), cv2.MORPH_OPEN, morphology.disc(2)
    )
    leaf = morphology.largest((trimmed > 0) | patch)
    shape = morphology.scaled_shape(
        small.shape, min(tuned.most_zoom, max(rgb.shape[:2]) / max(height, width))
    )
    return Trace(
        morphology.resized_mask(leaf, shape), (slice(0, rgb.shape[0]), slice(0, rgb.shape[1]))
    )
