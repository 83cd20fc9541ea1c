"""Which of the things on the paper is the leaf, and not a ruler, a chart, a shadow or dirt."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.assisted.marks import Marks
from leafwise.segmentation.automatic.background import Background
from leafwise.segmentation.automatic.paper_contrast import Colour, contrast, is_green, opponents
from leafwise.segmentation.morphology import Plane

SEARCH_SIDE = 256
_FAINTEST = 0.1
_CANDIDATES = 36


@dataclass(frozen=True)
class Location:
    """All at the size of the search."""

    leaf: Plane  # roughly, with any shadow
    group: Plane  # with the things close by, which may be its other leaflets
    foreign: Plane  # rulers, and whatever a hint rules out


def locate(rgb: Plane, background: Background, marks: Marks | None = None) -> Location | None:
    """The likeliest leaf on the paper, or None if the paper is blank."""
    colour = opponents(morphology.shrunk(rgb, SEARCH_SIDE))
    away = contrast(
        colour, tuple(morphology.resized(p, colour[0].shape) for p in background.colour)
    )
    strength = away.strength
    paper = morphology.resized_mask(background.visible, strength.shape)
    noise = morphology.quantile(strength[paper][::7], 0.5) if paper.any() else 0.0
    floor = max(_FAINTEST, 6 * noise)
    # Against the strongest contrast nearby, a dark leaf sheds its shadow and a faint needle stays.
    nearby = cv2.dilate(strength, morphology.square(max(strength.shape) / 30))
    things = strength > np.maximum(np.minimum(0.3 * nearby, 0.3), floor)
    foreign = _bars(things, colour, away.tint)
    beside_bar = morphology.grown(foreign, 2)
    on_sheet = morphology.resized_mask(background.sheet, strength.shape)
    foreign |= _fingers(things, colour, away.redder) | _table(things, on_sheet)
    if marks is not None:
        pointed = marks.leaf(things.shape)
        foreign |= ~marks.rect(things.shape)
        crossed = morphology.touching(things & ~foreign, marks.background(things.shape))
        # A background stroke drops a whole thing, unless it only corrects the leaf's own edge.
        wanted = morphology.touching(things & ~foreign, pointed)
        if wanted.any():
            return Location(morphology.largest(wanted), wanted, foreign | (crossed & ~wanted))
        if (things & ~foreign & ~crossed).sum() > 0.1 * crossed.sum():
            foreign |= crossed
    things &= ~foreign
    labels, stats = morphology.components(things)
    steps = cv2.morphologyEx(strength, cv2.MORPH_GRADIENT, morphology.square(1))
    mass = np.bincount(labels[things], strength[things], minlength=len(stats))
    best, best_score = 0, 0.0
    for label in 1 + np.argsort(-mass[1:])[:_CANDIDATES]:
        x, y, width, height, area = stats[label]
        if np.sqrt(mass[label]) < best_score:
            break
        box = np.s_[y : y + height, x : x + width]
        thing = labels[box] == label
        peak = morphology.quantile(strength[box][thing], 0.9)
        edge = morphology.outlines(thing)[0][:, 0]
        sharpness = morphology.quantile(steps[box][edge[:, 1], edge[:, 0]], 0.7)
        if max(width, height) < max(0.012 * max(labels.shape), 3) or sharpness < 0.9 * floor:
            continue
        score = np.sqrt(mass[label]) * min(sharpness / peak / 0.5, 1) ** 2
        score *= _placement(edge + stats[label, :2], labels.shape)
        score *= max(on_sheet[box][thing].mean() - 0.15, 0) ** 2
        score *= 1 - 0.9 * min(5 * beside_bar[box][edge[:, 1], edge[:, 0]].mean(), 1)
        score *= _leaf_colour(*(plane[box][thing].mean() for plane in (*colour, away.yellower)))
        if area > 60 and cv2.contourArea(edge) > 0.9 * np.prod(cv2.minAreaRect(edge)[1]):
            score *= 0.3  # a label, a card or a ruler
        if score > best_score:
            best, best_score = int(label), score
    if best_score < 0.07:
        return None
    leaf = labels == best
    gap = max(0.22 * stats[best, 2:4].max(), 4)
    peers = (mass > 0.02 * mass[best]) & (_centrality(stats, labels.shape) > 0.04)
    peers[0] = False
    group = peers.take(labels) | leaf
    return Location(
        leaf, morphology.touching(morphology.grown(group, gap / 2), leaf) & group, foreign
    )


def _centrality(stats: Plane, shape: tuple[int, ...]) -> Plane:
    """How far the middle of each component lies from the frame, as a fraction of the photo."""
    middle = (stats[:, :2] + stats[:, 2:4] / 2) / shape[::-1]
    return np.asarray(np.minimum(middle, 1 - middle).min(axis=1))


def _placement(edge: Plane, shape: tuple[int, ...]) -> float:
    """People put the leaf near the middle. Other things run along the frame or out of it."""
    fractions = (edge + 0.5) / shape[::-1]
    inset = np.minimum(fractions, 1 - fractions).min(axis=1)
    on_frame = float((inset < 0.012).mean())
    depth = max(float(inset.max()), 0.5 - float(np.abs(fractions.mean(axis=0) - 0.5).max()))
    return float(min(depth / 0.3, 1) ** 3 * np.exp(-4 * on_frame))


def _leaf_colour(light: float, red: float, yellow: float, yellower: float) -> float:
    """1 for green, less for autumn colours, least for grey and blue."""
    warm = np.clip(max(yellow / (light + 20), yellower) / 0.08, 0, 1)
    return float(0.25 + 0.75 * warm * (1 if red < 0.1 * light else 0.35))


def _bars(things: Plane, colour: Colour, tint: Plane) -> Plane:
    """Long grey bars that run along the frame: rulers, grey wedges, the paper's edge."""
    if tint.max() < 0.03:  # in a grey picture, colour cannot tell a ruler from a leaf
        return np.zeros_like(things)
    plain = cv2.magnitude(colour[1], colour[2]) < 0.06 * (colour[0] + 60)
    grey = morphology.binary(things & ((plain & (tint < 0.2)) | (tint < 0.06)))
    bars = np.zeros_like(things)
    for picture, lying, found in ((grey, things, bars), (grey.T, things.T, bars.T)):
        height, width = picture.shape
        line = np.ones((1, int(0.3 * width) | 1), np.uint8)
        long = cv2.morphologyEx(np.ascontiguousarray(picture), cv2.MORPH_OPEN, line, borderValue=0)
        if not long.any():
            continue
        labels, stats = morphology.components(long)
        for label, (x, y, across, down, area) in enumerate(stats[1:], 1):
            outer = y + down < 0.25 * height or y + down / 2 > 0.7 * height
            inward = min(y + down + 2, height - 1) if y < height / 2 else max(y - 3, 0)
            part_of_leaf = lying[inward, x : x + across].mean() > 0.6
            if outer and not part_of_leaf and area > 0.6 * across * down:
                found |= labels == label
    return morphology.grown(bars, 1) & things


