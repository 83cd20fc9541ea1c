"""Finding the leaf in a photo."""

from leafwise.segmentation.error_rate import segmentation_error
from leafwise.segmentation.methods import METHODS, find_leaves, segment, segment_all
from leafwise.segmentation.result import Segmentation
from leafwise.segmentation.segmenter import FIRST_SEGMENTER, SEGMENTER, Segmenter

__all__ = [
    "FIRST_SEGMENTER",
    "METHODS",
    "SEGMENTER",
    "Segmentation",
    "Segmenter",
    "find_leaves",
    "segment",
    "segment_all",
    "segmentation_error",
]
