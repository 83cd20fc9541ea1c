"""Finding the square of known size that gives a photo its scale."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafwise.arrays import Mask
from leafwise.errors import InputError
from leafwise.imaging import Photo
from leafwise.segmentation import SEGMENTER, morphology
from leafwise.segmentation.automatic.background import fit_background
from leafwise.segmentation.automatic.cut_outs import with_paper_behind
from leafwise.segmentation.automatic.locate import Candidates, Location
from leafwise.segmentation.automatic.stages import SMALLEST_PHOTO
from leafwise.segmentation.automatic.things import find_things
from leafwise.segmentation.automatic.trace import trace
from leafwise.segmentation.morphology import Plane

# A disc fills 0.79 of its box. The limits allow for round corners and a little perspective.
_ROUGH_FILL, _ROUGH_ASPECT = 0.8, 0.75  # at the size of the search, with any shadow
_FILL, _ASPECT = 0.93, 0.92
_SHORTEST = 5  # pixels of the search
_BLUR = 0.006  # of the photo's side: so far does the square tint the paper


@dataclass(frozen=True)
class Square:
    mask: Mask
    side: float  # in pixels of the mask

    def erased_from(self, photo: Photo) -> Photo:
        rest = ~morphology.grown(self.mask, _BLUR * max(self.mask.shape) + 1)
        return replace(photo, rgb=with_paper_behind(photo.rgb, rest))


def find_square(photo: Photo) -> Square:
    """The one square on the paper, of any colour and at any angle. A frame counts as filled."""
    squares = _squares(photo.rgb)
    if len(squares) != 1:
        fault = f"There are {len(squares)} squares" if squares else "No square was found"
        raise InputError(
            f"{fault} in the picture. Lay one on plain paper, apart from the leaves, and hold the "
            "camera straight above it.",
            "no_scale",
        )
    return squares[0]


def _squares(rgb: Plane) -> list[Square]:
    small = morphology.shrunk(rgb, SEGMENTER.things.side)
    background = (
        fit_background(small, SEGMENTER) if min(small.shape[:2]) >= SMALLEST_PHOTO else None
    )
    if background is None:
        return []
    scene = find_things(small, background, SEGMENTER)
    things = Candidates(scene, scene.things, SEGMENTER.choice)
    squares = []
    for label in things.by_mass()[: SEGMENTER.several.most]:
        if things.stats[label, 2:4].min() < _SHORTEST:
            continue
        thing = things.labels == label
        if morphology.rim(thing).any() or not _is_square(thing, _ROUGH_FILL, _ROUGH_ASPECT):
            continue
        location = Location(thing, thing, np.zeros_like(thing), things)
        traced = trace(rgb, background, location, SEGMENTER)
        solid = morphology.filled(traced.leaf)
        if solid.any() and _is_square(solid, _FILL, _ASPECT):
            mask = replace(traced, leaf=solid).placed(rgb.shape)
            squares.append(Square(mask, float(solid.mean() * mask[traced.window].size) ** 0.5))
    return squares


def _is_square(mask: Mask, fill: float, aspect: float) -> bool:
    edge = max(morphology.outlines(mask), key=len)
    short, long = sorted(cv2.minAreaRect(edge)[1])
    return short > aspect * long and cv2.contourArea(edge) > fill * short * long