def _fingers(things: Plane, colour: Colour, redder: Plane) -> Plane:
    """Reddish things that reach in from the frame and hold a green leaf."""
    light, red, _ = colour
    reddish = things & (redder > 0.05) & (red > 0.06 * light)
    frame = morphology.frame(things.shape)
    if np.count_nonzero(reddish & frame) < 6:
        return np.zeros_like(things)
    fingers = morphology.touching(morphology.grown(morphology.eroded(reddish, 2), 4), frame)
    held = morphology.touching(things & ~fingers, morphology.grown(fingers, 1))
    grip = np.count_nonzero(held & morphology.grown(fingers, 1))
    if grip > 0.8 * np.sqrt(fingers.sum()):
        return np.zeros_like(things)  # the red end of a leaf that runs out of the frame
    held &= ~reddish
    if held.sum() < 0.25 * (fingers & things).sum() or not held.any() or not is_green(colour, held):
        return np.zeros_like(things)
    return morphology.grown(morphology.filled(fingers), 1)


def _table(things: Plane, on_sheet: Plane) -> Plane:
    """Whatever lies beyond the sheet, if it takes up much of the frame."""
    if morphology.rim(things).mean() < 0.3:
        return np.zeros_like(things)
    return morphology.grown(things & ~morphology.grown(on_sheet, 2), 3)
