"""Making a photo of each leaf of a page, which is then a photo like any other."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from leafwise.arrays import Mask, Pixels
from leafwise.imaging import Photo
from leafwise.segmentation import morphology
from leafwise.segmentation.result import Segmentation

_MARGIN = 0.25  # of paper on each side, as a share of the leaf's length
_LEAST_MARGIN = 16  # pixels
_FRINGE = 0.008  # of the page's length: a leaf's soft edge and its near shadow
_PAPER_SIDE = 128


def separate(photo: Photo, leaves: Sequence[Segmentation]) -> Iterator[Photo]:
    """Each leaf with some paper around it, and with paper where its neighbours were."""
    fringe = max(round(_FRINGE * max(photo.rgb.shape)), 2)
    covered = morphology.grown(np.logical_or.reduce([leaf.whole for leaf in leaves]), fringe)
    paper = _paper(photo.rgb, covered)
    scale = photo.width / photo.rgb.shape[1]
    for leaf in leaves:
        window = _around(leaf.whole)
        own = leaf.whole[window]
        neighbours = np.logical_or.reduce(
            [np.zeros_like(own), *(other.whole[window] for other in leaves if other is not leaf)]
        )
        hidden = morphology.grown(neighbours, fringe) & ~own
        rgb = np.where(hidden[..., None], paper[window], photo.rgb[window])
        alpha = None if photo.alpha is None else photo.alpha[window].copy()
        if alpha is not None and photo.alpha is not None:
            alpha[hidden] = np.median(photo.alpha[~covered]) if not covered.all() else 0
        yield Photo(rgb, alpha, round(rgb.shape[1] * scale), round(rgb.shape[0] * scale))


def _around(mask: Mask) -> tuple[slice, slice]:
    length = max(mask[morphology.window(mask)].shape)
    return morphology.window(mask, max(round(_MARGIN * length), _LEAST_MARGIN))


def _paper(rgb: Pixels, covered: Mask) -> Pixels:
    """The page with its leaves painted out, keeping its uneven light."""
    small = morphology.shrunk(rgb, _PAPER_SIDE)
    holes = morphology.resized_mask(covered, small.shape[:2], 0).astype(np.uint8)
    filled = cv2.inpaint(small, holes, 3, cv2.INPAINT_TELEA)
    return np.asarray(
        cv2.resize(filled, rgb.shape[1::-1], interpolation=cv2.INTER_LINEAR), np.uint8
    )
