"""Deciding, pixel by pixel, between one leaf and its paper or shadow.

The decision is a plane called a margin: positive on the leaf and crossing zero at its edge, so
that it can be enlarged smoothly. `away` is each pixel's contrast with the paper.
`pixel` is the width of the finest stalk worth looking for, and at least 1.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.automatic.paper_contrast import Colour, Contrast
from leafwise.segmentation.morphology import Plane
from leafwise.segmentation.tuning import Edges, PaleMargins, Stalks, Weighing

_GREY_LEVELS = 200  # for a strength of 1, since Canny takes bytes


@dataclass(frozen=True)
class Evidence:
    """Each plane is 0 on bare paper and about 1 on the leaf."""

    leaf: Plane  # mostly colour: low in a shadow, but also on gloss
    shade: Plane  # brightness alone, which a JPEG keeps at full resolution
    profile: Plane  # both, and not clipped, so that an edge lies about halfway up
    strength: Plane  # any difference from the paper
    level: float  # of `leaf`, above which a pixel is leaf
    depth: float  # how much darker or lighter than the paper the leaf is
    grey: bool  # the leaf has no tint of its own


@dataclass(frozen=True)
class Ridges:
    margin: Plane
    faint: Plane  # a mask of the lines too faint for the margin, and of the others
    height: Plane  # as a share of the leaf's contrast


def weigh(away: Contrast, seed: Plane, tuned: Weighing) -> Evidence:
    """Measure every pixel against the leaf that `seed` roughly covers."""
    at = np.flatnonzero(seed)
    at = at[:: len(at) // tuned.samples + 1]
    sample = np.stack([plane.ravel()[at] for plane in (away.darker, away.redder, away.yellower)])
    strength = np.abs(sample[0]) + tuned.tint_weight * np.hypot(sample[1], sample[2])
    darker, redder, yellower = (
        morphology.quantile(row, 0.5)
        for row in sample[:, strength >= morphology.quantile(strength, tuned.sample_rank)]
    )
    hue = max(float(np.hypot(redder, yellower)), tuned.grey)
    depth = max(abs(darker), tuned.least_depth)
    along = cv2.addWeighted(away.redder, redder / hue, away.yellower, yellower / hue, 0)
    # Tint of another hue counts too, as on an autumn leaf, but less: shadows have a little.
    full = min(hue, max(tuned.full_tint, tuned.full_of_own * hue))
    least, most = tuned.tint_limits
    coloured = np.maximum(along, away.tint - (hue + tuned.shadow_tint)).clip(
        least * full, most * full
    )
    shade = away.darker * (1 / depth if darker > 0 else -1 / depth)
    # Colour tells a leaf from its shadow; brightness is all that a grey scan has.
    share = min(hue**2 / (hue**2 + tuned.shade_weight * depth**2), tuned.most_tint_share)
    leaf = cv2.addWeighted(coloured, share / full, shade.clip(0, tuned.most_shade), 1 - share, 0)
    if (pale := _pale_patches(away, leaf, tuned)) is not None:
        leaf[pale] = 1
    profile = cv2.addWeighted(shade, 1, along, min(tuned.profile_tint * hue, 1) / depth, 0)
    anything = np.abs(away.darker)
    anything *= 1 / max(depth, tuned.strength_depth)
    np.maximum(anything, leaf, out=anything)
    return Evidence(leaf, shade, profile, anything, tuned.leaf, depth, grey=hue <= tuned.grey)


def _pale_patches(away: Contrast, leaf: Plane, tuned: Weighing) -> Plane | None:
    """A variegated leaf's cream margin: broad, and too yellow for its darkness to be a shadow."""
    pale = (leaf <= tuned.leaf) & (away.yellower > tuned.pale_yellow)
    pale &= away.yellower > np.abs(away.darker)
    sure = leaf > tuned.leaf
    least = tuned.pale_area * np.count_nonzero(sure)
    if np.count_nonzero(pale) <= least:
        return None
    broad = _broad_beside(pale, sure, tuned)
    return broad if broad is not None and np.count_nonzero(broad) > least else None


def pale_margins(
    away: Contrast,
    evidence: Evidence,
    paper: Colour,
    pixel: float,
    weighing: Weighing,
    tuned: PaleMargins,
) -> Plane | None:
    """Cream that is dim or small, but too yellow and too sharply edged for a shadow."""
    light, red, yellow = (float(plane[::8, ::8].mean()) for plane in paper)
    if np.hypot(red, yellow) > tuned.most_paper_tint * light:
        return None
    sure = evidence.leaf > evidence.level
    yellowish = (away.yellower > weighing.pale_yellow) & ~sure
    at = np.flatnonzero(yellowish)
    yellowish.put(
        at, away.yellower.take(at) > tuned.yellow_in_shades * np.abs(away.darker.take(at))
    )
    pale = _broad_beside(yellowish, sure, weighing)
    if pale is None:
        return None
    labels = morphology.labelled(pale)
    free_edge = pale & morphology.grown(~morphology.filled(pale | sure), 1)
    falls = cv2.morphologyEx(evidence.strength, cv2.MORPH_GRADIENT, morphology.square(pixel))[
        free_edge
    ]
    votes = np.bincount(
        labels[free_edge], (falls > tuned.edge) - tuned.sharp_share, labels.max() + 1
    )
    return np.asarray((votes > 0).take(labels))


