"""The things that lie on the paper, and which of them are rulers, fingers or the table."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.automatic.background import Background
from leafwise.segmentation.automatic.paper_contrast import (
    Colour,
    Contrast,
    contrast,
    is_green,
    opponents,
)
from leafwise.segmentation.morphology import Plane
from leafwise.segmentation.tuning import Foreign, Segmenter


@dataclass(frozen=True)
class Scene:
    """What is on the paper. The planes are at the size of the small copy that is searched."""

    colour: Colour
    away: Contrast  # how each pixel differs from the paper
    floor: float  # the faintest contrast that is no noise
    things: Plane
    bars: Plane
    foreign: Plane  # the bars, fingers and the table
    on_sheet: Plane


def find_things(rgb: Plane, background: Background, segmenter: Segmenter) -> Scene:
    """Find what differs from the paper, in a photo that is already reduced to `Things.side`."""
    tuned, colour = segmenter.things, opponents(rgb)
    away = contrast(colour, tuple(morphology.resized(p, rgb.shape) for p in background.colour))
    strength = away.strength
    paper = morphology.resized_mask(background.visible, strength.shape)
    noise = morphology.quantile(strength[paper][::7], 0.5) if paper.any() else 0.0
    floor = max(tuned.faintest, tuned.faintest_in_noises * noise)
    # The threshold follows the strongest contrast nearby, which drops a dark leaf's shadow and
    # keeps a faint needle.
    nearby = cv2.dilate(strength, morphology.square(max(strength.shape) / tuned.nearby))
    things = strength > np.maximum(np.minimum(tuned.of_nearby * nearby, tuned.certain), floor)
    on_sheet = morphology.resized_mask(background.sheet, strength.shape)
    bars = _bars(things, colour, away.tint, segmenter.foreign)
    foreign = bars | _fingers(things, colour, away.redder, segmenter.foreign)
    foreign |= _table(things, on_sheet, segmenter.foreign)
    return Scene(colour, away, floor, things, bars, foreign, on_sheet)


def _bars(things: Plane, colour: Colour, tint: Plane, tuned: Foreign) -> Plane:
    """Long grey bars that run along the frame: rulers, grey wedges, the paper's edge."""
    if tint.max() < tuned.grey_picture:  # colour cannot tell a ruler from a leaf
        return np.zeros_like(things)
    plain = cv2.magnitude(colour[1], colour[2]) < tuned.bar_saturation * (colour[0] + tuned.lift)
    grey = morphology.binary(
        things & ((plain & (tint < tuned.bar_tint)) | (tint < tuned.bar_faint_tint))
    )
    bars = np.zeros_like(things)
    for picture, lying, found in ((grey, things, bars), (grey.T, things.T, bars.T)):
        height, width = picture.shape
        line = np.ones((1, int(tuned.bar_length * width) | 1), np.uint8)
        long = cv2.morphologyEx(np.ascontiguousarray(picture), cv2.MORPH_OPEN, line, borderValue=0)
        if not long.any():
            continue
        labels, stats = morphology.components(long)
        for label, (x, y, across, down, area) in enumerate(stats[1:], 1):
            outer = y + down < tuned.bar_before * height or y + down / 2 > tuned.bar_beyond * height
            inward = min(y + down + 2, height - 1) if y < height / 2 else max(y - 3, 0)
            part_of_leaf = lying[inward, x : x + across].mean() > tuned.bar_attached
            if outer and not part_of_leaf and area > tuned.bar_fill * across * down:
                found |= labels == label
    return morphology.grown(bars, 1) & things


def _fingers(things: Plane, colour: Colour, redder: Plane, tuned: Foreign) -> Plane:
    """Reddish things that reach in from the frame and hold a green leaf."""
    light, red, _ = colour
    reddish = things & (redder > tuned.finger_redder) & (red > tuned.finger_red * light)
    frame = morphology.frame(things.shape)
    if np.count_nonzero(reddish & frame) < tuned.finger_on_frame:
        return np.zeros_like(things)
    fingers = morphology.touching(morphology.grown(morphology.eroded(reddish, 2), 4), frame)
    held = morphology.touching(things & ~fingers, morphology.grown(fingers, 1))
    grip = np.count_nonzero(held & morphology.grown(fingers, 1))
    if grip > tuned.widest_grip * np.sqrt(fingers.sum()):
        return np.zeros_like(things)  # the red end of a leaf that runs out of the frame
    held &= ~reddish
    if (
        held.sum() < tuned.least_held * (fingers & things).sum()
        or not held.any()
        or not is_green(colour, held)
    ):
        return np.zeros_like(things)
    return morphology.grown(morphology.filled(fingers), 1)


def _table(things: Plane, on_sheet: Plane, tuned: Foreign) -> Plane:
    """Whatever lies beyond the sheet, if it takes up much of the frame."""
    if morphology.rim(things).mean() < tuned.table_on_frame:
        return np.zeros_like(things)
    return morphology.grown(things & ~morphology.grown(on_sheet, 2), 3)
