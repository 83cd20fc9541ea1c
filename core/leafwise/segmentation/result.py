"""What a segmenter returns, and its error against a gold mask."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafwise.arrays import Mask
from leafwise.errors import InputError
from leafwise.segmentation import morphology
from leafwise.segmentation.morphology import Plane, Window

_OUTLINE_TOLERANCE = 0.0012  # of the leaf's extent
_FINEST_OUTLINE = 0.7  # pixels
_THIN_STALK_COVER = 0.15  # of a pixel

_ASPECT_TOLERANCE = 0.02


@dataclass(frozen=True)
class Trace:
    leaf: Plane  # the window's part of the mask, at a scale of its own
    window: Window  # in the photo
    evidence: Plane | None = None  # near 0 on paper and near 1 on the leaf

    def placed(self, shape: tuple[int, ...]) -> Plane:
        """The leaf on the photo's own pixels, still in one piece."""
        mask = np.zeros(shape[:2], bool)
        size = mask[self.window].shape
        part = morphology.resized_mask(self.leaf, size)
        for cover in (_THIN_STALK_COVER, 0):
            if self.leaf.size <= part.size or len(morphology.outlines(part)) == 1:
                break
            # Stalks thinner than a pixel have vanished: keep the pixels that they cross.
            shares = cv2.resize(
                self.leaf.astype(np.float32), size[::-1], interpolation=cv2.INTER_AREA
            )
            part |= (shares > cover) & ~morphology.grown(
                morphology.eroded(part, 1), 2 if cover else 1
            )
        mask[self.window] = part
        return mask


@dataclass(frozen=True)
class Segmentation:
    mask: Mask  # the one leaf, at the photo's working size; all False if there is none
    whole: Mask  # the same leaf with its petiole
    cluttered: bool = False  # the background is not plain, so the mask is only a guess
    # `mask` cropped to the leaf and traced between the pixels, so that a small leaf keeps its
    # teeth. Its scale is arbitrary. None where `mask` is as good.
    detail: Mask | None = None
    # `whole` and `mask` as they were traced: they cover `window` of the photo, at their own scale.
    traced: Mask | None = None
    traced_blade: Mask | None = None
    window: Window | None = None

    @property
    def found(self) -> bool:
        return bool(self.mask.any())

    def outline(self) -> list[list[float]]:
        """The leaf's outer edge as [x, y] points, in fractions of the photo."""
        contours, _ = cv2.findContours(
            self.mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        if not contours:
            return []
        contour = max(contours, key=cv2.contourArea)
        tolerance = max(_OUTLINE_TOLERANCE * max(cv2.boundingRect(contour)[2:]), _FINEST_OUTLINE)
        points = cv2.approxPolyDP(contour, tolerance, closed=True).reshape(-1, 2)
        if len(points) < 3:  # a needle one pixel wide
            points = cv2.boxPoints(cv2.minAreaRect(contour))
        fractions = ((points + 0.5) / self.mask.shape[::-1]).clip(0, 1)
        rounded: list[list[float]] = fractions.astype(np.float64).round(4).tolist()
        return rounded


def segmentation_error(mask: Mask, gold: Mask) -> float:
    """Misclassified pixels over the gold leaf's pixels (section 4.5). The sizes may differ."""
    mask, gold = np.asarray(mask, bool), np.asarray(gold, bool)
    if not gold.any():
        raise InputError("The gold mask is all black. Paint the leaf white.", "invalid_mask")
    stretch = mask.shape[0] * gold.shape[1] / (mask.shape[1] * gold.shape[0])
    if abs(stretch - 1) > _ASPECT_TOLERANCE:
        raise InputError(
            f"The gold mask is {gold.shape[1]} × {gold.shape[0]}, which is not the shape of the "
            f"upright photo ({mask.shape[1]} × {mask.shape[0]}).",
            "invalid_mask",
        )
    wrong = morphology.resized_mask(mask, gold.shape) ^ gold
    return np.count_nonzero(wrong) / np.count_nonzero(gold)
