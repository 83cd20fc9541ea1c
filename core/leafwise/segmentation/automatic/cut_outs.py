"""Pictures with transparency: a leaf that someone has cut out, or a photo with clear margins."""

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.assisted.marks import Marks
from leafwise.segmentation.automatic.joining import assemble
from leafwise.segmentation.morphology import Plane
from leafwise.segmentation.result import Trace
from leafwise.segmentation.tuning import CutOuts, Segmenter


def is_cut_out(opaque: Plane, tuned: CutOuts) -> bool:
    """Whether transparency outlines a thing, and not a photo with margins or round corners."""
    edge = max(morphology.outlines(opaque), key=len)
    sides = cv2.minAreaRect(edge)[1]
    oblong = cv2.contourArea(edge) > tuned.oblong_fill * sides[0] * sides[1]
    oblong &= min(sides) > tuned.oblong_aspect * max(sides)
    return not oblong and opaque.mean() < tuned.most_opaque


def trace_cut_out(opaque: Plane, marks: Marks | None, segmenter: Segmenter) -> Trace | None:
    seed = opaque
    if marks is not None:
        opaque = seed = opaque & marks.rect(opaque.shape) & ~marks.background(opaque.shape)
        if (pointed := opaque & marks.leaf(opaque.shape)).any():
            seed = pointed
    if not opaque.any():
        return None
    return _assembled(opaque, seed, segmenter)


def trace_cut_outs(opaque: Plane, segmenter: Segmenter) -> list[Trace]:
    """A trace of each separate opaque piece, apart from specks."""
    tuned, traces, left = segmenter.several, [], opaque.copy()
    labels, stats = morphology.components(opaque)
    areas = stats[1:, cv2.CC_STAT_AREA]
    least = min(tuned.least_mass * areas.max(), tuned.ample_mass * opaque.size)
    for label in 1 + np.argsort(-areas)[: min(tuned.most, np.count_nonzero(areas >= least))]:
        if (seed := left & (labels == label)).any():
            traces.append(traced := _assembled(left, seed, segmenter))
            left[traced.window] &= ~traced.leaf
    return traces


def _assembled(opaque: Plane, seed: Plane, segmenter: Segmenter) -> Trace:
    window = morphology.window(opaque)
    pixel = max(max(opaque[window].shape) / segmenter.tracing.finest_stalk, 1)
    solid, reach = opaque[window].copy(), segmenter.cut_outs.reach + pixel
    leaf = assemble(solid, np.zeros_like(solid), seed[window], pixel, reach, segmenter.assembly)
    return Trace(leaf, window)


def with_paper_behind(rgb: Plane, opaque: Plane) -> Plane:
    """Paint what is not opaque in the median colour of the pixels beside it."""
    beside = opaque & morphology.grown(~opaque, 3)
    if not beside.any():
        return rgb
    return np.where(opaque[..., None], rgb, np.median(rgb[beside], axis=0).astype(np.uint8))
