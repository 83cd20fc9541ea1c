"""The things that lie on the paper."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.automatic.background import Background
from leafwise.segmentation.automatic.foreign import find_bars, find_fingers, find_table
from leafwise.segmentation.automatic.paper_contrast import Colour, Contrast, contrast, opponents
from leafwise.segmentation.morphology import Plane
from leafwise.segmentation.segmenter import Segmenter


@dataclass(frozen=True)
class Scene:
    """All at the size of the search."""

    colour: Colour
    away: Contrast  # from the paper
    floor: float  # the faintest contrast that is no noise
    things: Plane
    bars: Plane
    foreign: Plane  # the bars, fingers and the table
    on_sheet: Plane


def find_things(rgb: Plane, background: Background, segmenter: Segmenter) -> Scene:
    """Look over a photo that is already at the size of the search."""
    tuned, colour = segmenter.things, opponents(rgb)
    away = contrast(colour, tuple(morphology.resized(p, rgb.shape) for p in background.colour))
    strength = away.strength
    paper = morphology.resized_mask(background.visible, strength.shape)
    noise = morphology.quantile(strength[paper][::7], 0.5) if paper.any() else 0.0
    floor = max(tuned.faintest, tuned.faintest_in_noises * noise)
    # Against the strongest contrast nearby, a dark leaf sheds its shadow and a faint needle stays.
    nearby = cv2.dilate(strength, morphology.square(max(strength.shape) / tuned.nearby))
    things = strength > np.maximum(np.minimum(tuned.of_nearby * nearby, tuned.certain), floor)
    on_sheet = morphology.resized_mask(background.sheet, strength.shape)
    bars = find_bars(things, colour, away.tint, segmenter.foreign)
    foreign = bars | find_fingers(things, colour, away.redder, segmenter.foreign)
    foreign |= find_table(things, on_sheet, segmenter.foreign)
    return Scene(colour, away, floor, things, bars, foreign, on_sheet)
