"""A photo as it was taken: its whole frame, or a close-up of the leaf on its paper."""

from dataclasses import replace

import cv2
import numpy as np

from leafwise.arrays import Mask, Pixels
from leafwise.models.views.view import View

# Chosen on the odd species of wild-trees and of Leafsnap's field photos.
_MOST_OBLONG = 2.0  # a longer frame is squeezed
_AROUND_LEAF = 1.6  # the frame of a leaf that is not on paper, in its lengths
_CLOSE_UP_MARGIN = 1.04
_PAPER_GREY = 215
_PAPER_GAINS = (0.5, 2.5)
_TOUCHED = 0.02  # the cover from which a patch's neighbours are shown too
_GROUND_SIDE = 96
_GROUND_GAP = 7  # pixels at that size, between the leaf and what counts as its ground
_ROUGH_STEP = 0.12  # of the ground's brightness, between neighbouring pixels
_MOST_ROUGH = 0.15  # the share of the ground that may be rough: rulers, labels and the sheet's edge
_DARK_LIFT = 20


def frame_view(rgb: Pixels, side: int, patch: int) -> View:
    """All of a photo, in about `side` × `side` patches."""
    oblong = float(np.clip(rgb.shape[1] / rgb.shape[0], 1 / _MOST_OBLONG, _MOST_OBLONG))
    rows = round(side / oblong**0.5)
    return View.whole(_resized(rgb, round(side * side / rows) * patch, rows * patch), patch)


def square_view(rgb: Pixels, side: int, patch: int) -> View:
    """The middle square of a photo."""
    length = min(rgb.shape[:2])
    top, left = (rgb.shape[0] - length) // 2, (rgb.shape[1] - length) // 2
    square = rgb[top : top + length, left : left + length]
    picture = cv2.resize(square, (side * patch,) * 2, interpolation=cv2.INTER_AREA)
    return View.whole(np.asarray(picture, np.uint8), patch)


def squeezed_view(rgb: Pixels, side: int, patch: int) -> View:
    """All of a photo in a square, as SigLIP was trained on it."""
    return View.whole(_resized(rgb, side * patch, side * patch), patch)


def around(rgb: Pixels, leaf: Mask) -> Pixels:
    x, y, width, height = cv2.boundingRect(leaf.view(np.uint8))
    reach = round(_AROUND_LEAF * max(width, height) / 2)
    x, y = x + width // 2, y + height // 2
    return rgb[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]


def close_up_view(rgb: Pixels, leaf: Mask, side: int, patch: int, *, on_paper: bool) -> View:
    """The leaf with its own colours, edge and shadow, on paper that is brought to one grey.

    Only the patches beside the leaf are shown. Otherwise a library would learn its paper.
    Any other ground is painted over.
    """
    x, y, width, height = cv2.boundingRect(leaf.view(np.uint8))
    length, pixels = max(round(_CLOSE_UP_MARGIN * max(width, height)), 2), side * patch
    shift = np.array([[1, 0, (length - width) // 2 - x], [0, 1, (length - height) // 2 - y]], float)
    size, nearest = (length, length), cv2.INTER_NEAREST
    square = cv2.warpAffine(rgb, shift, size, flags=nearest, borderMode=cv2.BORDER_REPLICATE)
    picture = _resized(np.asarray(square), pixels, pixels)
    mask = cv2.warpAffine(leaf.view(np.uint8), shift, size, flags=nearest) * np.uint8(255)
    alpha = cv2.resize(mask, (pixels, pixels), interpolation=cv2.INTER_AREA)
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    if on_paper:
        paper = grey[alpha == 0] if (alpha == 0).any() else grey
        gain = float(np.clip(_PAPER_GREY / max(float(np.median(paper)), 1), *_PAPER_GAINS))
    else:
        grey, gain = np.full_like(grey, _PAPER_GREY), 1.0
    inside = cv2.GaussianBlur(alpha, (0, 0), max(pixels / length / 2, 0.7)).astype(np.float32) / 255
    blended = cv2.blendLinear(picture, cv2.merge([grey] * 3), inside, 1 - inside)
    lit = np.asarray(cv2.convertScaleAbs(blended, alpha=gain), np.uint8)
    view = View.of_leaf(lit, np.asarray(alpha), patch)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    beside = cv2.dilate((view.cover > _TOUCHED).view(np.uint8), cross) > 0
    return replace(view, shown=view.shown | beside)


def lies_on_paper(rgb: Pixels, leaf: Mask) -> bool:
    """Whether the ground is smooth and lighter than the leaf."""
    step = max(max(leaf.shape) // (2 * _GROUND_SIDE), 1)
    fine = cv2.cvtColor(np.ascontiguousarray(rgb[::step, ::step]), cv2.COLOR_RGB2GRAY)
    size = tuple(max(_GROUND_SIDE * length // max(fine.shape), 1) for length in fine.shape[::-1])
    grey = cv2.resize(fine, size, interpolation=cv2.INTER_AREA)
    near = cv2.resize(leaf[::step, ::step] * np.uint8(255), size, interpolation=cv2.INTER_AREA)
    ground = cv2.dilate(near, np.ones((_GROUND_GAP, _GROUND_GAP), np.uint8)) == 0
    if not ground.any():
        return False
    brightness = float(np.median(grey[ground]))
    steps = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))[ground]
    rough = np.mean(steps > _ROUGH_STEP * (brightness + _DARK_LIFT))
    return bool(rough < _MOST_ROUGH and brightness > np.median(grey[near >= near.max() // 2]))


def _resized(rgb: Pixels, width: int, height: int) -> Pixels:
    smoothing = cv2.INTER_AREA if len(rgb) > height else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(rgb, (width, height), interpolation=smoothing), np.uint8)
