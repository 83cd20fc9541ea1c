"""Measures of an upright leaf that the 2016 paper's outline features lack.

Those are histograms over the whole edge, so they cannot tell a tip from a base, or where a blade
is widest.
"""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from leafwise.arrays import Floats
from leafwise.models.views.pose import Pose

Path = NDArray[np.complex128]  # points along the edge, as x + iy

_POINTS = 512
_TURN_STEPS = (2, 4, 8, 16, 32, 64)
_TURN_QUANTILES = (0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99)
_TOOTH_SCALES = (1.5, 3, 6, 12, 24)
# Bands of the blade from tip to base: their middles and widths, in shares of its length.
_BANDS = np.array([[0.15, 0.1], [0.4, 0.12], [0.6, 0.12], [0.85, 0.1]])
_GRID = (4, 12)


def blade_form(pose: Pose) -> Floats:
    """136 numbers: proportions, turning angles, teeth, and a coarse picture of half the blade."""
    points, perimeter = _edge(pose)
    low, extent = points.min(axis=0), np.ptp(points, axis=0) + 1e-3
    boxed = (points - low) / extent
    path = points[:, 0] + 1j * points[:, 1]
    polygon = points.astype(np.float32)
    hull = cv2.convexHull(polygon)
    area = max(cv2.contourArea(polygon), 1.0)
    proportions = [
        extent[0] / extent[1],
        area / extent.max() ** 2,
        1.02 - min(area / max(cv2.contourArea(hull), 1.0), 1.0),
        max(perimeter / max(cv2.arcLength(hull, closed=True), 1.0), 1.0) - 0.98,
    ]
    parts = [np.log(proportions), _turns(path, boxed), _teeth(path, boxed, area), _half(boxed)]
    return np.concatenate(parts)


def petiole_length(pose: Pose) -> Floats:
    """Its length over the blade's, on two scales: one for all petioles, one for short ones."""
    blade = max(cv2.boundingRect(pose.blade.view(np.uint8))[2:])
    length = np.linalg.norm(np.ptp(pose.petiole, axis=0)) / blade if len(pose.petiole) else 0.0
    return np.array([length**0.5, min(float(length), 0.3)])


def _edge(pose: Pose) -> tuple[Floats, float]:
    """Evenly spaced points around the upright blade, and the length of that path."""
    edges, _ = cv2.findContours(pose.blade.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    edge = max(edges, key=len)[:, 0] @ pose.turn.T
    edge = gaussian_filter1d(edge, 1, axis=0, mode="wrap")
    edge = np.vstack([edge, edge[:1]])
    along = np.r_[0, np.linalg.norm(np.diff(edge, axis=0), axis=1).cumsum()]
    stops = np.linspace(0, along[-1], _POINTS, endpoint=False)
    return np.column_stack([np.interp(stops, along, axis) for axis in edge.T]), float(along[-1])


def _turns(path: Path, boxed: Floats) -> Floats:
    """At each scale, how the edge's turning angle is distributed, and its value at both ends."""
    off_axis = np.abs(boxed[:, 0] - 0.5)
    tip, base = np.argmin(boxed[:, 1] + 0.3 * off_axis), np.argmax(boxed[:, 1] - off_axis)
    chords = [(np.roll(path, -step) - path, path - np.roll(path, step)) for step in _TURN_STEPS]
    angles = np.angle([ahead * behind.conj() for ahead, behind in chords])
    angles *= np.sign(angles.sum(axis=1, keepdims=True))
    quantiles = np.quantile(angles, _TURN_QUANTILES, axis=1).ravel()
    return np.asarray(np.r_[np.sign(quantiles) * np.abs(quantiles) ** 0.5, *angles[:, [tip, base]]])


def _teeth(path: Path, boxed: Floats, area: float) -> Floats:
    """At each scale, how far the edge strays from a smoother one, by band, and how often."""
    bands = np.exp(-0.5 * ((boxed[:, 1] - _BANDS[:, :1]) / _BANDS[:, 1:]) ** 2) + 1e-9
    bands /= bands.sum(axis=1, keepdims=True)
    measures = []
    for scale in _TOOTH_SCALES:
        smooth = gaussian_filter1d(path, scale, mode="wrap")
        tangent = np.roll(smooth, -1) - np.roll(smooth, 1)
        stray = ((path - smooth) * tangent.conj()).imag / (np.abs(tangent) + 1e-9) / area**0.5
        stray -= gaussian_filter1d(stray, 2 * scale, mode="wrap")
        heights = np.r_[bands @ np.abs(stray), np.median(np.abs(stray))] + 3e-4
        measures.append(np.r_[heights, 1 + np.count_nonzero(np.diff(np.sign(stray)))])
        path = smooth
    return np.asarray(np.log(np.concatenate(measures)))


def _half(boxed: Floats) -> Floats:
    """The blade stretched to a square and folded along its midrib."""
    square = np.zeros((96, 96), np.uint8)
    cv2.fillPoly(square, [np.rint(boxed * 95 * 16).astype(np.int32)], (1,), shift=4)
    folded = (square + square[:, ::-1])[:, :48] / 2
    return np.asarray(cv2.resize(folded, _GRID, interpolation=cv2.INTER_AREA), float).ravel()
