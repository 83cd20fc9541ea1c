"""A picture of what was measured, for checking."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from leafwise.arrays import Mask, Pixels
from leafwise.segmentation import Segmentation, morphology

_RED, _BLUE = (230, 40, 40), (40, 100, 240)
_LINE, _LETTERS = 0.0015, 0.022  # of the picture's side
_SMALLEST_LETTERS = 11  # pixels


def numbered(rgb: Pixels, leaves: Sequence[Segmentation], square: Mask | None) -> Image.Image:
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
