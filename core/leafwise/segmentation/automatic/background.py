"""The paper behind a leaf: where it shows, and its colour everywhere."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.automatic.paper_contrast import Colour, contrast, is_green, opponents
from leafwise.segmentation.morphology import Plane

_SIDE = 112
_GRAINY = 0.04


@dataclass(frozen=True)
class Background:
    """All at thumbnail size."""

    colour: Colour  # continued beneath the leaf
    visible: Plane  # where the paper shows
    sheet: Plane  # the paper and what lies on it
    away: Plane  # how much each pixel differs from the paper


def fit_background(rgb: Plane) -> Background | None:
    """Find the paper, of any colour and under uneven light. None if nothing is smooth."""
    small = morphology.shrunk(rgb, _SIDE)
    colour, roughness = _roughness(small)
    if morphology.quantile(roughness, 0.3) > _GRAINY:  # cloth, wood, ruled paper or noise
        colour, roughness = _roughness(cv2.medianBlur(small, 5))
    smooth = roughness < np.clip(3 * morphology.quantile(roughness, 0.3), 0.045, 0.1)
    seed = _paper_region(smooth, colour)
    if seed is None:
        return None
    visible = seed
    for degree, tolerance in ((1, 0.3), (2, 0.2), (3, 0.16)):
        away = contrast(colour, _polynomial(colour, visible, degree))
        shade, tint = np.abs(away.darker), 1.5 * away.tint
        # Paper that the leaf cuts off from the seed has to match more closely than the seed.
        fits = (seed & (0.6 * shade + tint < tolerance)) | (smooth & (shade + tint < 0.08))
        if np.count_nonzero(fits) < 0.3 * np.count_nonzero(seed):
            break
        visible = fits
    light, red, yellow = (
        trend + morphology.spread(plane - trend, visible)
        for plane, trend in zip(colour, _polynomial(colour, visible, 2), strict=True)
    )
    paper = light.clip(0, 255), red, yellow
    return Background(paper, visible, morphology.hull(visible), contrast(colour, paper).strength)


def _roughness(rgb: Plane) -> tuple[Colour, Plane]:
    colour = opponents(rgb)
    steps = cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, morphology.disc(1))
    steepest = np.maximum(np.maximum(steps[..., 0], steps[..., 1]), steps[..., 2])
    return colour, steepest / (colour[0] + 60)


def _paper_region(smooth: Plane, colour: Colour) -> Plane | None:
    """The smooth region most like paper: a sheet with something on it, or else the surround."""
    labels, stats = morphology.components(smooth, connectivity=4)
    areas = stats[:, cv2.CC_STAT_AREA] / smooth.size
    areas[0] = 0
    if areas.max() < 0.01:
        return None
    edge = morphology.rim(labels)
    contact = np.bincount(edge, minlength=len(stats)) / len(edge)
    best = int((np.sqrt(areas) * (contact + 0.02)).argmax())
    for label in np.argsort(-areas)[:3]:
        if label != best and areas[label] > 0.06 and _is_sheet(sheet := labels == label, colour):
            surround = labels == best
            within = morphology.hull(surround)[sheet].mean() > 0.8
            if within or areas[label] > areas[best] or not _is_sheet(surround, colour):
                return np.asarray(sheet)
    paper = labels == best
    if 0.1 < contact[best] < 0.75:
        # A long leaf or a hard shadow cuts the paper in two, and the halves are lit unequally.
        first = _mean(colour, paper)
        for label in np.flatnonzero((contact > 0.08) & (areas > 0.04)):
            away = contrast(_mean(colour, labels == label), first)
            if abs(away.darker.item()) < 0.45 and away.tint.item() < 0.1:
                paper |= labels == label
    return np.asarray(paper)


def _mean(colour: Colour, region: Plane) -> Colour:
    return tuple(plane[region].mean().reshape(1, 1) for plane in colour)


def _is_sheet(region: Plane, colour: Colour) -> bool:
    """Whether a region has straight sides, and an object lying on it."""
    corners = cv2.convexHull(np.concatenate(morphology.outlines(region)))
    area = cv2.contourArea(corners)
    polygon = cv2.approxPolyDP(corners, 0.012 * cv2.arcLength(corners, closed=True), closed=True)
    in_full_view = not morphology.rim(region).any()
    if (
        len(polygon) > (4 if in_full_view else 6)
        or cv2.contourArea(polygon) < 0.95 * area
        or area < 0.75 * np.prod(cv2.minAreaRect(corners)[1])
        or morphology.filled(region).sum() < (0.92 if in_full_view else 0.6) * area
        or is_green(colour, region)
    ):
        return False
    lying = morphology.eroded(morphology.hull(region), 2) & ~region
    if lying.sum() <= 0.004 * area:
        return in_full_view and area > 0.15 * region.size  # a blank page on a table
    away = contrast(colour, tuple(np.full_like(plane, plane[region].mean()) for plane in colour))
    return morphology.quantile(away.strength[lying], 0.8) > 0.25


def _polynomial(colour: Colour, known: Plane, degree: int) -> Colour:
    terms = _terms(*known.shape)[: (degree + 1) * (degree + 2) // 2]
    at = np.flatnonzero(known)
    at = at[:: len(at) // 1000 + 1]
    rows = terms[:, at].astype(np.float64)
    ridge = np.diag([1e-9] + [1e-3] * (len(terms) - 1)) * len(at)
    seen = np.column_stack([plane.take(at) for plane in colour])
    weights = np.linalg.solve(rows @ rows.T + ridge, rows @ seen).astype(np.float32)
    light, red, yellow = (weights.T @ terms).reshape(3, *known.shape)
    return light.clip(0, 255), red, yellow


@lru_cache(maxsize=4)
def _terms(height: int, width: int) -> Plane:
    """The powers of x and y up to the cubic, lowest first."""
    x = np.linspace(-1, 1, width, dtype=np.float32)[None]
    y = np.linspace(-1, 1, height, dtype=np.float32)[:, None]
    return np.stack([(x**i * y ** (n - i)).ravel() for n in range(4) for i in range(n + 1)])
