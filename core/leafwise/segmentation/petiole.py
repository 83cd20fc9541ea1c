"""Removing the petiole, after section 4.4 of Reul, Toepfer and Puppe (2016).

As there, a top-hat finds the thin parts, small ones are passed over, and the most elongated goes.
Two things are added. A part must keep its width, so that a leaf with no petiole keeps its tip. And
a part is cut only as far as its first branch, so that a compound leaf loses its petiole and keeps
its rachis: no cut can split the leaf.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.morphology import Plane
from leafwise.segmentation.tuning import Petioles


@dataclass(frozen=True)
class _Stalk:
    edge: Plane  # from one side of the cut, round the free end, to the other
    length: float
    width: float
    most_area: float


def remove_petiole(leaf: Plane, tuned: Petioles) -> Plane:
    """The leaf without its petiole, or the same array if it shows none."""
    if not leaf.any():
        return leaf
    box = morphology.window(leaf)
    part = leaf[box]
    shape = morphology.scaled_shape(part.shape, min(tuned.side / max(part.shape), 1))
    small = np.pad(morphology.resized_mask(part, shape, tuned.cover), 1)
    stalk = _find(small, tuned)
    if stalk is None:
        return leaf
    area = np.count_nonzero(part)
    # Leaflets may hang on the very end of the cut, so step back until none falls off.
    for back in tuned.steps_back:
        sides = stalk.edge[back : len(stalk.edge) - back]
        if len(sides) < 6:
            break
        cut = cv2.fillPoly(np.zeros(small.shape, np.uint8), [sides], 1) > 0
        # Grow the cut into the paper, so that resampling leaves no sliver of the petiole behind.
        cut |= morphology.grown(cut, 1) & ~small
        left = part & ~morphology.resized_mask(cut[1:-1, 1:-1], part.shape, tuned.cut_cover)
        rest = morphology.largest(left)
        kept = np.count_nonzero(rest)
        fallen = np.count_nonzero(left) - kept
        if fallen <= tuned.most_fallen * area and kept >= (1 - stalk.most_area) * area:
            blade = np.zeros_like(leaf)
            blade[box] = rest
            return blade
    return leaf


def _find(leaf: Plane, tuned: Petioles) -> _Stalk | None:
    depth = morphology.distance_inside(leaf)
    extent, deepest = max(leaf.shape), float(depth.max())
    radius = min(tuned.top_hat_radius * extent, tuned.radius_of_depth * deepest)
    if radius < tuned.least_radius:
        return None
    # An opening by a disc, made of two distance transforms, costs the same at any radius.
    from_core = morphology.distance_inside(depth <= radius)
    if np.count_nonzero(from_core <= radius + 1) < tuned.least_blade * np.count_nonzero(leaf) and (
        deepest < tuned.top_hat_radius * extent
    ):
        return None  # a bundle of needles
    edge = max(morphology.outlines(leaf), key=len)[:, 0]
    thin = from_core[edge[:, 1], edge[:, 0]] > radius + tuned.thin_beyond
    first = int(thin.argmin())
    edge, thin = np.roll(edge, -first, axis=0), np.roll(thin, -first)
    runs = np.flatnonzero(np.diff(thin, prepend=False, append=False)).reshape(-1, 2)
    lengths = runs[:, 1] - runs[:, 0]
    count = min(tuned.candidates, (lengths > tuned.shortest_run * extent).sum())
    longest = runs[np.argsort(-lengths, kind="stable")][:count]
    stalks = [
        stalk
        for start, stop in longest
        if (stalk := _stalk(edge, start, stop, radius, deepest, tuned))
        and stalk.length >= max(tuned.shortest * extent, tuned.least_elongation * stalk.width)
        and 2 * deepest >= tuned.least_blade_width * stalk.width
    ]
    return max(stalks, key=lambda stalk: stalk.length**2 / stalk.width, default=None)


def _stalk(
    edge: Plane, start: int, stop: int, radius: float, deepest: float, tuned: Petioles
) -> _Stalk | None:
    """Walk back from the free end of a thin stretch of the outline, until its sides part."""
    run = edge[start:stop]
    tip = start + int((np.hypot(*(run - run[0]).T) + np.hypot(*(run - run[-1]).T)).argmax())
    thin = min(tip - start, stop - tip)
    if thin < 3:
        return None
    steps = np.arange(min(thin + int(radius), tuned.longest), dtype=np.int32)
    left, right = edge[(tip - steps) % len(edge)], edge[(tip + steps) % len(edge)]
    apart = (left[:, :1] - right[:, 0]) ** 2 + (left[:, 1:] - right[:, 1]) ** 2
    apart[4 * np.abs(steps[:, None] - steps) > steps[:, None]] = tuned.side**3
    widths = np.sqrt(apart.min(axis=1)) + 1
    width = morphology.quantile(widths[thin // 5 : 3 * thin // 4 + 1], 0.5)
    end = int(np.flatnonzero(widths <= max(tuned.flare * width, width + tuned.flare_pixels))[-1])
    if (
        end < 4
        or width > tuned.widest * radius
        or widths[:end].max() > tuned.widest_knob * (width + 1)
    ):
        return None
    outer = morphology.quantile(widths[end // 6 : end // 2], 0.5)
    evenness = tuned.evenness
    if end > tuned.long * width and deepest > tuned.broad_blade * width:
        evenness = tuned.evenness_if_long
    elif end <= tuned.long * width:
        evenness = tuned.evenness_if_short
    elif width > tuned.wide * radius:
        evenness = tuned.evenness_if_wide
    if outer < evenness * morphology.quantile(widths[end // 2 : end - end // 8], 0.5):
        return None
    sides = np.concatenate([left[end::-1], right[1 : int(apart[end].argmin()) + 1]])
    length = cv2.arcLength(sides, closed=False) / 2 - width / 2
    if cv2.contourArea(sides) > tuned.most_bulk * (length + width) * (width + 1):
        return None  # it carries a leaflet
    narrow = deepest < tuned.narrow_leaf * np.ptp(edge, axis=0).max()
    return _Stalk(
        sides, length, width, tuned.most_area_of_narrow_leaf if narrow else tuned.most_area
    )
