"""A perceptual hash of a leaf, to notice the same photo sent twice."""

import hashlib

import cv2
import numpy as np

from leafwise.arrays import Mask
from leafwise.imaging.decode import Photo

NEAR_DUPLICATE_BITS = 6

_SIDE = 48
# 64 fixed random directions. Hashes are stored, so they come from a standard that cannot change.
_RANDOM_BYTES = np.frombuffer(hashlib.shake_128(b"leafwise").digest(8 * _SIDE**2), np.uint8)
_SIGNS = np.unpackbits(_RANDOM_BYTES).reshape(64, -1).astype(np.float32) * 2 - 1


def fingerprint(photo: Photo, mask: Mask) -> int:
    """A signed 64-bit hash. A re-saved or resized copy is mostly within `NEAR_DUPLICATE_BITS`."""
    grey = cv2.cvtColor(photo.rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    height, width = grey.shape
    x, y, reach = width / 2, height / 2, max(width, height) / 2
    moments = cv2.moments(mask.astype(np.uint8))
    if area := moments["m00"]:
        # Moments frame the leaf more steadily than its bounding box, which one tip can move.
        x, y = moments["m10"] / area + 0.5, moments["m01"] / area + 0.5
        reach = max(2 * np.sqrt((moments["mu20"] + moments["mu02"]) / area), 4)
    zoom = 2 * _SIDE / reach
    frame = np.array([[zoom, 0, (reach - x + 0.5) * zoom], [0, zoom, (reach - y + 0.5) * zoom]])
    patch = cv2.warpAffine(grey, frame, (4 * _SIDE, 4 * _SIDE), borderMode=cv2.BORDER_REPLICATE)
    patch = cv2.resize(patch, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    # Leaves of one species share their coarse shape, so only the fine detail is hashed.
    fine = cv2.GaussianBlur(patch, (0, 0), 0.6) - cv2.GaussianBlur(patch, (0, 0), 1.2)
    return int.from_bytes(np.packbits(_SIGNS @ fine.ravel() > 0).tobytes(), "big", signed=True)
