"""The entry points: the one leaf of a photo by any method, or all of its leaves."""

import numpy as np

from leafwise.errors import InputError
from leafwise.imaging import Photo
from leafwise.photos.hint import Hint
from leafwise.segmentation import morphology, published
from leafwise.segmentation.assisted import from_marks
from leafwise.segmentation.assisted.marks import Marks
from leafwise.segmentation.automatic.leaf_in_clutter import likeliest_leaf
from leafwise.segmentation.automatic.stages import SMALLEST_PHOTO, Finding, all_traces, segment_auto
from leafwise.segmentation.petiole import remove_petiole
from leafwise.segmentation.result import Segmentation, Trace
from leafwise.segmentation.tuning import SEGMENTER, Segmenter

_PUBLISHED = {
    "reul2016": published.segment_reul2016,
    "otsu": published.segment_otsu,
    "kmeans": published.segment_kmeans,
    "watershed": published.segment_watershed,
}
METHODS = ("auto", *_PUBLISHED)
_BLANK_SIDE, _BLANK_RANGE = 128, 12  # a thumbnail of a blank page spans fewer grey levels


def segment(
    photo: Photo,
    method: str = "auto",
    *,
    hint: Hint | None = None,
    keep_petiole: bool = False,
    segmenter: Segmenter = SEGMENTER,
    guess: bool = True,
) -> Segmentation:
    """Find the one leaf in a photo.

    With a hint, `auto` keeps its own result where that agrees with the hint. Otherwise, and for
    every other method, the hint drives GrabCut. Without a hint, the leaf in a cluttered photo is
    a guess; `guess=False` saves that work and leaves the masks empty.
    """
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    shape = photo.rgb.shape[:2]
    traced, cluttered = None, False
    if min(shape) >= SMALLEST_PHOTO:
        traced, cluttered = _find(photo, method, segmenter, Marks(hint) if hint else None, guess)
    return _finished(traced, shape, cluttered, keep_petiole, segmenter)


def find_leaves(
    photo: Photo, *, keep_petiole: bool = False, segmenter: Segmenter = SEGMENTER
) -> list[Segmentation]:
    """Each separate leaf on a plain background, the largest first. None in clutter."""
    return segment_all(photo, keep_petiole=keep_petiole, segmenter=segmenter, guess=False)[1]


def segment_all(
    photo: Photo,
    *,
    keep_petiole: bool = False,
    segmenter: Segmenter = SEGMENTER,
    guess: bool = True,
) -> tuple[Segmentation, list[Segmentation]]:
    """What `segment` and `find_leaves` give. A leaf that is alone is traced only once."""
    shape = photo.rgb.shape[:2]
    finding = (
        segment_auto(photo, segmenter, guess=guess) if min(shape) >= SMALLEST_PHOTO else Finding()
    )
    traced = _leaf_or_guess(photo, finding, segmenter, guess)
    chosen = _finished(traced, shape, not finding.plain, keep_petiole, segmenter)
    leaves = [
        chosen if each is traced else _finished(each, shape, False, keep_petiole, segmenter)
        for each in all_traces(photo, finding, segmenter)
    ]
    found = [leaf for leaf in leaves if leaf.found]
    return chosen, sorted(found, key=lambda leaf: -np.count_nonzero(leaf.mask))


def _finished(
    traced: Trace | None,
    shape: tuple[int, ...],
    cluttered: bool,
    keep_petiole: bool,
    segmenter: Segmenter,
) -> Segmentation:
    if traced is None or not (whole := traced.placed(shape)).any():
        return Segmentation(np.zeros(shape, bool), np.zeros(shape, bool), cluttered)
    blade = traced.leaf if keep_petiole else remove_petiole(traced.leaf, segmenter.petioles)
    mask = whole
    if blade is not traced.leaf:
        mask = Trace(blade, traced.window).placed(shape)
        mask[traced.window] &= whole[traced.window]
    enlarged = traced.leaf.size > whole[traced.window].size
    detail = np.pad(blade[morphology.window(blade)], 2) if enlarged else None
    return Segmentation(mask, whole, cluttered, detail, traced.leaf, blade, traced.window)


def _leaf_or_guess(
    photo: Photo, finding: Finding, segmenter: Segmenter, guess: bool
) -> Trace | None:
    if finding.leaf is None and guess and not finding.plain:
        return likeliest_leaf(photo.rgb, segmenter)
    return finding.leaf


def _find(
    photo: Photo, method: str, segmenter: Segmenter, marks: Marks | None, guess: bool
) -> tuple[Trace | None, bool]:
    """The leaf, and whether it is only a guess."""
    rgb = photo.rgb
    if marks is not None:
        return _find_marked(photo, method, segmenter, marks), False
    if method == "auto":
        finding = segment_auto(photo, segmenter, guess=guess)
        return _leaf_or_guess(photo, finding, segmenter, guess), not finding.plain
    leaf = _PUBLISHED[method](rgb)
    # On a blank page a threshold splits nothing, or only the noise.
    levels = int(np.ptp(morphology.shrunk(rgb, _BLANK_SIDE), axis=(0, 1)).max())
    blank = leaf.all() or levels < _BLANK_RANGE
    return None if blank else Trace(leaf, (slice(0, len(rgb)), slice(0, rgb.shape[1]))), False


def _find_marked(photo: Photo, method: str, segmenter: Segmenter, marks: Marks) -> Trace | None:
    rgb, guess = photo.rgb, None
    if method == "auto":
        finding = segment_auto(photo, segmenter, marks)
        if finding.plain and finding.leaf is not None:
            guess = finding.leaf.placed(rgb.shape)
            if from_marks.agrees(marks, guess, segmenter.hints):
                return finding.leaf
        elif finding.plain and not marks.hint.leaf:
            return None
    if guess is None and marks.hint.rect is None and not marks.hint.leaf:
        guess = likeliest_leaf(rgb, segmenter).placed(rgb.shape)
    return from_marks.segment_assisted(rgb, marks, guess, segmenter)
