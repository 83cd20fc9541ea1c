"""A picture's scale: from a square of known size in it, or from a scan's stated resolution."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags

from leafwise.arrays import Mask
from leafwise.errors import InputError
from leafwise.imaging import Photo
from leafwise.photos.headers import open_checked, photo_errors
from leafwise.photos.limits import Limits
from leafwise.segmentation import SEGMENTER, morphology
from leafwise.segmentation.automatic.background import fit_background
from leafwise.segmentation.automatic.cut_outs import with_paper_behind
from leafwise.segmentation.automatic.locate import Candidates, Location
from leafwise.segmentation.automatic.stages import SMALLEST_PHOTO
from leafwise.segmentation.automatic.things import find_things
from leafwise.segmentation.automatic.trace import trace
from leafwise.segmentation.morphology import Plane

# A disc fills 0.79 of its box. The limits allow for round corners and a little perspective.
_ROUGH_FILL, _ROUGH_ASPECT = 0.8, 0.75  # in the small copy that is searched, with any shadow
_FILL, _ASPECT = 0.93, 0.92
_SHORTEST = 5  # pixels of that copy
_BLUR = 0.006  # of the photo's side: how far the square's colour bleeds into the paper

_SCREEN_DPI = (72, 96)  # what programs write when they know no better
_LOWEST_DPI = 50  # no scanner goes lower; a file with no unit says 1
_SQUARE_PIXELS = 0.005
# A camera states a resolution too, often 180, 300 or 350, which says nothing of its subject.
_CAMERA_TAGS = {ExifTags.Base.ExposureTime, ExifTags.Base.FNumber, ExifTags.Base.FocalLength}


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


def scanned_dpi(path: Path, limits: Limits, page: int = 1) -> float | None:
    """None unless the file states a resolution that can be a scanner's, the same both ways."""
    with path.open("rb") as file:
        header, image = open_checked(file, limits, page)
        with photo_errors(header.format):
            across, down = map(float, image.info.get("dpi", (0, 0)))
            if not across >= _LOWEST_DPI or round(across) in _SCREEN_DPI:
                return None
            exif = image.getexif()
            from_camera = _CAMERA_TAGS & {*exif, *exif.get_ifd(ExifTags.IFD.Exif)}
    square = math.isfinite(across) and math.isclose(across, down, rel_tol=_SQUARE_PIXELS)
    # A PNG holds whole pixels a metre, so that 300 dpi comes back as 299.9994.
    return round(across, 1) if square and not from_camera else None
