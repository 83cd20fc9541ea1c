"""From a photo to its features."""

from collections.abc import Sequence
from pathlib import Path

from leafwise.arrays import Floats, Mask
from leafwise.errors import InputError
from leafwise.features import CLASSES, extract
from leafwise.imaging import Photo, read_photo
from leafwise.photos.limits import DEFAULT_LIMITS, Limits
from leafwise.segmentation import FIRST_SEGMENTER, Segmentation, segment

NO_LEAF = "No leaf was found in the photo."


def photo_features(
    photo: Path | str | bytes,
    classes: Sequence[str] = CLASSES,
    *,
    method: str = "auto",
    limits: Limits = DEFAULT_LIMITS,
) -> dict[str, Floats]:
    """Find the leaf in a photo, remove its petiole, and measure it."""
    decoded = read_photo(photo if isinstance(photo, bytes) else Path(photo), limits)
    return leaf_features(decoded, paper_leaf(decoded, method), classes)


def paper_leaf(photo: Photo, method: str = "auto") -> Segmentation:
    """The leaf as segmenter 1 finds it, on which the paper's features are always measured.

    A newer segmenter would change every published figure, and users' tables of features.
    """
    return segment(photo, method, segmenter=FIRST_SEGMENTER)


def leaf_features(
    photo: Photo, leaf: Segmentation, classes: Sequence[str] = CLASSES
) -> dict[str, Floats]:
    return extract(photo.rgb, leaf.mask, classes, shape=finest_mask(leaf))


def finest_mask(leaf: Segmentation) -> Mask:
    if not leaf.found:
        raise InputError(NO_LEAF, "no_leaf")
    return leaf.mask if leaf.detail is None else leaf.detail
