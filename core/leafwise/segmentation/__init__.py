"""Finding the leaf in a photo."""

from leafwise.segmentation.error_rate import segmentation_error
from leafwise.segmentation.methods import METHODS, segment
from leafwise.segmentation.result import Segmentation
from leafwise.segmentation.segmenter import FIRST_SEGMENTER, SEGMENTER, Segmenter

SEGMENTER_VERSION = FIRST_SEGMENTER.version

__all__ = [
    "FIRST_SEGMENTER",
    "METHODS",
    "SEGMENTER",
    "SEGMENTER_VERSION",
    "Segmentation",
    "Segmenter",
    "segment",
    "segmentation_error",
]
