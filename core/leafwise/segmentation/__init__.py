"""Finding the leaf in a photo."""

from leafwise.segmentation.methods import METHODS, find_leaves, segment, segment_all
from leafwise.segmentation.result import Segmentation, segmentation_error
from leafwise.segmentation.tuning import FIRST_SEGMENTER, SEGMENTER, Segmenter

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
