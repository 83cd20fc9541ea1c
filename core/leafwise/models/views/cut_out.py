"""The leaf cut out, upright, evenly lit and centred on white, for the network to look at."""

import cv2
import numpy as np

from leafwise.arrays import Floats, Mask, Pixels
from leafwise.models.descriptor import Kind
from leafwise.models.views.pose import Pose
from leafwise.models.views.view import View

# Chosen by eye and by accuracy, from Leafsnap's lab photos to the odd half of its field photos.

_FILL = 0.96  # of the side, by the leaf's length
_LUMA = np.array([0.3, 0.6, 0.1], np.float32)
_BRIGHTNESS = 85  # the median luma that every leaf is brought to
_BLACK_LIFT = 8  # keeps the gain finite for a leaf photographed against the light
_LEAF_GREEN = np.array([0.8, 1.17, 0.55], np.float32)  # of luma 1
# Brightening must not let a pale petiole or a glint vanish into the white.
_HIGHLIGHTS = np.interp(np.arange(256), [0, 130, 255], [0, 130, 180]).astype(np.uint8)


def cut_out_view(rgb: Pixels, pose: Pose, kind: Kind, side: int, patch: int) -> View:
    """The leaf with its petiole. Grey scans and silhouettes are painted green, like the photos."""
    matrix, alpha = _placed(pose.whole, pose.turn, side * patch)
    if kind == Kind.SILHOUETTE:
        leaf = np.full((*alpha.shape, 3), _BRIGHTNESS * _LEAF_GREEN, np.uint8)
    else:
        height, width = pose.whole.shape
        crop = rgb[pose.window]
        scale = float(np.linalg.norm(matrix[0, :2]))
        if width * scale < crop.shape[1]:
            size = (max(round(width * scale), 1), max(round(height * scale), 1))
            crop = np.asarray(cv2.resize(crop, size, interpolation=cv2.INTER_AREA))
        steps = np.array([width / crop.shape[1], height / crop.shape[0]])
        warped = cv2.warpAffine(
            _leaf_colours(crop, pose.whole, kind == Kind.GREY),
            np.c_[matrix[:, :2] * steps, matrix @ np.r_[(steps - 1) / 2, 1]],
            alpha.shape,
            flags=cv2.INTER_CUBIC,
            borderMode=cv2.BORDER_REPLICATE,
        )
        leaf = np.asarray(warped, np.uint8)
    ink = cv2.multiply(255 - leaf, cv2.merge([alpha] * 3), scale=1 / 255)
    return View.of_leaf((255 - ink).astype(np.uint8), alpha, patch)


def _placed(mask: Mask, turn: Floats, side: int) -> tuple[Floats, Pixels]:
    """The affine map that centres a mask upright in a square, and the soft-edged mask there."""
    edges, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    points = np.vstack(edges)[:, 0] @ turn.T
    low, high = points.min(axis=0) - 0.5, points.max(axis=0) + 0.5
    scale = _FILL * side / (high - low).max()
    matrix = np.c_[turn * scale, (side - 1) / 2 - scale * (low + high) / 2]
    soft = cv2.GaussianBlur(mask * np.uint8(255), (0, 0), max(0.45 / scale, 0.5))
    return matrix, np.asarray(cv2.warpAffine(soft, matrix, (side, side)), np.uint8)


def _leaf_colours(crop: Pixels, whole: Mask, grey: bool) -> Pixels:
    """The leaf's inner colours at a standard brightness, spread over its rim.

    The rim's own pixels are part paper, and the network would learn the paper from them.
    """
    share = cv2.resize(whole * np.uint8(255), crop.shape[1::-1], interpolation=cv2.INTER_AREA)
    inner = cv2.erode((share > 127).astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    if np.count_nonzero(inner) < 10:  # a needle
        inner = share >= 0.8 * share.max()
    colours = crop.astype(np.float32) + _BLACK_LIFT
    if grey:
        colours *= _LEAF_GREEN
    sample = colours[inner][:: 1 + np.count_nonzero(inner) // 2000]
    weight = inner.astype(np.float32)
    nearby = cv2.blur(colours * weight[..., None], (9, 9)) + 1e-3 * sample.mean(axis=0)
    nearby /= (cv2.blur(weight, (9, 9)) + 1e-3)[..., None]
    gain = _BRIGHTNESS / float(np.median(sample @ _LUMA))
    filled = np.where(inner[..., None], colours, nearby)
    return np.asarray(cv2.LUT(cv2.convertScaleAbs(filled, alpha=gain), _HIGHLIGHTS), np.uint8)
