"""The exact edge of a located leaf, traced in a window around it."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafwise.segmentation import morphology
from leafwise.segmentation.automatic.assemble import assemble, without_false_holes
from leafwise.segmentation.automatic.background import Background
from leafwise.segmentation.automatic.evidence import blade_margin, stalk_margins, weigh
from leafwise.segmentation.automatic.locate import Location
from leafwise.segmentation.automatic.paper_contrast import contrast, opponents
from leafwise.segmentation.morphology import Plane

_LARGEST_WINDOW = 512
_SMALLEST_WINDOW = 384
_MOST_ZOOM = 6


@dataclass(frozen=True)
class Trace:
    leaf: Plane  # the window's part of the mask, at a scale of its own
    window: tuple[slice, slice]  # in the photo
    evidence: Plane | None = None  # near 0 on paper and near 1 on the leaf

    def placed(self, shape: tuple[int, ...]) -> Plane:
        """The leaf on the photo's own pixels, still in one piece."""
        mask = np.zeros(shape[:2], bool)
        size = mask[self.window].shape
        part = morphology.resized_mask(self.leaf, size)
        for cover in (0.15, 0):
            if self.leaf.size <= part.size or len(morphology.outlines(part)) == 1:
                break
            # Stalks thinner than a pixel have vanished: keep the pixels that they cross.
            shares = cv2.resize(
                self.leaf.astype(np.float32), size[::-1], interpolation=cv2.INTER_AREA
            )
            part |= (shares > cover) & ~morphology.grown(
                morphology.eroded(part, 1), 2 if cover else 1
            )
        mask[self.window] = part
        return mask


def trace(rgb: Plane, background: Background, location: Location) -> Trace:
    """Trace the leaf. A small one is enlarged first, so that its edge falls between pixels."""
    rough = location.group
    for _ in range(3):
        traced = _trace_around(rgb, background, location, rough)
        # A faint stalk can lead out of the window, to the rest of a compound leaf.
        if not _leaves_window(traced, rgb.shape):
            break
        rough = (
            morphology.resized_mask(traced.placed(rgb.shape), rough.shape, 0.05) | location.group
        )
    return traced


def _leaves_window(traced: Trace, shape: tuple[int, ...]) -> bool:
    rows, columns = traced.window
    return bool(
        (rows.start > 0 and traced.leaf[0].any())
        or (rows.stop < shape[0] and traced.leaf[-1].any())
        or (columns.start > 0 and traced.leaf[:, 0].any())
        or (columns.stop < shape[1] and traced.leaf[:, -1].any())
    )


def _trace_around(rgb: Plane, background: Background, location: Location, rough: Plane) -> Trace:
    extent = max(cv2.boundingRect(morphology.binary(rough))[2:])
    slack = 0.08 if rough is location.group else 0.4
    rows, columns = morphology.window(rough, round(slack * extent) + 7)
    down, across = np.divide(rgb.shape[:2], rough.shape)
    window = (
        slice(int(rows.start * down), round(rows.stop * down)),
        slice(int(columns.start * across), round(columns.stop * across)),
    )
    crop = morphology.shrunk(rgb[window], _LARGEST_WINDOW)

    def cut(plane: Plane) -> Plane:
        return _cut(plane, window, rgb.shape, crop.shape)

    away = contrast(opponents(crop), tuple(map(cut, background.colour)))
    seed = cut(morphology.binary(location.leaf) * np.uint8(255)) > 127
    if not seed.any():
        return Trace(seed, window)
    if location.foreign.any():
        foreign = cut(morphology.binary(location.foreign) * np.uint8(255)) > 64
        for plane in (away.darker, away.redder, away.yellower):
            plane[foreign] = 0
    evidence = weigh(away, seed)
    pixel = max(max(crop.shape) / 260, 1)  # the width of the finest stalk worth looking for
    paper = cut(morphology.binary(morphology.grown(location.group | location.foreign, 2))) == 0
    stalks, faint = stalk_margins(evidence, paper, pixel)
    margin, strength = np.maximum(blade_margin(evidence, pixel), stalks), evidence.strength
    solid = margin > 0
    zoom = float(np.clip(_SMALLEST_WINDOW / max(crop.shape), 1, _MOST_ZOOM))
    if zoom > 1:
        shape = morphology.scaled_shape(crop.shape, zoom)
        # Enlarging must not break a line whose pixels touch only at their corners.
        lines = solid & ~morphology.grown(morphology.eroded(solid, 1), 2)
        margin = cv2.resize(margin, shape[::-1], interpolation=cv2.INTER_CUBIC)
        solid = cv2.GaussianBlur(margin, (0, 0), 0.4 * zoom) > 0
        solid |= morphology.resized_mask(lines, shape, 0.42)
        seed, faint = (
            morphology.resized_mask(seed, shape),
            morphology.resized_mask(faint, shape, 0.42),
        )
        strength = morphology.resized(strength, shape)
    leaf = assemble(solid, faint, seed, pixel * zoom, (3.5 + pixel) * zoom)
    return Trace(without_false_holes(leaf, strength), window, evidence.leaf)


def _cut(
    plane: Plane, window: tuple[slice, slice], photo: tuple[int, ...], shape: tuple[int, ...]
) -> Plane:
    """The window's part of a thumbnail of the photo, resampled to `shape`."""
    rows, columns = window
    down, across = np.divide(plane.shape[:2], photo[:2])
    step_y = (rows.stop - rows.start) / shape[0] * down
    step_x = (columns.stop - columns.start) / shape[1] * across
    mapping = [
        [step_x, 0, columns.start * across + (step_x - 1) / 2],
        [0, step_y, rows.start * down + (step_y - 1) / 2],
    ]
    return cv2.warpAffine(
        plane,
        np.array(mapping),
        (shape[1], shape[0]),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
