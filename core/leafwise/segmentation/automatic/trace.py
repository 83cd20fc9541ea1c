"""The exact edge of a located leaf, traced in a window around it."""

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.automatic.background import Background
from leafwise.segmentation.automatic.faint_ends import faint_ends
from leafwise.segmentation.automatic.joining import assemble, with_gloss, without_false_holes
from leafwise.segmentation.automatic.leaf_pixels import (
    blade_margin,
    find_ridges,
    pale_margins,
    weigh,
)
from leafwise.segmentation.automatic.locate import Location
from leafwise.segmentation.automatic.paper_contrast import contrast, opponents
from leafwise.segmentation.morphology import Plane, Window
from leafwise.segmentation.result import Trace
from leafwise.segmentation.tuning import Segmenter


def trace(rgb: Plane, background: Background, location: Location, segmenter: Segmenter) -> Trace:
    """Trace the leaf. A small one is enlarged first, so that its edge falls between pixels."""
    tuned, rough = segmenter.tracing, location.group
    for _ in range(tuned.tries):
        traced = _trace_around(rgb, background, location, rough, segmenter)
        # A faint stalk can lead out of the window, to the rest of a compound leaf.
        if not _leaves_window(traced, rgb.shape):
            break
        rough = morphology.resized_mask(traced.placed(rgb.shape), rough.shape, tuned.traced_cover)
        rough |= location.group
    return traced


def _leaves_window(traced: Trace, shape: tuple[int, ...]) -> bool:
    rows, columns = traced.window
    return bool(
        (rows.start > 0 and traced.leaf[0].any())
        or (rows.stop < shape[0] and traced.leaf[-1].any())
        or (columns.start > 0 and traced.leaf[:, 0].any())
        or (columns.stop < shape[1] and traced.leaf[:, -1].any())
    )


def _trace_around(
    rgb: Plane, background: Background, location: Location, rough: Plane, segmenter: Segmenter
) -> Trace:
    tuned = segmenter.tracing
    extent = max(cv2.boundingRect(morphology.binary(rough))[2:])
    slack = tuned.slack if rough is location.group else tuned.wider_slack
    rows, columns = morphology.window(rough, round(slack * extent) + tuned.margin)
    down, across = np.divide(rgb.shape[:2], rough.shape)
    window = (
        slice(int(rows.start * down), round(rows.stop * down)),
        slice(int(columns.start * across), round(columns.stop * across)),
    )
    crop = morphology.shrunk(rgb[window], tuned.largest_side)

    def cut(plane: Plane) -> Plane:
        return _cut(plane, window, rgb.shape, crop.shape)

    behind = tuple(map(cut, background.colour))
    away = contrast(opponents(crop), behind)
    seed = cut(morphology.binary(location.leaf) * np.uint8(255)) > 127
    if not seed.any():
        return Trace(seed, window)
    if location.foreign.any():
        foreign = cut(morphology.binary(location.foreign) * np.uint8(255)) > 64
        for plane in (away.darker, away.redder, away.yellower):
            plane[foreign] = 0
    evidence = weigh(away, seed, segmenter.weighing)
    pixel = max(max(crop.shape) / tuned.finest_stalk, 1)
    if segmenter.pale_margins is not None:
        pale = pale_margins(
            away, evidence, behind, pixel, segmenter.weighing, segmenter.pale_margins
        )
        if pale is not None:
            evidence.leaf[pale] = 1
    paper = cut(morphology.binary(morphology.grown(location.group | location.foreign, 2))) == 0
    ridges = find_ridges(evidence, paper, pixel, segmenter.stalks)
    margin = np.maximum(blade_margin(evidence, pixel, segmenter.edges), ridges.margin)
    solid, faint, strength = margin > 0, ridges.faint, evidence.strength
    if segmenter.faint_ends is not None:
        heights = ridges.height * evidence.depth
        ends = faint_ends(solid, seed, solid | faint, heights, pixel, segmenter.faint_ends)
        if ends is not None:
            solid |= ends
            margin[ends] = segmenter.stalks.height / 2
    zoom = float(np.clip(tuned.smallest_side / max(crop.shape), 1, tuned.most_zoom))
    if zoom > 1:
        shape = morphology.scaled_shape(crop.shape, zoom)
        # Enlarging must not break a line whose pixels touch only at their corners.
        lines = solid & ~morphology.grown(morphology.eroded(solid, 1), 2)
        margin = cv2.resize(margin, shape[::-1], interpolation=cv2.INTER_CUBIC)
        solid = cv2.GaussianBlur(margin, (0, 0), tuned.smoothing * zoom) > 0
        solid |= morphology.resized_mask(lines, shape, tuned.line_cover)
        seed, faint = (
            morphology.resized_mask(seed, shape),
            morphology.resized_mask(faint, shape, tuned.line_cover),
        )
        strength = morphology.resized(strength, shape)
    leaf = assemble(
        solid, faint, seed, pixel * zoom, (tuned.reach + pixel) * zoom, segmenter.assembly
    )
    if segmenter.gloss is not None:
        leaf = with_gloss(leaf, strength, pixel * zoom, segmenter.gloss)
    return Trace(without_false_holes(leaf, strength, segmenter.assembly), window, evidence.leaf)


def _cut(plane: Plane, window: Window, photo: tuple[int, ...], shape: tuple[int, ...]) -> Plane:
    """The window's part of a thumbnail of the photo, resampled to `shape`."""
    rows, columns = window
    down, across = np.divide(plane.shape[:2], photo[:2])
    step_y = (rows.stop - rows.start) / shape[0] * down
    step_x = (columns.stop - columns.start) / shape[1] * across
    mapping = [
        [step_x, 0, columns.start * across + (step_x - 1) / 2],
        [0, step_y, rows.start * down + (step_y - 1) / 2],
    ]
    return cv2.warpAffine(
        plane,
        np.array(mapping),
        (shape[1], shape[0]),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
