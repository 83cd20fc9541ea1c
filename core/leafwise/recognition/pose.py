"""Which way a leaf points."""

import cv2
import numpy as np

from leafwise.arrays import Floats, Mask

_ELONGATED = 2.5  # the ratio of second moments above which the long axis is the midrib
_ANGLES = 180
_RINGS = 24


def upright(blade: Mask, whole: Mask) -> Floats:
    """The rotation that puts the leaf's base at the bottom and its tip at the top."""
    points = np.argwhere(blade)[:, ::-1].astype(np.float64)
    centre = points.mean(axis=0)
    points -= centre
    moments, axes = np.linalg.eigh(points.T @ points / len(points) + 0.1 * np.eye(2))
    petiole = _petiole_direction(whole & ~blade, centre, len(points))
    axis = axes[:, 1]
    if moments[1] < _ELONGATED * moments[0]:
        angles = np.arange(_ANGLES) * np.pi / _ANGLES
        directions = np.column_stack([np.cos(angles), np.sin(angles)])
        votes = (
            _symmetry(blade, centre, 2.4 * moments[1] ** 0.5)
            + 0.5 * (1 - moments[0] / moments[1]) * (directions @ axis) ** 2
            + 0.7 * (directions @ petiole) ** 2
        )
        axis = directions[votes.argmax()]
    # Without a petiole, the tip is taken to be the end that tapers.
    to_tip = -axis @ petiole if abs(axis @ petiole) > 0.3 else ((points @ axis) ** 3).mean()
    x, y = axis if to_tip >= 0 else -axis
    return np.array([[-y, x], [-x, -y]])


def _petiole_direction(petiole: Mask, centre: Floats, blade_area: int) -> Floats:
    """A unit vector, or zeros if there is no petiole or its pixels lie on all sides."""
    offsets = np.argwhere(petiole)[:, ::-1] - centre
    if len(offsets) <= max(3, 0.002 * blade_area):
        return np.zeros(2)
    mean: Floats = offsets.mean(axis=0)
    length = float(np.linalg.norm(mean))
    return mean / length if length > 0.7 * np.linalg.norm(offsets, axis=1).mean() else np.zeros(2)


def _symmetry(blade: Mask, centre: Floats, radius: float) -> Floats:
    """For each axis through the centre, how well the blade matches its mirror image; at most 1."""
    polar = cv2.warpPolar(
        cv2.blur(blade.astype(np.float32), (3, 3)),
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
