"""Operations on binary pictures that the segmenters share. A binary picture holds 0 and 1."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

# What OpenCV takes and returns, of any depth.
Plane = NDArray[Any]
Window = tuple[slice, slice]  # rows and columns

_COARSER_WEIGHT = 0.05  # in `spread`, of a coarser level against a fully known pixel


def binary(mask: Plane) -> Plane:
    return mask.view(np.uint8) if mask.dtype == bool else mask


def resized(picture: Plane, shape: tuple[int, ...]) -> Plane:
    """Resample to `shape`, by averaging when it shrinks."""
    height, width = shape[:2]
    if picture.shape[:2] == (height, width):
        return picture
    # Halving is many times faster than averaging by an arbitrary factor.
    while picture.shape[0] >= 2 * height and picture.shape[1] >= 2 * width:
        half = picture.shape[1] // 2, picture.shape[0] // 2
        picture = cv2.resize(picture, half, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_LINEAR)


def scaled_shape(shape: tuple[int, ...], scale: float) -> tuple[int, int]:
    return max(round(shape[0] * scale), 1), max(round(shape[1] * scale), 1)


def shrunk(picture: Plane, side: int) -> Plane:
    """The picture with a long side of at most `side`."""
    return resized(picture, scaled_shape(picture.shape, min(side / max(picture.shape[:2]), 1)))


def resized_mask(mask: Plane, shape: tuple[int, ...], cover: float = 0.5) -> Plane:
    """Resample a mask. A new pixel is set if the old ones cover more than `cover` of it."""
    return resized(binary(mask) * np.uint8(255), shape) > int(255 * cover)


def disc(radius: float) -> Plane:
    reach = int(radius)
    y, x = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    return binary(x * x + y * y <= radius * radius + 0.5)


def square(radius: float) -> Plane:
    return np.ones((2 * round(radius) + 1,) * 2, np.uint8)


def grown(mask: Plane, radius: float) -> Plane:
    return cv2.dilate(binary(mask), square(radius)) > 0


def eroded(mask: Plane, radius: float) -> Plane:
    return cv2.erode(binary(mask), square(radius)) > 0


def distance_inside(mask: Plane) -> Plane:
    """How far each set pixel is from the nearest unset one."""
    return cv2.distanceTransform(binary(mask), cv2.DIST_L2, 5)


def outlines(mask: Plane) -> list[Plane]:
    return list(cv2.findContours(binary(mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0])


def labelled(mask: Plane, connectivity: int = 8) -> Plane:
    """A label for each pixel, 0 where unset."""
    return cv2.connectedComponents(binary(mask), connectivity=connectivity)[1]


def components(mask: Plane, connectivity: int = 8) -> tuple[Plane, Plane]:
    """The labels, and each label's x, y, width, height and area."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(binary(mask), connectivity=connectivity)
    return labels, stats


def largest(mask: Plane) -> Plane:
    if len(outlines(mask)) <= 1:
        return mask
    labels, stats = components(mask)
    return np.asarray(labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax())


def touching(mask: Plane, seeds: Plane) -> Plane:
    """The components of `mask` that hold a seed."""
    labels = labelled(mask)
    kept = np.zeros(labels.max() + 1, bool)
    kept[labels[seeds]] = True
    kept[0] = False
    return np.asarray(kept.take(labels))


def filled(mask: Plane) -> Plane:
    solid = np.zeros(mask.shape, np.uint8)
    cv2.drawContours(solid, outlines(mask), -1, 1, cv2.FILLED)
    return solid.view(bool)


def hull(mask: Plane) -> Plane:
    solid = np.zeros(mask.shape, np.uint8)
    if edges := outlines(mask):
        cv2.fillConvexPoly(solid, cv2.convexHull(np.concatenate(edges)), 1)
    return solid.view(bool)


def rim(picture: Plane) -> Plane:
    """The pixels along the frame."""
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def frame(shape: tuple[int, ...]) -> Plane:
    """A mask of the pixels along the frame."""
    edge = np.ones(shape[:2], bool)
    edge[1:-1, 1:-1] = False
    return edge


def window(mask: Plane, margin: int = 0) -> Window:
    """The rows and columns around what is set."""
    x, y, width, height = cv2.boundingRect(binary(mask))
    return (
        slice(max(y - margin, 0), min(y + height + margin, mask.shape[0])),
        slice(max(x - margin, 0), min(x + width + margin, mask.shape[1])),
    )


def quantile(values: Plane, share: float) -> float:
    """As NumPy's, without interpolation, and several times faster on a small sample."""
    rank = int(share * (values.size - 1))
    return float(np.partition(values, rank, axis=None)[rank])


def spread(values: Plane, known: Plane) -> Plane:
    """Continue float `values` smoothly from the `known` pixels into the others."""
    weight = known.astype(np.float32)
    levels: list[tuple[Plane, Plane]] = [(values * weight, weight)]
    while max(levels[-1][1].shape[:2]) > 2:
        levels.append((cv2.pyrDown(levels[-1][0]), cv2.pyrDown(levels[-1][1])))
    total, weight = levels.pop()
    estimate = total / np.maximum(weight, 1e-12)
    for total, weight in reversed(levels[1:]):
        estimate = (total + _COARSER_WEIGHT * resized(estimate, total.shape)) / (
            weight + _COARSER_WEIGHT
        )
    return resized(estimate, values.shape)
