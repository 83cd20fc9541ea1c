"""The stages of the default method: model the paper, locate the leaf on it, and trace its edge."""

from dataclasses import dataclass

import numpy as np

from leafwise.imaging import Photo
from leafwise.segmentation import morphology
from leafwise.segmentation.assisted.marks import Marks
from leafwise.segmentation.automatic.background import Background, fit_background, fit_full_page
from leafwise.segmentation.automatic.cut_outs import (
    is_cut_out,
    trace_cut_out,
    trace_cut_outs,
    with_paper_behind,
)
from leafwise.segmentation.automatic.leaf_in_clutter import stands_out
from leafwise.segmentation.automatic.locate import Location, locate
from leafwise.segmentation.automatic.paper_or_clutter import (
    is_full_page,
    is_outdoors,
    is_plain,
    may_be_plain,
)
from leafwise.segmentation.automatic.several_leaves import trace_each
from leafwise.segmentation.automatic.things import find_things
from leafwise.segmentation.automatic.trace import trace
from leafwise.segmentation.morphology import Plane
from leafwise.segmentation.result import Trace
from leafwise.segmentation.tuning import FullPages, Segmenter

SMALLEST_PHOTO = 8  # pixels a side


@dataclass(frozen=True)
class Finding:
    leaf: Trace | None = None  # None on a blank page, and where clutter hides the leaf
    plain: bool = True
    background: Background | None = None
    location: Location | None = None


def segment_auto(
    photo: Photo, segmenter: Segmenter, marks: Marks | None = None, guess: bool = True
) -> Finding:
    """Find a leaf on a plain background; with `marks`, the one that they point to."""
    rgb = photo.rgb
    if photo.alpha is not None:
        opaque = _opaque(photo.alpha)
        if not opaque.any():
            return Finding()
        if is_cut_out(opaque, segmenter.cut_outs):
            return Finding(trace_cut_out(opaque, marks, segmenter))
        rgb = with_paper_behind(rgb, opaque)
    small = morphology.shrunk(rgb, segmenter.things.side)
    if min(small.shape[:2]) < SMALLEST_PHOTO:
        return Finding()
    finding = _on_paper(rgb, small, segmenter, marks, guess)
    tuned = segmenter.full_pages
    if tuned is None or (finding.plain and not _may_be_sheet(finding.location, tuned)):
        return finding
    return _on_full_page(rgb, small, segmenter, tuned, marks) or finding


def _may_be_sheet(location: Location | None, tuned: FullPages) -> bool:
    return location is not None and morphology.hull(location.leaf).mean() > tuned.least_sheet


def _on_paper(
    rgb: Plane, small: Plane, segmenter: Segmenter, marks: Marks | None, guess: bool
) -> Finding:
    background = fit_background(small, segmenter)
    if background is None or not (guess or may_be_plain(background, segmenter.plainness)):
        return Finding(plain=False)
    scene = find_things(small, background, segmenter)
    location = locate(scene, marks, segmenter.choice)
    plain = is_plain(background, location, segmenter.plainness)
    if plain and segmenter.outdoors is not None:
        plain = not is_outdoors(background, scene, location, segmenter.outdoors)
    if location is None or not (
        plain or (guess and stands_out(scene.colour, background, location, segmenter))
    ):
        return Finding(None, plain, background, location)
    return Finding(trace(rgb, background, location, segmenter), plain, background, location)


def _on_full_page(
    rgb: Plane, small: Plane, segmenter: Segmenter, tuned: FullPages, marks: Marks | None
) -> Finding | None:
    """A second look at what passed for clutter or one leaf: leaves may hide most of a page."""
    if (background := fit_full_page(small, segmenter.paper, tuned)) is None:
        return None
    scene = find_things(small, background, segmenter)
    location = locate(scene, marks, segmenter.choice)
    if location is None or not is_full_page(background, scene, location.leaf, tuned):
        return None
    if segmenter.outdoors and is_outdoors(background, scene, location, segmenter.outdoors):
        return None
    return Finding(trace(rgb, background, location, segmenter), True, background, location)


def all_traces(photo: Photo, finding: Finding, segmenter: Segmenter) -> list[Trace]:
    """Every separate leaf in a photo, given what `segment_auto` found in it without marks."""
    if finding.leaf is None or not finding.plain:
        return []
    rgb = photo.rgb
    if photo.alpha is not None:
        if is_cut_out(opaque := _opaque(photo.alpha), segmenter.cut_outs):
            return trace_cut_outs(opaque, segmenter)
        rgb = with_paper_behind(rgb, opaque)
    assert finding.background is not None and finding.location is not None
    return trace_each(rgb, finding.background, finding.location, finding.leaf, segmenter)


def _opaque(alpha: Plane) -> Plane:
    return np.asarray(alpha > alpha.max() // 2)
