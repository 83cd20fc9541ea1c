"""The paper behind a leaf: where it shows, and its colour everywhere."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.automatic.paper_contrast import Colour, contrast, is_green, opponents
from leafwise.segmentation.morphology import Plane
from leafwise.segmentation.tuning import FullPages, Paper, Segmenter, Sheets


@dataclass(frozen=True)
class Background:
    """The paper. The planes are at the size of a thumbnail."""

    colour: Colour  # continued beneath the leaf
    visible: Plane  # where the paper shows
    sheet: Plane  # the paper and what lies on it
    away: Plane  # how much each pixel differs from the paper


def fit_background(rgb: Plane, segmenter: Segmenter) -> Background | None:
    """Find the paper, of any colour and under uneven light. None if nothing is smooth."""
    tuned = segmenter.paper
    small = morphology.shrunk(rgb, tuned.side)
    colour, roughness = _roughness(small, tuned)
    if morphology.quantile(roughness, tuned.grain_rank) > tuned.grainy:
        colour, roughness = _roughness(cv2.medianBlur(small, 5), tuned)
    grain = morphology.quantile(roughness, tuned.grain_rank)
    smooth = roughness < np.clip(tuned.smooth_in_grains * grain, *tuned.smooth_limits)
    seed = _paper_region(smooth, colour, tuned, segmenter.sheets)
    return None if seed is None else _fitted(colour, seed, smooth, tuned)


def fit_full_page(rgb: Plane, paper: Paper, tuned: FullPages) -> Background | None:
    """Paper that shows only round and between the leaves: a net whose outline is a large oblong.

    It has the colour of the frame or, where a table or a scanner's lid shows there, the lightest.
    """
    colour = opponents(rgb)
    lightest = colour[0] >= morphology.quantile(colour[0], tuned.light_rank)
    for sample in (lightest, morphology.frame(rgb.shape)):
        usual = tuple(np.full_like(plane, np.median(plane[sample])) for plane in colour)
        net = morphology.largest(contrast(colour, usual).strength < tuned.like_paper)
        seed, area = morphology.eroded(net, 1), np.count_nonzero(morphology.filled(net))
        if seed.mean() > tuned.least_gaps and area > tuned.least_sheet * net.size:
            box = np.prod(cv2.minAreaRect(morphology.outlines(net)[0])[1])
            if area > tuned.oblong * box:
                return _fitted(colour, seed, seed, paper)
    return None


def _fitted(colour: Colour, seed: Plane, smooth: Plane, tuned: Paper) -> Background:
    visible = seed
    for degree, tolerance in tuned.fits:
        away = contrast(colour, _polynomial(colour, visible, degree, tuned))
        shade, tint = np.abs(away.darker), tuned.tint_weight * away.tint
        # Paper that the leaf cuts off from the seed has to match more closely than the seed.
        fits = seed & (tuned.shade_weight * shade + tint < tolerance)
        fits |= smooth & (shade + tint < tuned.cut_off_tolerance)
        if np.count_nonzero(fits) < tuned.least_fitting * np.count_nonzero(seed):
            break
        visible = fits
    light, red, yellow = (
        trend + morphology.spread(plane - trend, visible)
        for plane, trend in zip(colour, _polynomial(colour, visible, 2, tuned), strict=True)
    )
    paper = light.clip(0, 255), red, yellow
    return Background(paper, visible, morphology.hull(visible), contrast(colour, paper).strength)


def _roughness(rgb: Plane, tuned: Paper) -> tuple[Colour, Plane]:
    colour = opponents(rgb)
    steps = cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, morphology.disc(1))
    steepest = np.maximum(np.maximum(steps[..., 0], steps[..., 1]), steps[..., 2])
    return colour, steepest / (colour[0] + tuned.lift)


def _paper_region(smooth: Plane, colour: Colour, tuned: Paper, sheets: Sheets) -> Plane | None:
    """The smooth region most like paper: a sheet with something on it, or else the surround."""
    labels, stats = morphology.components(smooth, connectivity=4)
    areas = stats[:, cv2.CC_STAT_AREA] / smooth.size
    areas[0] = 0
    if areas.max() < tuned.least_area:
        return None
    edge = morphology.rim(labels)
    contact = np.bincount(edge, minlength=len(stats)) / len(edge)
    best = int((np.sqrt(areas) * (contact + tuned.inland_contact)).argmax())
    for label in np.argsort(-areas)[: sheets.candidates]:
        if label == best or areas[label] <= sheets.least_area:
            continue
        if _is_sheet(sheet := labels == label, colour, sheets):
            surround = labels == best
            within = morphology.hull(surround)[sheet].mean() > sheets.surrounded
            if within or areas[label] > areas[best] or not _is_sheet(surround, colour, sheets):
                return np.asarray(sheet)
    paper = labels == best
    if tuned.halved_contact[0] < contact[best] < tuned.halved_contact[1]:
        # A long leaf or a hard shadow cuts the paper in two, and the halves are lit unequally.
        first = _mean(colour, paper)
        for label in np.flatnonzero((contact > tuned.half_contact) & (areas > tuned.half_area)):
            away = contrast(_mean(colour, labels == label), first)
            if abs(away.darker.item()) < tuned.half_shade and away.tint.item() < tuned.half_tint:
                paper |= labels == label
    return np.asarray(paper)


def _mean(colour: Colour, region: Plane) -> Colour:
    return tuple(plane[region].mean().reshape(1, 1) for plane in colour)


def _is_sheet(region: Plane, colour: Colour, tuned: Sheets) -> bool:
    """Whether a region has straight sides, and an object lying on it."""
    corners = cv2.convexHull(np.concatenate(morphology.outlines(region)))
    area = cv2.contourArea(corners)
    tolerance = tuned.corner_tolerance * cv2.arcLength(corners, closed=True)
    polygon = cv2.approxPolyDP(corners, tolerance, closed=True)
    in_full_view = not morphology.rim(region).any()
    if (
        len(polygon) > (4 if in_full_view else tuned.most_corners_cropped)
        or cv2.contourArea(polygon) < tuned.straight * area
        or area < tuned.oblong * np.prod(cv2.minAreaRect(corners)[1])
        or morphology.filled(region).sum()
        < (tuned.solid if in_full_view else tuned.solid_cropped) * area
        or is_green(colour, region)
    ):
        return False
    lying = morphology.eroded(morphology.hull(region), 2) & ~region
    if lying.sum() <= tuned.least_thing * area:
        # Nothing lies on it, but it may be a blank page on a table.
        return in_full_view and area > tuned.least_blank_area * region.size
    away = contrast(colour, tuple(np.full_like(plane, plane[region].mean()) for plane in colour))
    return morphology.quantile(away.strength[lying], tuned.thing_rank) > tuned.thing_contrast


def _polynomial(colour: Colour, known: Plane, degree: int, tuned: Paper) -> Colour:
    terms = _terms(*known.shape)[: (degree + 1) * (degree + 2) // 2]
    at = np.flatnonzero(known)
    at = at[:: len(at) // tuned.samples + 1]
    rows = terms[:, at].astype(np.float64)
    ridge = np.diag([1e-9] + [tuned.ridge] * (len(terms) - 1)) * len(at)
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
