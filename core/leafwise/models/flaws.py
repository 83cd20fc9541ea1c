"""What is wrong with a photo, and what kind of picture it is."""

import cv2
import numpy as np

from leafwise.arrays import Ints, Mask, Pixels
from leafwise.models.descriptor import Kind
from leafwise.segmentation import Segmentation

# Set by eye on Leafsnap's field photos.
SMALLEST_LEAF = 48  # pixels along its longer side
CUT_SHARE = 0.15  # of the leaf's length, lying on the photo's edge
BLURRED_EDGE = 0.035  # the edge's width as a share of the leaf's length
_EDGE_SIDE = 200
_TONE_SAMPLES = 64


def find_flaws(rgb: Pixels, leaf: Segmentation) -> tuple[str, ...]:
    if leaf.cluttered:  # the mask is a guess, so nothing measured on it can be trusted
        return ("cluttered",)
    mask = leaf.mask
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    length = max(width, height)
    on_edge = sum(np.count_nonzero(edge) for edge in (mask[0], mask[-1], mask[:, 0], mask[:, -1]))
    pad = length // 12 + 2
    box = np.s_[max(y - pad, 0) : y + height + pad, max(x - pad, 0) : x + width + pad]
    found = {
        "cut_off": on_edge > CUT_SHARE * length,
        "too_small": length < SMALLEST_LEAF,
        "blurred": _edge_width(rgb[box], mask[box], length) > BLURRED_EDGE,
    }
    return tuple(name for name, present in found.items() if present)


def _edge_width(rgb: Pixels, mask: Mask, length: int) -> float:
    """The contrast across the leaf's edge over its steepest slope, as a share of the length."""
    step = max(length // _EDGE_SIDE, 1)
    picture, inside = rgb[::step, ::step], mask[::step, ::step].astype(np.uint8)
    square = np.ones((3, 3), np.uint8)
    edge = cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, square) > 0
    if not edge.any():
        return 0.0
    picture = np.ascontiguousarray(picture)
    reach = max(length // step // 10, 6) | 1
    slope = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, square)[edge].max(axis=1) / 2
    wide = np.ones((reach, reach), np.uint8)
    contrast = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, wide)[edge].max(axis=1)
    # The sharper part of the edge decides, since a shadow softens the rest.
    width = float(np.quantile(contrast / np.maximum(slope, 0.5), 0.25))
    return max(width - 2, 0) * step / length


def picture_kind(rgb: Pixels, leaf: Segmentation) -> Kind:
    if leaf.cluttered:
        return Kind.CLUTTERED
    x, y, width, height = cv2.boundingRect(leaf.whole.view(np.uint8))
    step = max(int((width * height) ** 0.5) // _TONE_SAMPLES, 1)
    box = np.s_[max(y - 3, 0) : y + height + 3 : step, max(x - 3, 0) : x + width + 3 : step]
    pixels, inside = rgb[box].reshape(-1, 3).astype(np.int16), leaf.whole[box].ravel()
    # A dark leaf against the light is flat too, but its paper is not.
    if inside.any() and not inside.all() and _flat(pixels[inside]) and _flat(pixels[~inside]):
        return Kind.SILHOUETTE
    tinted = np.ptp(pixels, axis=1) > 2
    return Kind.GREY if tinted.sum() < 0.05 * inside.sum() else Kind.PHOTO


def _flat(pixels: Ints) -> bool:
    return bool((np.abs(pixels - np.median(pixels, axis=0)) <= 1).all(axis=1).mean() > 0.75)
