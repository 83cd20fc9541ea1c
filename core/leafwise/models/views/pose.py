"""Which way a leaf points."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafwise.arrays import Floats, Mask
from leafwise.segmentation import Segmentation

_ELONGATED = 2.5  # the ratio of second moments above which the long axis is the midrib
_ANGLES = 180
_RINGS = 24


@dataclass(frozen=True)
class Pose:
    whole: Mask  # the leaf as finely as it was traced; it covers `window` of the photo
    blade: Mask
    petiole: Floats  # the x and y of its pixels
    window: tuple[slice, slice]
    turn: Floats  # the rotation that puts the base at the bottom and the tip at the top


def find_pose(leaf: Segmentation) -> Pose:
    whole, blade, window = leaf.traced, leaf.traced_blade, leaf.window
    if whole is None or blade is None or window is None:
        whole, blade, window = leaf.whole, leaf.mask, (slice(None), slice(None))
    whole, blade = np.ascontiguousarray(whole), np.ascontiguousarray(blade)
    found = cv2.findNonZero((whole & ~blade).view(np.uint8))
    petiole = np.empty((0, 2)) if found is None else found.reshape(-1, 2).astype(np.float64)
    return Pose(whole, blade, petiole, window, _upright(blade, petiole))


def _upright(blade: Mask, petiole: Floats) -> Floats:
    moments = cv2.moments(blade.view(np.uint8), binaryImage=True)
    area = moments["m00"]
    centre = np.array([moments["m10"], moments["m01"]]) / area
    spread = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    (short, long), axes = np.linalg.eigh(spread / area + 0.1 * np.eye(2))
    stalk = _direction(petiole - centre) if len(petiole) > max(3, area / 500) else np.zeros(2)
    axis = axes[:, 1]
    if long < _ELONGATED * short:
        angles = np.arange(_ANGLES) * np.pi / _ANGLES
        directions = np.column_stack([np.cos(angles), np.sin(angles)])
        votes = (
            _symmetry(blade, centre, 2.4 * long**0.5)
            + 0.5 * (1 - short / long) * (directions @ axis) ** 2
            + 0.7 * (directions @ stalk) ** 2
        )
        axis = directions[votes.argmax()]
    x, y = axis
    # Without a petiole, the tip is taken to be the end that tapers.
    third = [moments[name] for name in ("mu30", "mu21", "mu12", "mu03")]
    skew = np.dot(third, [x**3, 3 * x * x * y, 3 * x * y * y, y**3])
    to_tip = -axis @ stalk if abs(axis @ stalk) > 0.3 else skew
    return np.array([[-y, x], [-x, -y]] if to_tip >= 0 else [[y, -x], [x, y]])


def _direction(offsets: Floats) -> Floats:
    """A unit vector, or zeros if the offsets point every way."""
    mean: Floats = offsets.mean(axis=0)
    length = float(np.linalg.norm(mean))
    return mean / length if length > 0.7 * np.linalg.norm(offsets, axis=1).mean() else np.zeros(2)


def _symmetry(blade: Mask, centre: Floats, radius: float) -> Floats:
    """For each axis through the centre, how well the blade matches its mirror image; at most 1."""
    polar = cv2.warpPolar(
        blade.astype(np.float32),
        (_RINGS, _ANGLES),
        (float(centre[0]), float(centre[1])),
        float(radius),
        cv2.INTER_LINEAR + cv2.WARP_FILL_OUTLIERS,
    )
    spectrum = np.fft.rfft(polar, axis=0)
    spectrum[0] = 0
    # A ring convolved with itself peaks at twice the angle of its mirror axis.
    match = np.fft.irfft(spectrum**2 @ np.arange(_RINGS), axis=0)
    return np.asarray(match / (match.max() + 1e-9))
