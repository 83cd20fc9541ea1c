"""The app's icon: a leaf that stays inside the circle which launchers never crop."""

import cmath
import io
import math
from functools import cache

from PIL import Image, ImageDraw

GREEN, PAPER = "#1f6b45", "#f7f6f0"

_OVERSAMPLING = 3
_BASE, _TIP = 0.32 + 0.68j, 0.76 + 0.24j
_STEPS = [step / 60 for step in range(61)]


def _half_width(along: float) -> float:
    return 0.31 * math.sin(math.pi * math.pow(along, 0.8))


@cache
def png(size: int) -> bytes:
    side = size * _OVERSAMPLING
    image = Image.new("RGB", (side, side), GREEN)
    draw = ImageDraw.Draw(image)

    def fill(points: list[complex], colour: str) -> None:
        """Points are in the leaf's frame: 0 is its base and 1 its tip."""
        placed = [(_BASE + point * (_TIP - _BASE)) * side for point in points]
        draw.polygon([(point.real, point.imag) for point in placed], colour)

    def vein(start: complex, end: complex, width: float, colour: str) -> None:
        across = cmath.rect(width, cmath.phase(end - start) + math.pi / 2)
        fill([start + across, end + across / 4, end - across / 4, start - across], colour)

    margin = [complex(along, _half_width(along)) for along in _STEPS]
    fill(margin + [point.conjugate() for point in reversed(margin)], PAPER)
    vein(-0.17, 0.3, 0.028, PAPER)
    vein(0.1, 0.84, 0.02, GREEN)
    for along in (0.18, 0.38, 0.57):
        reach = complex(along + 0.17, 0.66 * _half_width(along + 0.17))
        vein(along, reach, 0.014, GREEN)
        vein(along, reach.conjugate(), 0.014, GREEN)
    buffer = io.BytesIO()
    image.reduce(_OVERSAMPLING).save(buffer, "PNG")
    return buffer.getvalue()
