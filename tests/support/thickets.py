"""Drawn stand-ins for photos of a plant as it stands, in which no leaf stands out."""

import io
from functools import cache

import numpy as np
from PIL import Image, ImageDraw


@cache
def thicket(seed):
    random = np.random.default_rng(seed)
    picture = Image.new("RGB", (400, 300), (30, 45, 25))
    pen = ImageDraw.Draw(picture)
    for x, y in random.integers(-20, 400, (900, 2)).tolist():
        width, height = random.integers(8, 40, 2).tolist()
        colour = random.integers((10, 50, 10), (140, 220, 110)).tolist()
        pen.ellipse((x, y, x + width, y + height), tuple(colour), "black")
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=90)
    return buffer.getvalue()
