"""What the network is shown: the leaf cut out, upright and centred on white."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafwise.arrays import Floats, Mask, Pixels
from leafwise.recognition.embedder import PATCH
from leafwise.recognition.pose import upright
from leafwise.segmentation import Segmentation

SIDE = 12


@dataclass(frozen=True)
class View:
    picture: Pixels
    cover: Floats  # for each patch, the share that is leaf


def leaf_views(rgb: Pixels, leaf: Segmentation) -> tuple[View, View]:
    """The silhouette and the photo."""
    x, y, width, height = cv2.boundingRect(leaf.whole.astype(np.uint8))
    box = np.s_[y : y + height, x : x + width]
    whole: Mask = leaf.whole[box]
    turn = upright(leaf.mask[box], whole)
    points = np.argwhere(whole)[:, ::-1] @ turn.T
    low, high = points.min(axis=0) - 0.5, points.max(axis=0) + 0.5
    side = SIDE * PATCH
    scale = 0.96 * side / max((high - low).max(), 12)
    layers = np.dstack([rgb[box] * whole[..., None], whole * np.uint8(255)]).astype(np.uint8)
    if scale < 1:
        layers = cv2.GaussianBlur(layers, (0, 0), 0.4 / scale).astype(np.uint8)
    matrix = np.c_[turn * scale, side / 2 - 0.5 - scale * (low + high) / 2]
    warped = cv2.warpAffine(layers, matrix, (side, side), flags=cv2.INTER_CUBIC)
    paper = np.repeat(255 - warped[..., 3:], 3, axis=2).astype(np.uint8)
    cover = warped[..., 3].reshape(SIDE, PATCH, SIDE, PATCH).mean(axis=(1, 3)) / 255
    photo = cv2.add(np.ascontiguousarray(warped[..., :3]), paper).astype(np.uint8)
    return View(paper, cover), View(photo, cover)


def frame_view(rgb: Pixels) -> View:
    side = SIDE * PATCH
    picture = cv2.resize(rgb, (side, side), interpolation=cv2.INTER_AREA).astype(np.uint8)
    return View(picture, np.ones((SIDE, SIDE)))
