"""The default segmenter: model the paper, locate the leaf on it, and trace its edge."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafwise.imaging import Photo
from leafwise.segmentation import morphology
from leafwise.segmentation.assisted.marks import Marks
from leafwise.segmentation.automatic.assemble import assemble
from leafwise.segmentation.automatic.background import Background, fit_background
from leafwise.segmentation.automatic.clutter import is_plain, stands_out
from leafwise.segmentation.automatic.locate import SEARCH_SIDE, Location, locate
from leafwise.segmentation.automatic.trace import Trace, trace
from leafwise.segmentation.morphology import Plane

SMALLEST_PHOTO = 8  # pixels a side


@dataclass(frozen=True)
class Finding:
    leaf: Trace | None = None  # None on a blank page, and where clutter hides the leaf
    plain: bool = True
    background: Background | None = None
    location: Location | None = None


def segment_auto(photo: Photo, marks: Marks | None = None, guess: bool = True) -> Finding:
    """Find a leaf on a plain background; with `marks`, the one that they point to."""
    rgb = photo.rgb
    if photo.alpha is not None:
        opaque = photo.alpha > photo.alpha.max() // 2
        if not opaque.any():
            return Finding()
        if _is_cut_out(opaque):
            return Finding(_cut_out(opaque, marks))
        rgb = _with_paper_behind(rgb, opaque)
    small = morphology.shrunk(rgb, SEARCH_SIDE)
    if min(small.shape[:2]) < SMALLEST_PHOTO:
        return Finding()
    background = fit_background(small)
    if background is None:
        return Finding(plain=False)
    location = locate(small, background, marks)
    plain = is_plain(background, location)
    if location is None or not (plain or (guess and stands_out(small, background, location))):
        return Finding(None, plain, background, location)
    return Finding(trace(rgb, background, location), plain, background, location)


def _is_cut_out(opaque: Plane) -> bool:
    """Whether transparency outlines a thing, and not a photo with margins or round corners."""
    edge = max(morphology.outlines(opaque), key=len)
    sides = cv2.minAreaRect(edge)[1]
    oblong = cv2.contourArea(edge) > 0.93 * sides[0] * sides[1] and min(sides) > 0.3 * max(sides)
    return not oblong and opaque.mean() < 0.93


def _cut_out(opaque: Plane, marks: Marks | None) -> Trace | None:
    seed = opaque
    if marks is not None:
        opaque = seed = opaque & marks.rect(opaque.shape) & ~marks.background(opaque.shape)
        if (pointed := opaque & marks.leaf(opaque.shape)).any():
            seed = pointed
    if not opaque.any():
        return None
    window = morphology.window(opaque)
    pixel = max(max(opaque[window].shape) / 260, 1)
    solid = opaque[window].copy()
    return Trace(assemble(solid, np.zeros_like(solid), seed[window], pixel, 2 + pixel), window)


def _with_paper_behind(rgb: Plane, opaque: Plane) -> Plane:
    beside = opaque & morphology.grown(~opaque, 3)
    if not beside.any():
        return rgb
    return np.where(opaque[..., None], rgb, np.median(rgb[beside], axis=0).astype(np.uint8))
