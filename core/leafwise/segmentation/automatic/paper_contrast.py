"""How a pixel differs from the paper, in terms that keep a shadow apart from a leaf.

These are the units of every segmenter's tuned numbers, so they are the same for all.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from leafwise.segmentation.morphology import Plane

# Brightness, red against green, and yellow against blue. Separate planes are faster than one array.
Colour = tuple[Plane, ...]

_DARK = 22.0  # added to a brightness before dividing by it, so that noise in the dark stays small
_DARK_PAPER = 3
_RED_IN_WARM, _GREEN_IN_WARM = 0.42, 0.58
_WARM_IN_LIGHT, _BLUE_IN_LIGHT = 0.78, 0.22
_RED_GAIN, _YELLOW_GAIN = 0.7, 0.8
# What counts as green, in shares of the brightness.
_MOST_RED, _LEAST_GREEN, _LEAST_YELLOW = -0.03, 0.25, -0.05


@dataclass(frozen=True)
class Contrast:
    """A shadow changes `darker` and hardly the other two."""

    darker: Plane  # from -1 (far lighter) to 1 (black on white)
    redder: Plane
    yellower: Plane

    @cached_property
    def tint(self) -> Plane:
        return cv2.magnitude(self.redder, self.yellower)

    @cached_property
    def strength(self) -> Plane:
        return np.asarray(np.abs(self.darker) + self.tint)


def opponents(rgb: Plane) -> Colour:
    """A picture in opponent colours."""
    red, green, blue = (rgb[..., channel].astype(np.float32) for channel in range(3))
    warm = cv2.addWeighted(red, _RED_IN_WARM, green, _GREEN_IN_WARM, 0)
    return (
        cv2.addWeighted(warm, _WARM_IN_LIGHT, blue, _BLUE_IN_LIGHT, 0),
        cv2.addWeighted(red, _RED_GAIN, green, -_RED_GAIN, 0),
        cv2.addWeighted(warm, _YELLOW_GAIN, blue, -_YELLOW_GAIN, 0),
    )


def contrast(colour: Colour, paper: Colour) -> Contrast:
    light, red, yellow = colour
    paper_light, paper_red, paper_yellow = paper
    darker = paper_light - light
    scale = np.maximum(light, paper_light)
    scale += _DARK
    darker /= scale
    shade = light / (paper_light + _DARK_PAPER)
    np.add(light, _DARK, out=scale)
    redder, yellower = paper_red * shade, paper_yellow * shade
    for expected, seen in ((redder, red), (yellower, yellow)):
        np.subtract(seen, expected, out=expected)
        expected /= scale
    return Contrast(darker, redder, yellower)


def is_green(colour: Colour, where: Plane) -> bool:
    light, red, yellow = (float(plane[where].mean()) for plane in colour)
    return (
        red < _MOST_RED * light
        and yellow - 2 * red > _LEAST_GREEN * light
        and yellow > _LEAST_YELLOW * light
    )
