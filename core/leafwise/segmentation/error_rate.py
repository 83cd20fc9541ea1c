"""The segmentation error of section 4.5."""

import numpy as np

from leafwise.arrays import Mask
from leafwise.errors import InputError
from leafwise.segmentation import morphology

_ASPECT_TOLERANCE = 0.02


def segmentation_error(mask: Mask, gold: Mask) -> float:
    """Misclassified pixels over the gold mask's leaf pixels. A mask of another size is scaled."""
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
    return np.count_nonzero(morphology.resized_mask(mask, gold.shape) ^ gold) / np.count_nonzero(
        gold
    )
