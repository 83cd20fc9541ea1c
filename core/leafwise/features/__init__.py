"""The six feature classes of Reul, Toepfer and Puppe (2016): 363 numbers for a segmented leaf."""

from collections.abc import Sequence

import numpy as np

from leafwise.arrays import Floats, Mask, Pixels
from leafwise.errors import InputError
from leafwise.features import binary_patterns, colour, contour, curvature, hocs, hu
from leafwise.features.outline import trace_outline

__all__ = [
    "CLASSES",
    "FEATURES_VERSION",
    "OUTLINE_CLASSES",
    "extract",
    "feature_names",
    "outline_features",
]

# Raise it whenever a feature's value changes: caches and stored descriptors go by it.
FEATURES_VERSION = "3"

CLASSES = ("contour", "curvature", "colour", "hu", "bp", "hocs")
OUTLINE_CLASSES = ("contour", "curvature", "hocs")  # the paper's final system, §8.2

_NAMES = {
    "contour": contour.NAMES,
    "curvature": curvature.NAMES,
    "colour": colour.NAMES,
    "hu": hu.NAMES,
    "bp": binary_patterns.NAMES,
    "hocs": hocs.NAMES,
}
_OF_OUTLINE = {
    "contour": contour.contour_features,
    "curvature": curvature.curvature_features,
    "hu": hu.hu_features,
    "bp": binary_patterns.binary_pattern_features,
    "hocs": hocs.hocs_features,
}


def feature_names(classes: Sequence[str] = CLASSES) -> list[str]:
    """A name for each number: its class, a dot, and the feature, such as `hocs.arc_r3_b0`."""
    return [f"{kind}.{name}" for kind in _checked(classes) for name in _NAMES[kind]]


def extract(
    rgb: Pixels, mask: Mask, classes: Sequence[str] = CLASSES, *, shape: Mask | None = None
) -> dict[str, Floats]:
    """The features of the leaf that `mask` marks in `rgb`, by class.

    `shape` is a finer mask of the same leaf, at any scale, for every class but colour.
    """
    outline = trace_outline(mask if shape is None else shape)
    return {
        kind: colour.colour_features(rgb, mask) if kind == "colour" else _OF_OUTLINE[kind](outline)
        for kind in _checked(classes)
    }


def outline_features(mask: Mask) -> Floats:
    """The 170 contour, curvature and HOCS features, none of them negative."""
    outline = trace_outline(mask)
    return np.concatenate([_OF_OUTLINE[kind](outline) for kind in OUTLINE_CLASSES])


def _checked(classes: Sequence[str]) -> list[str]:
    names = [classes] if isinstance(classes, str) else list(dict.fromkeys(classes))
    unknown = [name for name in names if name not in _NAMES]
    if unknown or not names:
        fault = f"There is no feature class {unknown[0]!r}" if unknown else "No feature class given"
        raise InputError(f"{fault}. Choose from {', '.join(CLASSES)}.", "unknown_feature_class")
    return names
