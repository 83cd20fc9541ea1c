"""Finding the leaf in a photo."""

from leafwise.segmentation.error_rate import segmentation_error
from leafwise.segmentation.methods import METHODS, SEGMENTER_VERSION, segment
from leafwise.segmentation.result import Segmentation

__all__ = ["METHODS", "SEGMENTER_VERSION", "Segmentation", "segment", "segmentation_error"]
