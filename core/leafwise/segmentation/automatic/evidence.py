"""Deciding, pixel by pixel, between one leaf and its paper or shadow.

A margin is positive on the leaf and crosses zero at its edge, so it can be enlarged smoothly.
`pixel` is the width of the finest stalk worth looking for, and at least 1.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.automatic.paper_contrast import Contrast
from leafwise.segmentation.morphology import Plane

_FULL_TINT = 0.3  # this much tint is as good as any more
_LEAF = 0.52
_CERTAINLY_LEAF = 0.8
_CERTAINLY_NOT_LEAF = 0.2
_EDGE_HEIGHT = 0.55  # of the way up a step, from the paper to the leaf
_SHARP_EDGE = 0.23  # the rise in one pixel that a shadow does not reach
_STALK = 0.35  # of the leaf's contrast
_FAINT_LINE = 0.04  # of the paper's brightness


@dataclass(frozen=True)
class Evidence:
    """Each plane is 0 on bare paper and about 1 on the leaf."""

    leaf: Plane  # mostly colour: low in a shadow, but also on gloss
    shade: Plane  # brightness alone, which a JPEG keeps at full resolution
    profile: Plane  # both, and not clipped, so that an edge lies about halfway up
    strength: Plane  # any difference from the paper
    depth: float  # how much darker or lighter than the paper the leaf is
    grey: bool  # the leaf has no tint of its own


def weigh(away: Contrast, seed: Plane) -> Evidence:
    """Measure every pixel against the leaf that `seed` roughly covers."""
    at = np.flatnonzero(seed)
    at = at[:: len(at) // 2000 + 1]
    sample = np.stack([plane.ravel()[at] for plane in (away.darker, away.redder, away.yellower)])
    strength = np.abs(sample[0]) + 2 * np.hypot(sample[1], sample[2])
    darker, redder, yellower = (
        morphology.quantile(row, 0.5)
        for row in sample[:, strength >= morphology.quantile(strength, 0.4)]
    )
    hue, depth = max(float(np.hypot(redder, yellower)), 0.01), max(abs(darker), 0.12)
    along = cv2.addWeighted(away.redder, redder / hue, away.yellower, yellower / hue, 0)
    # Tint of another hue counts too, as on an autumn leaf, but less: shadows have a little.
    full = min(hue, max(_FULL_TINT, 0.3 * hue))
    coloured = np.maximum(along, away.tint - (hue + 0.04)).clip(-0.5 * full, 1.5 * full)
    shade = away.darker * (1 / depth if darker > 0 else -1 / depth)
    # Colour tells a leaf from its shadow; brightness is all that a grey scan has.
    trust = min(hue**2 / (hue**2 + 0.1 * depth**2), 0.85)
    leaf = cv2.addWeighted(coloured, trust / full, shade.clip(0, 1.3), 1 - trust, 0)
    if (pale := _pale_patches(away, leaf)) is not None:
        leaf[pale] = 1
    profile = cv2.addWeighted(shade, 1, along, min(2 * hue, 1) / depth, 0)
    anything = np.abs(away.darker)
    anything *= 1 / max(depth, 0.4)
    np.maximum(anything, leaf, out=anything)
    return Evidence(leaf, shade, profile, anything, depth, grey=hue <= 0.01)


def _pale_patches(away: Contrast, leaf: Plane) -> Plane | None:
    """A variegated leaf's cream margin: broad, and too yellow for its darkness to be a shadow."""
    pale = (leaf <= _LEAF) & (away.yellower > 0.12) & (away.yellower > np.abs(away.darker))
    sure = leaf > _LEAF
    least = 0.08 * np.count_nonzero(sure)
    if np.count_nonzero(pale) <= least:
        return None
    broad = morphology.touching(pale, morphology.eroded(pale, 3) & morphology.grown(sure, 6))
    return broad if np.count_nonzero(broad) > least else None


def blade_margin(evidence: Evidence, pixel: float) -> Plane:
    """The broad parts of the leaf."""
    sure = evidence.leaf > _LEAF
    enclosed = _enclosed(evidence, sure, pixel)
    if evidence.grey:  # with no colour to go by, a pale midrib would slit the blade
        closed = morphology.eroded(morphology.grown(sure, 3 * pixel), 3 * pixel)
        enclosed |= closed & ~sure & morphology.eroded(evidence.strength > 0.06, 1)
    blade = sure | enclosed
    margin = evidence.leaf - _LEAF
    core = morphology.eroded(blade, 2)
    # Near the edge, follow the local step from paper to leaf, wherever there is one.
    at = np.flatnonzero(morphology.grown(blade, pixel) & ~core)
    near = morphology.square(3 if pixel > 1 else 2)
    low = cv2.erode(evidence.profile, near).take(at)
    rise = cv2.dilate(evidence.profile, near).take(at) - low
    step = evidence.profile.take(at) - low - _EDGE_HEIGHT * rise
    leaf = evidence.leaf.take(at)
    step = np.where(
        morphology.grown(enclosed, 1).take(at), step, np.minimum(step, leaf - _CERTAINLY_NOT_LEAF)
    )
    step = np.where(leaf > _CERTAINLY_LEAF, np.maximum(step, 0.02), step)
    stepped = rise > 0.15 / evidence.depth
    margin.put(at[stepped], step[stepped])
    margin[core] = 0.4
    return margin


def _enclosed(evidence: Evidence, sure: Plane, pixel: float) -> Plane:
    """Gloss and pale margins. A shadow fades into the paper; these end at a sharp edge."""
    picture = cv2.convertScaleAbs(evidence.strength.clip(0, 0.8), alpha=200)
    sharp = 8 * 200 * _SHARP_EDGE / pixel**0.5  # Sobel's kernel gains 8
    wall = morphology.grown(cv2.Canny(picture, 0.5 * sharp, sharp, L2gradient=True), 1)
    doubtful = ~(sure | wall)
    outside = morphology.touching(doubtful, doubtful & (picture < 0.18 * 200))
    inside = doubtful & ~outside
    return np.asarray(inside | (morphology.grown(inside, 2) & ~outside & (picture > 0.45 * 200)))


def stalk_margins(evidence: Evidence, paper: Plane, pixel: float) -> tuple[Plane, Plane]:
    """Stalks and needles, too thin to reach the leaf's contrast; and a mask of fainter lines."""
    shade = (evidence.shade if evidence.depth > 0.15 else evidence.leaf).clip(-1, 1)
    shade[evidence.leaf > 0.9] = 1  # or the dark line where a leaf meets the paper is a ridge
    if pixel > 1.5:
        shade = cv2.blur(shade, (3, 3))
    ridge = cv2.morphologyEx(shade, cv2.MORPH_TOPHAT, morphology.square(1.6 * pixel))
    grain = ridge[::3, ::3][paper[::3, ::3]]
    floor = max(
        _FAINT_LINE / evidence.depth, 2 * morphology.quantile(grain, 0.9) if grain.size else 0
    )
    half: Plane = cv2.dilate(ridge, morphology.square(pixel))
    half *= 0.5
    return ridge - half.clip(max(_STALK, floor), 9), ridge > (0.8 * half).clip(floor, 9)
