"""Histograms of curvature over scale (Reul et al. 2016, §5.5, after Kumar et al. 2012).

Around each contour pixel, *area* is the share of a disc that lies on the leaf and *arc* the share
of its rim. A pixel belongs to the disc of radius r if its distance rounds to r or less, and to the
rim if it rounds to r.
"""

import cv2
import numpy as np

from leafwise.arrays import Floats, Ints
from leafwise.features.outline import Outline

RADII = (3, 5, 10, 15, 20, 50, 60, 70)  # §5.5
BINS = 10
MEASURES = ("arc", "area")
NAMES = tuple(f"{kind}_r{r}_b{b}" for kind in MEASURES for r in RADII for b in range(BINS))

# The paper tunes its "bin distribution" on Flavia (§6.2) without giving it. These centres were
# chosen on Flavia too. They are dense where shares fall: about a half in a small circle, and
# less in a circle as wide as the leaf.
FINE_CENTRES = (0.15, 0.30, 0.38, 0.44, 0.48, 0.52, 0.56, 0.61, 0.68, 0.80)
COARSE_CENTRES = (0.04, 0.12, 0.19, 0.25, 0.30, 0.35, 0.40, 0.46, 0.55, 0.70)
CENTRES = {radius: FINE_CENTRES if radius <= 20 else COARSE_CENTRES for radius in RADII}

_POINTS_AT_ONCE = 64  # keeps the gathered indices in the processor's cache


def _disc_rows(radius: int) -> Ints:
    """The offset and half width of each row of a disc."""
    rows = np.arange(-radius, radius + 1)
    return np.stack([rows, np.sqrt((radius + 0.5) ** 2 - rows**2).astype(np.intp)])


# A rim is its disc without the next smaller disc.
_DISCS = [_disc_rows(radius - less) for less in (1, 0) for radius in RADII]
_ROWS, _HALF_WIDTHS = np.concatenate(_DISCS, axis=1)
_FIRST_ROWS = np.cumsum([0, *(disc.shape[1] for disc in _DISCS[:-1])])
_DISC_SIZES = np.add.reduceat(2 * _HALF_WIDTHS + 1, _FIRST_ROWS)[:, None]


def leaf_shares(outline: Outline) -> Floats:
    """The arc and area share at every contour point, shaped (measure, radius, point)."""
    # With running sums along its rows, a disc costs two look-ups a row rather than one a pixel.
    # No row of a disc reaches 256 pixels, so the sums may wrap around in single bytes.
    running = np.diff(cv2.integral(outline.canvas).astype(np.uint8), axis=0)
    stride = running.shape[1]
    centres = outline.points @ np.array([1, stride])
    left, right = _ROWS * stride - _HALF_WIDTHS, _ROWS * stride + _HALF_WIDTHS + 1
    covered = np.empty((len(centres), len(_ROWS)), dtype=np.uint8)
    for start in range(0, len(centres), _POINTS_AT_ONCE):
        part = slice(start, start + _POINTS_AT_ONCE)
        at = centres[part, None]
        np.subtract(running.take(at + right), running.take(at + left), out=covered[part])
    inner, disc = np.split(np.add.reduceat(covered, _FIRST_ROWS, axis=1, dtype=np.uint16).T, 2)
    inner_size, disc_size = np.split(_DISC_SIZES, 2)
    return np.stack([(disc - inner) / (disc_size - inner_size), disc / disc_size])


def hocs_features(outline: Outline) -> Floats:
    return np.concatenate(
        [
            _histogram(shares, CENTRES[radius])
            for measure in leaf_shares(outline)
            for radius, shares in zip(RADII, measure, strict=True)
        ]
    )


def _histogram(shares: Floats, centres: tuple[float, ...]) -> Floats:
    """A share is divided between the two nearest bin centres, so that the histogram is smooth."""
    position = np.interp(shares, centres, np.arange(BINS))
    lower = np.minimum(position.astype(np.intp), BINS - 2)
    upper = position - lower
    counts = np.bincount(lower, 1 - upper, BINS) + np.bincount(lower + 1, upper, BINS)
    return np.asarray(counts / len(shares))
