"""Measuring the leaves in one file, and drawing what was measured."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from leafwise.arrays import Mask, Pixels
from leafwise.errors import InputError
from leafwise.imaging import read_photo
from leafwise.measuring.scale import find_square, scanned_dpi
from leafwise.measuring.sizes import LeafSize, leaf_size
from leafwise.photos.limits import DEFAULT_LIMITS, Limits
from leafwise.segmentation import Segmentation, morphology, segment_all

_MM_AN_INCH = 25.4

Scale = Literal["file", "given", "square"]

_RED, _BLUE = (230, 40, 40), (40, 100, 240)
_LINE, _LETTERS = 0.0015, 0.022  # of the picture's side
_SMALLEST_LETTERS = 11  # pixels


@dataclass(frozen=True)
class Page:
    file: str
    leaves: list[LeafSize] = field(default_factory=list)  # the largest first
    dpi: float | None = None  # of the original, on the paper
    scale: Scale | None = None  # where the dpi came from
    picture: str | None = None
    error: str | None = None
    page: int | None = None  # from 1, in a TIFF that has several


def measure_page(
    path: Path,
    picture: Path | None = None,
    *,
    page: int | None = None,
    dpi: float | None = None,
    square_mm: float | None = None,
    keep_petiole: bool = False,
    limits: Limits = DEFAULT_LIMITS,
) -> Page:
    """Measure each leaf, and draw them into `picture`. A fault is reported, not raised.

    The scale is that of a square with sides of `square_mm`, or else `dpi`, or else the file's own.
    """
    try:
        photo = read_photo(path, limits, page or 1)
        reduction = math.sqrt(photo.width * photo.height / photo.rgb[..., 0].size)
        square, leaves_only = None, photo
        scale: Scale | None = "given"
        if square_mm is not None:
            square = find_square(photo)
            leaves_only = square.erased_from(photo)
            dpi, scale = round(square.side * reduction / square_mm * _MM_AN_INCH, 3), "square"
        elif dpi is None:
            dpi = scanned_dpi(path, limits, page or 1)
            scale = "file" if dpi else None
        chosen, leaves = segment_all(leaves_only, keep_petiole=keep_petiole, guess=False)
        if chosen.cluttered:
            raise InputError("The background is cluttered. Lay the leaves on plain paper.")
        if picture:
            picture.parent.mkdir(parents=True, exist_ok=True)
            _numbered(photo.rgb, leaves, square.mask if square else None).save(picture)
    except (InputError, OSError) as error:
        return Page(str(path), error=str(error), page=page)
    pixel_mm = reduction * _MM_AN_INCH / dpi if dpi else None
    sizes = [leaf_size(leaf, pixel_mm) for leaf in leaves]
    return Page(str(path), sizes, dpi, scale, str(picture) if picture else None, page=page)


def _numbered(rgb: Pixels, leaves: Sequence[Segmentation], square: Mask | None) -> Image.Image:
    """A red line round each leaf with its number, from 1, and a blue one round the square."""
    pixels, side = rgb.copy(), max(rgb.shape)
    marked = [(leaf.mask, _RED, str(number)) for number, leaf in enumerate(leaves, 1)]
    if square is not None:
        marked.append((square, _BLUE, "scale"))
    for mask, colour, _ in marked:
        pixels[morphology.grown(mask, max(_LINE * side, 1)) & ~mask] = colour
    picture = Image.fromarray(pixels)
    pen = ImageDraw.Draw(picture)
    font = ImageFont.load_default(max(_LETTERS * side, _SMALLEST_LETTERS))
    for mask, _, label in marked:
        pen.text(_deepest(mask), label, "white", font, "mm", stroke_width=2, stroke_fill="black")
    return picture


def _deepest(mask: Mask) -> tuple[int, int]:
    rows, columns = morphology.window(mask, 1)
    depth = morphology.distance_inside(np.ascontiguousarray(mask[rows, columns]))
    y, x = divmod(int(depth.argmax()), depth.shape[1])
    return columns.start + x, rows.start + y
