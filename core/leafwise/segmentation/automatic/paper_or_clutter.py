"""Whether a photo shows something on plain paper, or clutter."""

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.automatic.background import Background
from leafwise.segmentation.automatic.locate import Location
from leafwise.segmentation.automatic.paper_contrast import is_green
from leafwise.segmentation.automatic.things import Scene
from leafwise.segmentation.morphology import Plane
from leafwise.segmentation.tuning import FullPages, Outdoors, Plainness


def may_be_plain(background: Background, tuned: Plainness) -> bool:
    """A quick test before the leaf is located. If it is False, `is_plain` would be too."""
    on_frame = morphology.rim(background.away < tuned.like_paper).mean()
    if is_green(background.colour, background.visible):
        return bool(on_frame > tuned.green_on_frame)
    return bool(on_frame > tuned.on_frame or background.visible.mean() > tuned.sheet_visible)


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


def is_full_page(background: Background, scene: Scene, leaf: Plane, tuned: FullPages) -> bool:
    """Whether many things lie apart on clean paper, however little of it they leave bare."""
    things = scene.things & scene.on_sheet
    things &= ~morphology.touching(things, ~morphology.eroded(scene.on_sheet, 1))
    gaps = scene.on_sheet & ~morphology.grown(scene.away.strength > tuned.thing_contrast, 1)
    return bool(
        _share(things, scene.on_sheet) > tuned.least_covered
        and _share(leaf, things) < tuned.most_leaf
        and _share(scene.away.strength < tuned.clean, gaps) > tuned.gaps
        and not is_green(background.colour, background.visible)
    )


def paper_beside(background: Background, location: Location, tuned: Plainness) -> float:
    """The share of paper in a ring round the leaf."""
    leaf = morphology.resized_mask(location.leaf, background.away.shape, tuned.leaf_cover)
    near = morphology.grown(morphology.hull(leaf), 2)
    return _share(background.away < tuned.like_paper, morphology.grown(near, 4) & ~near)


def _share(mask: Plane, within: Plane) -> float:
    return float(mask[within].mean()) if within.any() else 0.0


def is_outdoors(
    background: Background, scene: Scene, location: Location | None, tuned: Outdoors
) -> bool:
    """Whether an even ground is bark, soil, sky or darkness, and not paper."""
    ground = scene.on_sheet & ~morphology.grown(scene.things, 1)
    shade = np.abs(cv2.blur(scene.away.darker, (3, 3))[ground][::7])
    roughness = morphology.quantile(shade, 0.5) if shade.size else 0
    if location is None:  # an empty green frame is a close view of a leaf
        return roughness > tuned.rough or is_green(background.colour, background.visible)
    leaf, strength = location.leaf, scene.away.strength
    thing = morphology.quantile(strength[leaf], 0.5)
    if roughness > max(tuned.rough, tuned.rough_of_thing * thing):
        return True
    # On white paper, anything may run out of the frame. On any other ground, a thing that does so
    # must be a single green blade.
    light, red, yellow = (float(plane[background.visible].mean()) for plane in background.colour)
    if light > tuned.white_light and np.hypot(red, yellow) < tuned.white_tint * light:
        return False
    peak = morphology.quantile(strength[leaf], tuned.thing_rank)
    leaf = morphology.largest(leaf & (strength >= tuned.shadow * peak))
    if morphology.rim(leaf).mean() <= tuned.on_frame:
        return False
    blade = np.count_nonzero(leaf) > tuned.blade_fill * np.count_nonzero(morphology.hull(leaf))
    return not (blade and is_green(scene.colour, leaf))
