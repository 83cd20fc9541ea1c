"""A picture of how a leaf is measured, after Figures 6 and 9 of Reul et al. (2016)."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from leafwise.arrays import Floats, Mask
from leafwise.features import contour, curvature, hocs
from leafwise.features.outline import Outline, trace_outline

SHOWN_RADII = (5, 60)  # Figure 9

_SIDE, _TOP, _PAD = 800, 90, 90  # a panel is drawn at twice its size, and reduced to smooth it
_INK, _GREY, _LEAF = "#222222", "#888888", (214, 222, 214)
_RED, _GREEN, _LIGHT_BLUE, _DARK_BLUE = "#d62728", "#1a9641", "#35b8e0", "#1f3a93"


def draw_steps(mask: Mask) -> Image.Image:
    """One row for the contour and curvature features, and one for each of two HOCS radii."""
    outline = trace_outline(mask)
    panels = [_proportions(outline), _distances(outline), _numbers(outline)]
    shares = hocs.leaf_shares(outline)
    histograms = hocs.hocs_features(outline).reshape(*shares.shape[:2], hocs.BINS)
    for radius in SHOWN_RADII:
        scale = hocs.RADII.index(radius)
        panels.append(_margin(outline, radius, shares[hocs.MEASURES.index("area"), scale]))
        for measure, histogram in zip(hocs.MEASURES, histograms[:, scale], strict=True):
            panels.append(_bars(f"HOCS {measure}, radius {radius}", histogram, radius))
    sheet = Image.new("RGB", (3 * _SIDE, len(panels) // 3 * _SIDE))
    for place, panel in enumerate(panels):
        sheet.paste(panel.image, (place % 3 * _SIDE, place // 3 * _SIDE))
    return sheet.reduce(2)


class _Panel:
    def __init__(self, title: str) -> None:
        self.image = Image.new("RGB", (_SIDE, _SIDE), "white")
        self.draw = ImageDraw.Draw(self.image)
        self.text(_SIDE / 2, 40, title, size=32)

    def text(
        self, x: float, y: float, words: str, colour: str = _INK, size: int = 24, anchor: str = "mm"
    ) -> None:
        self.draw.text((x, y), words, colour, ImageFont.load_default(size), anchor)

    def legend(self, entries: Sequence[tuple[str, str]]) -> None:
        for place, (words, colour) in enumerate(entries):
            self.text(_SIDE * (place + 1) / (len(entries) + 1), _SIDE - 30, words, colour)


class _LeafPanel(_Panel):
    """Draws in the pixels of the outline's canvas."""

    def __init__(self, title: str, outline: Outline, room: float) -> None:
        super().__init__(title)
        (x, y), self.reach = cv2.minEnclosingCircle(outline.points.astype(np.float32))
        self.centre = np.array([x, y])
        self.scale = (_SIDE / 2 - _TOP) / (self.reach + room)
        for piece in outline.contours:
            self.draw.polygon(self._placed(np.vstack([piece, piece[:1]])), _LEAF)

    def ring(self, points: Floats, colour: str) -> None:
        self.draw.line(self._placed(np.vstack([points, points[:1]])), colour, 4, "curve")

    def circle(
        self, centre: Floats, radius: float, colour: str | None, fill: str | None = None
    ) -> None:
        x, y = self._placed(centre)
        self.draw.circle((x, y), radius * self.scale, fill, colour, 4)

    def _placed(self, points: Floats) -> list[float]:
        return [float(value) for value in ((points - self.centre) * self.scale + _SIDE / 2).ravel()]


def _proportions(outline: Outline) -> _Panel:
    points = outline.points.astype(np.float32)
    hull = np.asarray(cv2.convexHull(points), float).reshape(-1, 2)
    box = contour.bounding_rectangle(hull)
    corner = np.hypot(*(box[2] - box[0])) / 2 - cv2.minEnclosingCircle(points)[1]
    panel = _LeafPanel("Contour", outline, max(corner, 0) + 5)
    panel.circle(panel.centre, panel.reach, _DARK_BLUE)
    panel.ring(box, _GREEN)
    panel.ring(hull, _LIGHT_BLUE)
    for piece in outline.contours:
        panel.ring(piece.astype(float), _RED)
    panel.legend(
        [("contour", _RED), ("hull", _LIGHT_BLUE), ("rectangle", _GREEN), ("circle", _DARK_BLUE)]
    )
    return panel


def _distances(outline: Outline) -> _Panel:
    panel = _Panel("Distance from the centre, along the margin")
    distances = curvature.relative_distances(outline)
    distances = np.append(distances, distances[0])
    unit = (_SIDE - _TOP - _PAD) / distances.max()
    for level, words in ((0, "0"), (1, "mean")):
        y = _SIDE - _PAD - unit * level
        panel.draw.line((_PAD, y, _SIDE - 30, y), _GREY, 2)
        panel.text(_PAD - 10, y, words, anchor="rm")
    xs = np.linspace(_PAD, _SIDE - 30, len(distances))
    panel.draw.line(list(zip(xs, _SIDE - _PAD - unit * distances, strict=True)), _RED, 4)
    return panel


def _numbers(outline: Outline) -> _Panel:
    panel = _Panel("Contour and curvature features")
    values = [*contour.contour_features(outline), *curvature.curvature_features(outline)]
    for line, (name, value) in enumerate(zip(contour.NAMES + curvature.NAMES, values, strict=True)):
        y = 140 + 58 * line
        panel.text(_PAD, y, name.replace("_", " "), size=30, anchor="lm")
        panel.text(_SIDE - _PAD, y, f"{value:.3f}", size=30, anchor="rm")
    return panel


def _margin(outline: Outline, radius: int, shares: Floats) -> _Panel:
    panel = _LeafPanel(f"Area on the leaf, radius {radius}", outline, radius / 2)
    points = outline.points.astype(float)
    for point, share in zip(points, shares, strict=True):
        panel.circle(point, 5 / panel.scale, None, _shade(share, radius))
    panel.circle(points[np.hypot(*(points - panel.centre).T).argmin()], radius, _INK)
    panel.legend([("little: a tip", _shade(0, radius)), ("much: a notch", _shade(1, radius))])
    return panel


def _bars(title: str, histogram: Floats, radius: int) -> _Panel:
    panel = _Panel(title)
    width, base = (_SIDE - _PAD) / hocs.BINS, _SIDE - _PAD
    unit = (base - _TOP - 40) / max(histogram.max(), 0.4)
    for place, (share, centre) in enumerate(zip(histogram, hocs.CENTRES[radius], strict=True)):
        x, top = _PAD / 2 + width * (place + 0.5), base - unit * share
        panel.draw.rectangle(
            (x - width * 0.43, top, x + width * 0.43, base), _shade(centre, radius)
        )
        panel.text(x, top - 20, f"{share:.0%}")
        panel.text(x, base + 22, f"{centre:.2f}", _GREY)
    panel.legend([("share of the circle on the leaf", _GREY)])
    return panel


def _shade(share: float, radius: int) -> str:
    """Red for the first bin, through yellow, to blue for the last."""
    position = np.interp(share, hocs.CENTRES[radius], np.linspace(0, 2, hocs.BINS))
    channels = ((200, 235, 30), (30, 190, 80), (40, 70, 180))
    return "#" + "".join(f"{int(np.interp(position, (0, 1, 2), c)):02x}" for c in channels)
