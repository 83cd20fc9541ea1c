"""A hint, painted onto pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafwise.photos.hint import Hint, Stroke
from leafwise.segmentation.morphology import Plane

_BRUSH = 0.006  # a stroke's width, as a fraction of the photo's long side


@dataclass(frozen=True)
class Marks:
    """Each method paints one part of the hint on a picture of the whole photo, of any size."""

    hint: Hint

    def rect(self, shape: tuple[int, ...]) -> Plane:
        """What the rectangle holds; everything if there is none."""
        x, y, width, height = self.hint.rect or (0, 0, 1, 1)
        size = np.array(shape[1::-1])
        left, top = np.floor(np.array([x, y]) * size).clip(0, size - 1).astype(int)
        right, bottom = np.ceil(np.array([x + width, y + height]) * size).clip(1).astype(int)
        inside = np.zeros(shape[:2], bool)
        inside[top:bottom, left:right] = True
        return inside

    def leaf(self, shape: tuple[int, ...]) -> Plane:
        return _painted(self.hint.leaf, shape)

    def background(self, shape: tuple[int, ...]) -> Plane:
        """Where strokes of both kinds cross, the leaf wins."""
        return np.asarray(_painted(self.hint.background, shape) & ~self.leaf(shape))


def _painted(strokes: list[Stroke], shape: tuple[int, ...]) -> Plane:
    canvas = np.zeros(shape[:2], np.uint8)
    size = np.array(shape[1::-1])
    for stroke in strokes:
        points = (np.array([stroke[0], *stroke]) * size).clip(0, size - 1).astype(np.int32)
        cv2.polylines(canvas, [points], False, 1, max(round(_BRUSH * size.max()), 1))
    return canvas.view(bool)
