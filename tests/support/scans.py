"""Drawn scans of shapes whose sizes are known."""

import cv2
import numpy as np
from PIL import Image

GREEN = (60, 110, 45)
# The middle, the half axes and the angle of each, in pixels.
ELLIPSES = [((200, 220), (150, 70), 30), ((520, 160), (100, 40), 100), ((480, 400), (50, 30), 0)]


def scan(ellipses=ELLIPSES, square=None, colour=GREEN, zoom=1):
    """Ellipses on a white page, and a black square given by its middle, side and angle."""
    y, x = (np.mgrid[:1000, :1400] + 0.5) / 2
    page = np.full((*x.shape, 3), 250, np.uint8)

    def turned(middle, angle):
        return ((x - middle[0]) + 1j * (y - middle[1])) * np.exp(-1j * np.radians(angle))

    for middle, (long, short), angle in ellipses:
        at = turned(middle, angle)
        page[np.hypot(at.real / long, at.imag / short) < 1] = colour
    if square:
        at = turned(square[0], square[2])
        page[np.maximum(abs(at.real), abs(at.imag)) < square[1] / 2] = 20
    resampling = cv2.INTER_AREA if zoom < 2 else cv2.INTER_LINEAR
    return Image.fromarray(cv2.resize(page, (700 * zoom, 500 * zoom), interpolation=resampling))


def ellipse_sizes(long, short):
    """Area, length, width and perimeter; the last by Ramanujan's formula."""
    perimeter = np.pi * (3 * (long + short) - np.sqrt((3 * long + short) * (long + 3 * short)))
    return np.pi * long * short, 2 * long, 2 * short, perimeter