def _broad_beside(pale: Plane, sure: Plane, tuned: Weighing) -> Plane | None:
    cores = morphology.eroded(pale, tuned.pale_radius)
    if not cores.any():
        return None
    return morphology.touching(pale, cores & morphology.grown(sure, tuned.pale_reach))


def blade_margin(evidence: Evidence, pixel: float, tuned: Edges) -> Plane:
    """The margin for the broad parts of the leaf. `find_ridges` gives that for the thin ones."""
    sure = evidence.leaf > evidence.level
    enclosed = _enclosed(evidence, sure, pixel, tuned)
    if evidence.grey:  # with no colour to go by, a pale midrib would slit the blade
        radius = tuned.midrib_radius * pixel
        closed = morphology.eroded(morphology.grown(sure, radius), radius)
        enclosed |= closed & ~sure & morphology.eroded(evidence.strength > tuned.midrib_strength, 1)
    blade = sure | enclosed
    margin = evidence.leaf - evidence.level
    core = morphology.eroded(blade, 2)
    # Near the edge, follow the local step from paper to leaf, wherever there is one.
    at = np.flatnonzero(morphology.grown(blade, pixel) & ~core)
    near = morphology.square(3 if pixel > 1 else 2)
    low = cv2.erode(evidence.profile, near).take(at)
    rise = cv2.dilate(evidence.profile, near).take(at) - low
    step = evidence.profile.take(at) - low - tuned.height * rise
    leaf = evidence.leaf.take(at)
    step = np.where(
        morphology.grown(enclosed, 1).take(at),
        step,
        np.minimum(step, leaf - tuned.certainly_not_leaf),
    )
    step = np.where(leaf > tuned.certainly_leaf, np.maximum(step, tuned.least_margin), step)
    stepped = rise > tuned.least_step / evidence.depth
    margin.put(at[stepped], step[stepped])
    margin[core] = tuned.core_margin
    return margin


def _enclosed(evidence: Evidence, sure: Plane, pixel: float, tuned: Edges) -> Plane:
    """The doubtful pixels that a sharp edge encloses: gloss or a pale rim, and not a shadow."""
    picture = cv2.convertScaleAbs(
        evidence.strength.clip(0, tuned.most_strength), alpha=_GREY_LEVELS
    )
    sharp = 8 * _GREY_LEVELS * tuned.sharp / pixel**0.5  # Sobel's kernel gains 8
    wall = morphology.grown(
        cv2.Canny(picture, tuned.still_sharp * sharp, sharp, L2gradient=True), 1
    )
    doubtful = ~(sure | wall)
    outside = morphology.touching(
        doubtful, doubtful & (picture < tuned.paper_strength * _GREY_LEVELS)
    )
    inside = doubtful & ~outside
    inner_wall = morphology.grown(inside, 2) & (picture > tuned.wall_strength * _GREY_LEVELS)
    return np.asarray(inside | (inner_wall & ~outside))


def find_ridges(evidence: Evidence, paper: Plane, pixel: float, tuned: Stalks) -> Ridges:
    """Stalks and needles, too thin to reach the leaf's contrast."""
    shade = (evidence.shade if evidence.depth > tuned.pale_depth else evidence.leaf).clip(-1, 1)
    # Flatten the blade, or else the dark line where it meets the paper would count as a ridge.
    shade[evidence.leaf > tuned.solid] = 1
    if pixel > tuned.blur_from:
        shade = cv2.blur(shade, (3, 3))
    ridge = cv2.morphologyEx(shade, cv2.MORPH_TOPHAT, morphology.square(tuned.radius * pixel))
    grain = ridge[::3, ::3][paper[::3, ::3]]
    noise = morphology.quantile(grain, tuned.grain_rank) if grain.size else 0
    floor = max(tuned.faint / evidence.depth, tuned.faint_in_grains * noise)
    half: Plane = cv2.dilate(ridge, morphology.square(pixel))
    half *= 0.5
    faint = (ridge > floor) & (ridge > tuned.faint_height * half)
    return Ridges(ridge - half.clip(max(tuned.height, floor), np.inf), faint, ridge)
