"""Four moments of the leaf's red, green, blue and grey (Reul et al. 2016, §5.3)."""

import cv2
import numpy as np

from leafwise.arrays import Floats, Mask, Pixels
from leafwise.errors import InputError

CHANNELS = ("red", "green", "blue", "grey")
MOMENTS = ("mean", "deviation", "skewness", "kurtosis")
NAMES = tuple(f"{channel}_{moment}" for channel in CHANNELS for moment in MOMENTS)


def colour_histograms(rgb: Pixels, mask: Mask) -> Floats:
    """The share of the leaf at each of the 256 levels, a row for each channel."""
    if rgb.dtype != np.uint8 or rgb.shape != (*mask.shape, 3):
        raise InputError(
            f"Colour needs 8-bit RGB of the mask's size {mask.shape}, not {rgb.dtype} {rgb.shape}.",
            "invalid_mask",
        )
    inside = np.ascontiguousarray(mask, dtype=bool).view(np.uint8)
    planes = [*cv2.split(rgb), cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)]
    counts = [cv2.calcHist([plane], [0], inside, [256], [0, 256]).ravel() for plane in planes]
    return np.array(counts, dtype=np.float64) / cv2.countNonZero(inside)


def colour_features(rgb: Pixels, mask: Mask) -> Floats:
    shares = colour_histograms(rgb, mask)
    levels = np.arange(256.0)
    mean = shares @ levels
    second, third, fourth = ((shares * (levels - mean[:, None]) ** k).sum(1) for k in (2, 3, 4))
    # A flat colour, as in a silhouette, has neither skewness nor kurtosis.
    varied = second > 0
    spread = np.where(varied, second, 1)
    moments = [mean, np.sqrt(second), third / spread**1.5, (fourth / spread**2 - 3) * varied]
    return np.stack(moments, axis=1).ravel()
