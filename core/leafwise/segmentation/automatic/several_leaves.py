"""Each of the separate leaves on one page."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.automatic.background import Background
from leafwise.segmentation.automatic.locate import Candidates, Location
from leafwise.segmentation.automatic.trace import trace
from leafwise.segmentation.morphology import Plane
from leafwise.segmentation.result import Trace
from leafwise.segmentation.tuning import Segmenter, Several


@dataclass(frozen=True)
class _Leaf:
    traced: Trace
    seed: Plane  # this and `cover` are at the size of the small copy that was searched
    cover: Plane


def trace_each(
    rgb: Plane, background: Background, location: Location, chosen: Trace, segmenter: Segmenter
) -> list[Trace]:
    """All the leaves, given the one that was chosen. If it is alone, nothing is traced again.

    Things are one leaf if the trace of one runs into the other, as along a leaflet's stalk.
    """
    things, tuned = location.candidates, segmenter.several
    first = int(things.labels[location.leaf][0])
    strict = replace(segmenter, tracing=replace(segmenter.tracing, reach=tuned.reach))

    def cover_of(traced: Trace) -> Plane:
        return morphology.resized_mask(traced.placed(rgb.shape), things.labels.shape, 0)

    def traced_from(seed: Plane, group: Plane) -> _Leaf:
        traced = trace(rgb, background, replace(location, leaf=seed, group=group), strict)
        return _Leaf(traced, seed, cover_of(traced))

    if next(_seeds(things, first, cover_of(chosen), tuned), None) is None:
        return [chosen]
    leaves = [traced_from(location.leaf, location.leaf)]
    taken = leaves[0].cover.copy()
    for _ in range(tuned.rounds):
        for seed in _seeds(things, first, taken, tuned):
            if taken[seed].mean() > tuned.covered:
                continue
            leaf = traced_from(seed, seed)
            while met := [other for other in leaves if _overlap(leaf, other) > tuned.covered]:
                leaves = [other for other in leaves if not any(other is each for each in met)]
                group = np.logical_or.reduce([each.cover for each in (leaf, *met)])
                leaf = traced_from(met[0].seed, group | met[0].seed)
            leaves.append(leaf)
            taken |= leaf.cover
    return [leaf.traced for leaf in leaves] if len(leaves) > 1 else [chosen]


def _seeds(things: Candidates, first: int, taken: Plane, tuned: Several) -> Iterator[Plane]:
    """The things that are not yet traced and about as leaf-like as the first, by falling mass."""
    least = min(tuned.least_mass * things.mass[first], tuned.ample_mass * taken.size)
    rest = things.without(morphology.grown(taken, 1), least)
    if rest is None:
        return
    least_score = tuned.least_leaf_score * things.leaf_score(first)
    frame, beside = morphology.frame(taken.shape), morphology.grown(taken, 2)
    for label in rest.by_mass()[: tuned.most]:
        if rest.mass[label] < least:
            return
        on_frame = tuned.most_green_on_frame if rest.is_green(label) else tuned.most_on_frame
        if (
            rest.edge_share(label, frame) <= on_frame
            and rest.edge_share(label, beside) <= tuned.most_beside_leaf
            and rest.leaf_score(label) >= least_score
            and rest.hue_agreement(label, tuned.grey) >= tuned.least_hue_agreement
            and not rest.is_glare(label, even_if_dim=True)
            and _ink_signs(rest, label, tuned) <= _ink_signs(things, first, tuned)
        ):
            yield rest.labels == label


def _ink_signs(things: Candidates, label: int, tuned: Several) -> set[str]:
    """What a thing has in common with print or writing. A sign that the first leaf has too, as
    in a grey scan or on a page of dry needles, tells nothing."""
    light, red, yellow = things.colour(label)
    if things.is_green(label) and yellow > -tuned.leaf_yellow * red:
        return set()
    thing, side = things.labels == label, max(things.labels.shape)
    thing = np.pad(thing[morphology.window(thing)], 1)
    edge = morphology.outlines(thing)[0]
    width, length = sorted(cv2.minAreaRect(edge)[1])
    needle = length > tuned.needle_length * side and width < tuned.needle_width * length
    circle = np.pi * cv2.minEnclosingCircle(edge)[1] ** 2
    signs = {
        "black or blue": max(red, yellow) < tuned.ink_saturation * light,
        "stroke": morphology.distance_inside(thing).max() < tuned.stroke_depth * side
        and not needle,
        "oblong": cv2.contourArea(edge) > tuned.oblong_fill * width * length,
        "disc": cv2.contourArea(edge) > tuned.disc_fill * circle,
    }
    return {sign for sign, found in signs.items() if found}


def _overlap(one: _Leaf, other: _Leaf) -> float:
    smaller = min(int(one.cover.sum()), int(other.cover.sum()))
    return float(np.count_nonzero(one.cover & other.cover) / max(smaller, 1))
