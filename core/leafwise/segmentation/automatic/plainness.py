"""Whether a photo shows something on plain paper, or clutter."""

import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.automatic.background import Background
from leafwise.segmentation.automatic.locate import Location
from leafwise.segmentation.automatic.paper_contrast import is_green
from leafwise.segmentation.morphology import Plane
from leafwise.segmentation.tuning import Plainness


def is_plain(background: Background, location: Location | None, tuned: Plainness) -> bool:
    """Whether paper surrounds the leaf: out to the frame, or on a sheet of its own."""
    visible = background.visible
    paper = background.away < tuned.like_paper
    leaf = np.zeros_like(visible)
    if location is not None:
        leaf = morphology.resized_mask(location.leaf, visible.shape, tuned.leaf_cover)
    elif np.mean(background.away[background.sheet] > tuned.unlike_paper) > tuned.most_on_blank:
        return False  # the page is not blank, though nothing on it passed for a leaf
    around = ~morphology.grown(morphology.hull(leaf), 2)
    shown, on_frame = _share(visible, around), morphology.rim(paper).mean()
    if is_green(background.colour, visible):
        return bool(shown > tuned.green_shown and on_frame > tuned.green_on_frame)
    if morphology.rim(leaf).mean() > tuned.most_leaf_on_frame:
        return False
    enough = visible.mean() > tuned.visible or shown > tuned.shown_round_large_leaf
    if on_frame > tuned.on_frame and shown > tuned.shown and enough:
        return True
    if on_frame > tuned.rough_on_frame and _share(paper, around) > tuned.rough_shown:
        return True
    on_sheet = _share(visible, background.sheet & around) > tuned.sheet_shown
    if location is None:
        even = _share(paper, background.sheet) > tuned.blank_sheet_even
        return bool(on_sheet and visible.mean() > tuned.blank_sheet_visible and even)
    return bool(
        on_sheet
        and visible.mean() > tuned.sheet_visible
        and paper_beside(background, location, tuned) > tuned.sheet_beside
    )


def paper_beside(background: Background, location: Location, tuned: Plainness) -> float:
    """The share of paper in a ring round the leaf."""
    leaf = morphology.resized_mask(location.leaf, background.away.shape, tuned.leaf_cover)
    near = morphology.grown(morphology.hull(leaf), 2)
    return _share(background.away < tuned.like_paper, morphology.grown(near, 4) & ~near)


def _share(mask: Plane, within: Plane) -> float:
    return float(mask[within].mean()) if within.any() else 0.0
